"""The kinds of feature. Each turns cells into codes, and genes into conditions and back."""

from collections.abc import Iterable
from math import inf
from typing import Any

import numpy as np

from gabil._input.columns import Categories, Column, as_categories, as_numbers
from gabil._input.values import Value
from gabil._native.data.encoding import bin_numbers
from gabil._rules.conditions import ANYTHING, Condition, ValueSet, interval


class Nominal:
    """One gene per value. Missing, if the feature has it, is the last value, None."""

    n_bins = 0

    def __init__(self, name: str, values: Iterable[Value | None], declared: bool = False) -> None:
        self.name, self.values, self.declared = name, list(values), declared
        self.index = {value: code for code, value in enumerate(self.values)}
        self.size = max(len(self.values), 1)

    def state(self) -> dict[str, Any]:
        return {"kind": "nominal", "name": self.name, "values": self.values, "declared": self.declared}

    def encode(self, column: Column) -> np.ndarray | None:
        """The codes, or None if the column holds a new value."""
        codes = as_categories(column).recode(self.index, np.uint16, 65_535)
        return None if len(codes) and (codes.max() if len(codes) > 1 else codes[0]) >= len(self.values) else codes

    def decode(self, codes: np.ndarray) -> Column:
        return Categories(codes.astype(np.int32), self.values)

    def condition(self, allowed: bytes) -> Condition:
        """Names the allowed values or the forbidden ones, whichever are fewer."""
        sides: tuple[list[Value], list[Value]] = ([], [])
        for value, side in zip(self.values, allowed, strict=False):
            if value is not None:
                sides[side].append(value)
        negated = len(sides[0]) < len(sides[1])
        return ValueSet(frozenset(sides[not negated]), negated, None in self.index and bool(allowed[-1]))

    def genes(self, condition: Condition) -> list[bool]:
        if condition.scale is not None:
            raise ValueError(f"{self.name!r} is nominal, so a rule cannot test it against a threshold")
        return [condition.accepts(value) for value in self.values] or [True]


class Numeric:
    """One gene per ordered bin (cuts[i - 1], cuts[i]], and then one for missing if the feature has it."""

    def __init__(self, name: str, cuts: np.ndarray, has_missing: bool) -> None:
        self.name, self.cuts, self.has_missing = name, cuts, bool(has_missing)
        self.n_bins = len(cuts) + 1
        self.size = self.n_bins + has_missing

    def state(self) -> dict[str, Any]:
        return {"kind": "numeric", "name": self.name, "cuts": self.cuts, "has_missing": self.has_missing}

    def encode(self, column: Column) -> np.ndarray | None:
        """The codes, or None if the column holds the feature's first missing value."""
        codes = bin_numbers(as_numbers(column, self.name), self.cuts)
        return None if len(codes) and (codes.max() if len(codes) > 1 else codes[0]) >= self.size else codes

    def decode(self, codes: np.ndarray) -> Column:
        """A number from each row's bin."""
        return np.append(self.cuts, [inf, np.nan]).take(codes)

    def condition(self, allowed: bytes) -> Condition:
        first, last = allowed.find(1, 0, self.n_bins), allowed.rfind(1, 0, self.n_bins)
        low = inf if first < 0 else float(self.cuts[first - 1]) if first else -inf
        high = float(self.cuts[last]) if 0 <= last < len(self.cuts) else inf
        return interval(low, high, self.has_missing and bool(allowed[-1]))

    def genes(self, condition: Condition) -> list[bool]:
        """Thresholds move to the nearest cut."""
        if condition.values:
            raise ValueError(f"{self.name!r} is numeric, so a rule cannot test it against a set of values")
        first, stop = 0, self.n_bins
        if condition.scale is None:
            stop *= condition.negated
        elif len(self.cuts):
            if condition.edges[0].position > -inf:
                first = int(np.argmin(abs(self.cuts / 2 - condition.edges[0].position / 2))) + 1
            if condition.edges[1].position < inf:
                stop = int(np.argmin(abs(self.cuts / 2 - condition.edges[1].position / 2))) + 1
        return [first <= index < stop for index in range(self.n_bins)] + [condition.missing] * self.has_missing


class Identifier:
    """A column with another text in nearly every row. Its one gene keeps rules off it."""

    n_bins, size = 0, 1

    def __init__(self, name: str) -> None:
        self.name = name

    def state(self) -> dict[str, Any]:
        return {"kind": "identifier", "name": self.name}

    def encode(self, column: Column) -> np.ndarray:
        return np.zeros(len(column), np.uint16)

    def decode(self, codes: np.ndarray) -> Column:
        return Categories(codes.astype(np.int32), [None])

    def condition(self, allowed: bytes) -> Condition:
        return ANYTHING if allowed[0] else interval(inf, inf, False)

    def genes(self, condition: Condition) -> list[bool]:
        return [True]


Feature = Nominal | Numeric | Identifier


def restore_feature(state: dict[str, Any]) -> Feature:
    """The inverse of a feature's `state`, which holds its kind and the arguments of its constructor."""
    kinds: dict[str, Any] = {"nominal": Nominal, "numeric": Numeric, "identifier": Identifier}
    arguments = dict(state)
    return kinds[arguments.pop("kind")](**arguments)
