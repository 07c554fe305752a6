"""Applies rules to a table that was never packed: the path of every prediction."""

import warnings
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import inf, isfinite, nextafter

import numpy as np

from gabil._input.columns import Categories, Column, Frame, as_categories, as_numbers
from gabil._input.values import Value
from gabil._native.data.encoding import bin_numbers
from gabil._native.match.prediction import Sieve
from gabil._rules.conditions import Condition
from gabil._rules.rule import Rule

# Rows times words of rules in one sieve, which then stays in the second-level cache.
_SIEVE_WORDS = 32_768


class _FeatureTests:
    """For one feature, the rules that a value leaves standing, as the bits of an int."""

    def __init__(self, name: str, tests: dict[Condition, int], n_rules: int) -> None:
        self.name, self.n_words = name, n_rules // 64 + 1
        self.missing = self.unnamed = everything = (2 << n_rules) - 1
        self.toggles: dict[Value, int] = defaultdict(int)
        intervals = {}
        for condition, rules in tests.items():
            if not condition.missing:
                self.missing ^= rules
            if condition.scale is not None:
                low, high = (e.position if e.above else nextafter(e.position, -inf) for e in condition.edges)
                intervals[low, high, condition] = rules
                continue
            if not condition.negated:
                self.unnamed ^= rules
            for value in condition.values:
                self.toggles[value] |= rules
        self.cuts = sorted({end for low, high, _ in intervals for end in (low, high) if isfinite(end)})
        self.bins = [everything] * (len(self.cuts) + 1)
        for (low, high, _), rules in intervals.items():
            first = bisect_left(self.cuts, low) + isfinite(low)
            for index in (*range(first), *range(bisect_left(self.cuts, high) + 1, len(self.bins))):
                self.bins[index] ^= rules

    def _words(self, masks: list[int]) -> np.ndarray:
        packed = b"".join([mask.to_bytes(8 * self.n_words, "little") for mask in masks])
        return np.frombuffer(packed, "<u8").reshape(len(masks), self.n_words)

    def _check_kind(self, column: Categories) -> None:
        if not self.toggles or not self.toggles.keys().isdisjoint(column.values):
            return
        named = {isinstance(value, str) for value in self.toggles}
        found = {isinstance(value, str) for value in column.values if value is not None}
        if found and found.isdisjoint(named):
            held, wanted = ("text", "numbers or booleans") if True in found else ("numbers or booleans", "text")
            message = f"column {self.name!r} holds {held}, but the rules name {wanted}; no value of it can match"
            warnings.warn(message, UserWarning, stacklevel=2)

    def lookups(self, column: Column) -> Iterator[tuple[np.ndarray, np.ndarray | None, np.ndarray]]:
        """(codes, None, masks) or (numbers, cuts, masks), for each look-up that the column needs."""
        if self.cuts or (isinstance(column, np.ndarray) and not self.toggles):
            masks = self.bins if self.toggles else [mask & self.unnamed for mask in self.bins]
            yield as_numbers(column, self.name), np.array(self.cuts, float), self._words([*masks, self.missing])
            if not self.toggles:
                return
        column = as_categories(column)
        self._check_kind(column)
        masks = [self.missing if v is None else self.unnamed ^ self.toggles.get(v, 0) for v in column.values]
        yield column.codes, None, self._words(masks or [0])


class Matcher:
    """Finds each row's first matching rule. The cost per row is one look-up per feature in use."""

    def __init__(self, rules: Sequence[Rule], features: Sequence[str] | None) -> None:
        tests: dict[str, dict[Condition, int]] = defaultdict(lambda: defaultdict(int))
        for index, rule in enumerate(rules):
            bit = 1 << index
            for name, condition in rule._conditions.items():
                tests[name][condition] |= bit
        self.n_rules, self.features = len(rules), features
        self.tests = [_FeatureTests(name, conditions, len(rules)) for name, conditions in tests.items()]

    def positions(self, frame: Frame) -> dict[str, int]:
        """Where the rules' features stand: by name in a data frame, by position in an array."""
        names = frame.names or self.features or [frame.name(index) for index in range(frame.n_columns)]
        if len(names) != frame.n_columns:
            raise ValueError(f"X has {frame.n_columns} columns, but the rules were made for {len(names)}")
        positions = {name: index for index, name in enumerate(names)}
        absent = [tests.name for tests in self.tests if tests.name not in positions]
        if absent and self.features and list(self.features) == [f"x{i}" for i in range(frame.n_columns)]:
            # Rules learnt from an array know their columns by position alone.
            return {name: index for index, name in enumerate(self.features)}
        if absent:
            raise ValueError(f"the rules test the column {absent[0]!r}, which X does not have")
        return positions

    def _lookups(self, frame: Frame) -> list[tuple[np.ndarray, np.ndarray | None, np.ndarray]]:
        positions = self.positions(frame)
        return [found for tests in self.tests for found in tests.lookups(frame.column(positions[tests.name]))]

    def matching(self, frame: Frame) -> np.ndarray:
        """matches[row, rule]"""
        matches = np.ones((frame.n_rows, self.n_rules), bool)
        for cells, cuts, masks in self._lookups(frame):
            accepted = np.unpackbits(masks.view(np.uint8), axis=1, count=self.n_rules, bitorder="little").view(bool)
            matches &= accepted.take(cells if cuts is None else bin_numbers(cells, cuts), axis=0)
        return matches

    def deciding(self, frame: Frame) -> np.ndarray:
        """Per row, the index of its first matching rule, or the number of rules."""
        lookups = self._lookups(frame)
        deciding = np.empty(frame.n_rows, np.intp)
        step = max(1, _SIEVE_WORDS // (self.n_rules // 64 + 1))
        for start in range(0, frame.n_rows, step):
            rows = slice(start, start + step)
            sieve = Sieve(min(step, frame.n_rows - start), self.n_rules)
            for cells, cuts, masks in lookups:
                sieve.apply(cells[rows] if cuts is None else bin_numbers(cells[rows], cuts), masks)
            deciding[rows] = sieve.first()
        return deciding
