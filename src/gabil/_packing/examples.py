"""The examples that a learner keeps, packed for the kernels."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from gabil._input.batch import Batch, join
from gabil._input.column_types import Categories, Column, column_state, concatenate, restore_column
from gabil._input.values import Value
from gabil._native.data.groups import Groups
from gabil._native.data.table import Table
from gabil._packing.binning import add_cuts, separating_cuts
from gabil._packing.domains import Domains
from gabil._packing.feature import Feature
from gabil._packing.feature_choice import FeatureChooser
from gabil._packing.features import restore_feature
from gabil._packing.schema import Schema
from gabil._rules.rule import Rule


def whole_weights(weights: np.ndarray) -> tuple[np.ndarray, float]:
    """The weights as integers, and the integer weight of a row that counts once."""
    mean = float(weights.mean())
    if mean < 2**10 and (weights == np.rint(weights)).all():
        return weights.astype(np.int64), 1.0
    return np.maximum(np.rint(weights / mean * 1024), 1).astype(np.int64), 1024 / max(mean, 1)


@dataclass
class Part:
    """The training rows, or the held-out ones."""

    table: Table
    weights: np.ndarray | None = None
    # In a stream, the cells that codes cannot restore: those of the features that say `keeps_cells`.
    cells: dict[int, list[Column]] = field(default_factory=dict)
    unit: float = 1.0  # the table's weight of a row that counts once

    def state(self) -> dict[str, Any]:
        return {
            "codes": self.table.get_codes(),
            "labels": self.table.get_labels(),
            "table_weights": self.table.get_weights(),
            "weights": self.weights,
            "cells": {index: [column_state(piece) for piece in pieces] for index, pieces in self.cells.items()},
            "unit": self.unit,
        }

    @classmethod
    def restore(cls, state: dict[str, Any], schema: Schema, n_classes: int) -> "Part":
        table = Table(schema.layout, n_classes, len(state["labels"]))
        if len(state["labels"]):
            table.append(np.ascontiguousarray(state["codes"]), state["labels"])
        if state["table_weights"] is not None:
            table.set_weights(state["table_weights"])
        cells = {index: [restore_column(piece) for piece in pieces] for index, pieces in state["cells"].items()}
        return cls(table, state["weights"], cells, state["unit"])

    def copy(self) -> "Part":
        """Another part on the same table."""
        return Part(self.table, self.weights, {index: [*pieces] for index, pieces in self.cells.items()}, self.unit)

    def repeats(self) -> np.ndarray | None:
        """Row weights as repeat counts: scaled up if they total less than the rows."""
        return None if self.weights is None else self.weights / min(1.0, self.weights.mean())

    def append(self, batch: Batch, codes: list, labels: np.ndarray, spread: Callable) -> None:
        if self.weights is not None or batch.weights is not None:
            before = np.ones(self.table.n_rows) if self.weights is None else self.weights
            self.weights = np.concatenate([before, batch.row_weights()])
        self.table.append(codes, labels, spread)
        for index, pieces in self.cells.items():
            column = batch.columns[index]
            pieces.append(column.copy() if isinstance(column, np.ndarray) else column)
            # Merging pieces of like length keeps their number logarithmic.
            while len(pieces) > 1 and len(pieces[-2]) <= len(pieces[-1]):
                pieces[-2:] = [concatenate(pieces[-2:])]

    def unpack(self, schema: Schema, classes: list[Value]) -> Batch:
        columns = [
            concatenate(self.cells[index]) if self.cells.get(index) else feature.decode(codes)
            for index, (feature, codes) in enumerate(zip(schema.features, self.table.get_codes(), strict=True))
        ]
        return Batch(columns, Categories(self.table.get_labels(), list(classes)), self.weights)


class Snapshot(NamedTuple):
    """What `Examples.go_back` needs. Arrays are never changed in place and tables only grow, so it copies neither."""

    attributes: dict[str, Any]
    n_rows: list[int]
    table_weights: list[np.ndarray | None]


class Examples:
    """One or two parts under one schema. Bins and class weights come from the first part alone.

    New rows are appended in place. Everything is packed anew only for a new value or class, and when a
    stream has doubled and is binned again.
    """

    def __init__(
        self,
        names: Sequence[str],
        domains: Domains,
        streaming: bool,
        rules: Sequence[Rule] = (),
        monotonic: Collection[str] = (),
    ) -> None:
        """The bounds of `rules` will be among the cuts, and the `monotonic` features will be tested by bounds."""
        self.names, self.domains, self.streaming = names, domains, streaming
        self.chooser = FeatureChooser(names, domains, rules, monotonic)
        self.parts: list[Part] = []
        self.classes: list[Value] = []
        self.n_binned = 0
        self.class_weights: np.ndarray | None = None
        self.schema: Schema

    @property
    def table(self) -> Table:
        return self.parts[0].table

    @property
    def unit(self) -> float:
        return self.parts[0].unit

    def state(self) -> dict[str, Any]:
        """Plain data for a pickle."""
        plain = ("names", "domains", "streaming", "classes", "n_binned", "class_weights")
        return {name: getattr(self, name) for name in plain} | {
            "rules": self.chooser.rules,
            "monotonic": sorted(self.chooser.monotonic),
            "features": [feature.state() for feature in self.schema.features] if self.parts else None,
            "parts": [part.state() for part in self.parts],
        }

    @classmethod
    def restore(cls, state: dict[str, Any]) -> "Examples":
        rules = state.get("rules")
        if rules is None:
            # The first release kept only the thresholds of the starting rules.
            rules = [Rule({name: {"gt": cut}}) for name, cuts in state["thresholds"].items() for cut in cuts]
        examples = cls(state["names"], state["domains"], state["streaming"], rules, state.get("monotonic", ()))
        examples.classes = state["classes"]
        examples.n_binned, examples.class_weights = state["n_binned"], state["class_weights"]
        if state["parts"]:
            examples.schema = Schema([restore_feature(feature) for feature in state["features"]])
            examples.parts = [Part.restore(part, examples.schema, len(examples.classes)) for part in state["parts"]]
        return examples

    def blank(self) -> "Examples":
        """Examples with the same columns and declarations, and no rows."""
        return Examples(self.names, self.domains, self.streaming, self.chooser.rules, self.chooser.monotonic)

    def snapshot(self) -> Snapshot:
        attributes = vars(self) | {"parts": [part.copy() for part in self.parts]}
        tables = [part.table for part in self.parts]
        return Snapshot(attributes, [table.n_rows for table in tables], [table.get_weights() for table in tables])

    def go_back(self, snapshot: Snapshot) -> None:
        self.__dict__ = snapshot.attributes
        for part, n_rows, weights in zip(self.parts, snapshot.n_rows, snapshot.table_weights, strict=True):
            part.table.truncate(n_rows)
            if weights is not None:
                part.table.set_weights(weights)

    def add(self, batches: list[Batch], classes: list[Value], target: float = 0, spread: Callable = map) -> None:
        """Adds one batch to each part.

        Fresh bins are made fine enough for the consistency `target`, where the numbers allow it.
        """
        if self.parts and classes == self.classes and not self._bins_are_due(len(batches[0])):
            codes = [self._encode(self.schema, batch, spread) for batch in batches]
            if all(column is not None for columns in codes for column in columns):
                for part, batch, columns in zip(self.parts, batches, codes, strict=True):
                    if len(batch):
                        part.append(batch, columns, self._labels(batch, classes), spread)
                if not (self._rebins() and self._falls_short(self.table, target)):
                    return
                batches = [batch[:0] for batch in batches]
        if self.parts:
            for feature, *columns in zip(self.schema.features, *(batch.columns for batch in batches), strict=True):
                for column in columns:
                    feature.check(column)
            stored = [part.unpack(self.schema, self.classes) for part in self.parts]
            batches = [join(pair) for pair in zip(stored, batches, strict=True)]
        self._pack(batches, classes, target, spread)

    def _rebins(self) -> bool:
        return any(part.cells for part in self.parts)

    def _bins_are_due(self, n_new: int) -> bool:
        return self._rebins() and self.table.n_rows + n_new >= 2 * self.n_binned

    @staticmethod
    def _falls_short(table: Table, target: float) -> bool:
        return target > 0 and Groups(table).ceiling < target * table.total

    @staticmethod
    def _labels(batch: Batch, classes: list[Value]) -> np.ndarray:
        return batch.labels.recode({label: code for code, label in enumerate(classes)}, np.int32)

    @staticmethod
    def _encode(schema: Schema, batch: Batch, spread: Callable) -> list:
        if not len(batch):
            return []
        return list(spread(lambda pair: pair[0].encode(pair[1]), zip(schema.features, batch.columns, strict=True)))

    def _feature(self, index: int, batches: list[Batch], labels: np.ndarray) -> Feature:
        pieces, known = [batch.columns[index] for batch in batches], self.schema.features[index] if self.parts else None
        return self.chooser.choose(index, pieces, labels, batches[0].weights, known, self.streaming)

    def _pack(self, batches: list[Batch], classes: list[Value], target: float, spread: Callable) -> None:
        labels = self._labels(batches[0], classes)
        features = list(spread(lambda index: self._feature(index, batches, labels), range(len(self.names))))
        schema = Schema(features)
        parts = [self._part(schema, batch, classes, spread) for batch in batches]
        if schema.binned and (self.streaming or not self.parts) and self._falls_short(parts[0].table, target):
            groups = Groups(parts[0].table).get_leaders().astype(np.int64)
            for index, coarse in schema.binned.items():
                column = batches[0].columns[index]
                cuts = add_cuts(coarse.cuts, separating_cuts(coarse.numbers(column), labels, groups))
                features[index] = coarse.with_cuts(cuts)
                groups = np.unique(groups << 16 | features[index].encode(column), return_inverse=True)[1]
            schema = Schema(features)
            parts = [self._part(schema, batch, classes, spread) for batch in batches]
        self.schema, self.parts, self.classes, self.n_binned = schema, parts, classes, len(labels)

    def _part(self, schema: Schema, batch: Batch, classes: list[Value], spread: Callable) -> Part:
        part = Part(Table(schema.layout, len(classes), len(batch)))
        if self.streaming:
            part.cells = {i: [] for i, feature in enumerate(schema.features) if feature.keeps_cells}
        if len(batch):
            part.append(batch, self._encode(schema, batch, spread), self._labels(batch, classes), spread)
        return part

    def weigh(self, class_weight: Mapping[Value, float] | str | None) -> None:
        """Gives the tables their weights: row weights times class weights, as integers."""
        unchanged = class_weight is None and self.class_weights is None
        self.class_weights = None
        if class_weight == "balanced":
            totals = np.bincount(self.table.get_labels(), self.parts[0].weights, len(self.classes))
            self.class_weights = np.ones(len(totals))
            np.divide(totals.sum(), np.count_nonzero(totals) * totals, out=self.class_weights, where=totals > 0)
        elif isinstance(class_weight, Mapping):
            self.class_weights = np.array([class_weight.get(label) or 1 for label in self.classes], float)
        for part in self.parts:
            if part.table.n_rows and not (unchanged and part.weights is None):
                weights = part.repeats()
                if weights is None:
                    weights = np.ones(part.table.n_rows)
                n_repeats = weights.sum()
                if self.class_weights is not None:
                    weights = weights * self.class_weights[part.table.get_labels()]
                weights, part.unit = whole_weights(weights)
                if self.class_weights is not None:
                    # Class weights price errors. They add no evidence, so their scale must not buy rules.
                    part.unit = weights.sum() / n_repeats
                part.table.set_weights(weights)
