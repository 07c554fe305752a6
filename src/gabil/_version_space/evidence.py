"""The examples of a version space, as codes. Every distinct value is nominal."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from gabil._input.columns import Categories, Frame, as_categories
from gabil._input.values import Value, in_order
from gabil._limits import MAX_VALUES, check_limit
from gabil._native.data.encoding import mark_used
from gabil._packing.schema import Domains

Cell = Value | None


class Evidence:
    """Codes follow the order of arrival and never change, so views of earlier rows stay valid."""

    def __init__(self, names: Sequence[str], declared: Domains) -> None:
        self.names, self.declared = list(names), declared
        for name, values in declared.items():
            check_limit(len(values), MAX_VALUES, f"distinct values in column {name!r}")
        self.index: list[dict[Cell, int]] = [{v: i for i, v in enumerate(declared.get(name, ()))} for name in names]
        self.labels: list[Value] = []  # at most two; a row's mark is 1 for the first and 2 for the second
        self.seen = [np.zeros(len(index), np.uint8) for index in self.index]  # per value, the or of its marks
        self.n_rows = 0
        self._codes, self._marks = np.empty((len(names), 0), np.uint16), np.empty(0, np.uint8)

    def state(self) -> dict[str, Any]:
        """Built-in types and arrays, for a pickle."""
        return {
            "names": self.names,
            "declared": self.declared,
            "values": [list(index) for index in self.index],
            "labels": self.labels,
            "codes": self.codes,
            "marks": self.marks,
        }

    @classmethod
    def restore(cls, state: dict[str, Any]) -> "Evidence":
        evidence = cls(state["names"], state["declared"])
        evidence.index = [{value: code for code, value in enumerate(values)} for values in state["values"]]
        evidence.labels, evidence.n_rows = state["labels"], len(state["marks"])
        evidence._codes, evidence._marks = np.array(state["codes"], order="C"), np.array(state["marks"])
        evidence.seen = [
            mark_used(codes.astype(np.int32), len(index), evidence.marks)
            for codes, index in zip(evidence.codes, evidence.index, strict=True)
        ]
        return evidence

    @property
    def codes(self) -> np.ndarray:
        """[feature, row]"""
        return self._codes[:, : self.n_rows]

    @property
    def marks(self) -> np.ndarray:
        return self._marks[: self.n_rows]

    def mark_of(self, label: Cell) -> int:
        return 1 + self.labels.index(label) if label in self.labels else 0

    def domains(self) -> list[list[Cell]]:
        """Declared values as they were declared; others sorted, with missing last."""
        return [self.declared.get(name) or _sorted(index) for name, index in zip(self.names, self.index, strict=True)]

    def add(self, frame: Frame, y: Categories) -> None:
        """Adds the rows, or raises and changes nothing."""
        labels = list(dict.fromkeys([*self.labels, *in_order(label for label in y.used() if label is not None)]))
        marks = y.recode({label: 1 + code for code, label in enumerate(labels)}, np.uint8)
        start, stop = self.n_rows, self.n_rows + frame.n_rows
        if stop > len(self._marks):
            room = max(stop, 2 * start)
            codes, all_marks = np.empty((len(self.names), room), np.uint16), np.empty(room, np.uint8)
            codes[:, :start], all_marks[:start] = self.codes, self.marks
            self._codes, self._marks = codes, all_marks
        indices, seen = [], []
        for feature, name in enumerate(self.names):
            column, index = as_categories(frame.column(feature)), self.index[feature]
            flags = mark_used(column.codes, len(column.values), marks)
            used = np.flatnonzero(flags).tolist()
            fresh = _sorted({column.values[code] for code in used}.difference(index))
            if fresh and name in self.declared:
                raise ValueError(f"column {name!r} holds {fresh[0]!r}, which is not among its declared values")
            check_limit(len(index) + len(fresh), MAX_VALUES, f"distinct values in column {name!r}")
            indices.append(index | {value: len(index) + i for i, value in enumerate(fresh)} if fresh else index)
            seen.append(np.append(self.seen[feature], np.zeros(len(fresh), np.uint8)))
            np.bitwise_or.at(seen[-1], [indices[-1][column.values[code]] for code in used], flags[used])
            self._codes[feature, start:stop] = column.recode(indices[-1], np.uint16)
        self._marks[start:stop] = marks
        self.index, self.seen, self.labels, self.n_rows = indices, seen, labels, stop

    def encode(self, frame: Frame) -> np.ndarray:
        """[feature, row]. A value outside the domain gets the code after the last."""
        return np.array([
            as_categories(frame.column(feature)).recode(index, np.uint16, len(index))
            for feature, index in enumerate(self.index)
        ])  # fmt: skip

    def decode(self, names: list[str] | None, rows: slice = slice(None)) -> tuple[Frame, Categories]:
        codes, marks, values = self.codes[:, rows], self.marks[rows], [list(index) for index in self.index]
        frame = Frame(names, len(marks), len(codes), lambda i: Categories(codes[i].astype(np.int32), values[i]))
        return frame, Categories(marks.astype(np.int32) - 1, list(self.labels))


def _sorted(values: Iterable[Cell]) -> list[Cell]:
    present = list(values)
    return [*in_order(value for value in present if value is not None), *[None] * (None in present)]
