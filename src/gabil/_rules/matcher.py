"""Applies rules to a table that was never packed: the path of every prediction."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import xor
from typing import TypeAlias

import numpy as np

from gabil._input.columns import Categories, Frame, as_categories
from gabil._input.values import Scale
from gabil._native.match.prediction import Sieve
from gabil._rules.conditions import Condition
from gabil._rules.lookups import BoundsLookup, Placed, ValuesLookup
from gabil._rules.rule import Rule, rule_of

# A table of places by rules grows as the square of the rules, so each block of this many has its own.
# With a bit for the default they fill eight words.
_BLOCK_RULES = 511
# Rows times words of rules in one sieve, which then stays in the second-level cache.
_SIEVE_WORDS = 32_768

# A feature's name, and the scale of its bounds or None for its sets of values.
_Key: TypeAlias = tuple[str, Scale | None]
_Lookup: TypeAlias = BoundsLookup | ValuesLookup


class _Block:
    """For consecutive rules and each look-up, a bit for each rule that a place leaves standing."""

    def __init__(self, rules: Sequence[Rule], lookups: dict[_Key, _Lookup]) -> None:
        self.n_rules, self.n_words = len(rules), len(rules) // 64 + 1
        tests: dict[_Key, dict[Condition, int]] = defaultdict(lambda: defaultdict(int))
        for index, rule in enumerate(rules):
            for name, condition in rule._conditions.items():
                tests[name, condition.scale][condition] |= 1 << index
        self._tables = {key: self._table(lookups[key], conditions) for key, conditions in tests.items()}

    def _table(self, lookup: _Lookup, conditions: dict[Condition, int]) -> tuple[np.ndarray, np.ndarray]:
        """The places at which some rule's bit changes, and the bits before, between and after them."""
        untested = (2 << self.n_rules) - 1
        changes: dict[int, int] = defaultdict(int)
        for condition, bits in conditions.items():
            untested ^= bits
            for place in lookup.turns(condition):
                changes[place] ^= bits
        places = sorted(changes)
        masks = accumulate((changes[place] for place in places), xor, initial=untested)
        packed = b"".join([mask.to_bytes(8 * self.n_words, "little") for mask in masks])
        return np.array(places, np.intp), np.frombuffer(packed, "<u8").reshape(-1, self.n_words)

    def masks(self, placed: dict[_Key, Placed]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each look-up, the rows' codes and the bits of each code."""
        for key, (changes, masks) in self._tables.items():
            codes, places = placed[key]
            yield codes, masks.take(changes.searchsorted(places, "right"), axis=0)

    def first(self, placed: dict[_Key, Placed], n_rows: int) -> np.ndarray:
        """Per row, the index of its first matching rule in the block, or the number of those rules."""
        lookups, step = list(self.masks(placed)), _SIEVE_WORDS // self.n_words
        first = np.empty(n_rows, np.intp)
        for start in range(0, n_rows, step):
            rows = slice(start, start + step)
            sieve = Sieve(min(step, n_rows - start), self.n_rules)
            for codes, masks in lookups:
                sieve.apply(codes[rows], masks)
            first[rows] = sieve.first()
        return first


class Matcher:
    """Finds the rules that match each row. A row costs one look-up per feature in use and block of rules."""

    def __init__(self, rules: Sequence[Rule], features: Sequence[str] | None) -> None:
        self.rules, self.n_rules, self.features = rules, len(rules), features
        tests: dict[_Key, set[Condition]] = defaultdict(set)
        for rule in rules:
            for name, condition in rule._conditions.items():
                tests[name, condition.scale].add(condition)
        self._tested = list(dict.fromkeys(name for name, _ in tests))
        # If a bound on categories leaves their order to the column, each frame gets a matcher of its own.
        self._unordered = [name for name, scale in tests if scale is Scale.TEXT]
        self._lookups: dict[_Key, _Lookup] = {}
        self._blocks: list[_Block] = []
        if not self._unordered:
            for (name, scale), found in tests.items():
                lookup = ValuesLookup(name, found) if scale is None else BoundsLookup(name, scale, found)
                self._lookups[name, scale] = lookup
            self._bounded = {name: lookup for (name, scale), lookup in self._lookups.items() if scale is not None}
            starts = range(0, max(len(rules), 1), _BLOCK_RULES)
            self._blocks = [_Block(rules[start : start + _BLOCK_RULES], self._lookups) for start in starts]

    def positions(self, frame: Frame) -> dict[str, int]:
        """Where the rules' features stand: by name in a data frame, by position in an array."""
        names = frame.names or self.features or [frame.name(index) for index in range(frame.n_columns)]
        if len(names) != frame.n_columns:
            raise ValueError(f"X has {frame.n_columns} columns, but the rules were made for {len(names)}")
        positions = {name: index for index, name in enumerate(names)}
        absent = [name for name in self._tested if name not in positions]
        if frame.names and self.features and all(name == f"x{i}" for i, name in enumerate(self.features)):
            # Rules that were learnt from an array know their columns by position alone.
            by_position = {name: index for index, name in enumerate(self.features)}
            if absent and len(by_position) == frame.n_columns:
                return by_position
            if not absent:
                self._refuse_namesakes(positions, by_position)
        if absent:
            raise ValueError(f"the rules test the column {absent[0]!r}, which X does not have")
        return positions

    def _refuse_namesakes(self, by_name: dict[str, int], by_position: dict[str, int]) -> None:
        """Names such as x1 count only in a frame that has all of the model's names, or no others."""
        if by_name.keys() >= by_position.keys() or by_name.keys() <= by_position.keys():
            return
        moved = [name for name in self._tested if by_name[name] != by_position[name]]
        if moved:
            name = moved[0]
            raise ValueError(
                f"the rules know their columns by position, so {name!r} is column {by_position[name]} counting from 0, "
                f"but X gives that name to column {by_name[name]}; pass X as an array to match by position, "
                f"or name its columns x0 to x{len(by_position) - 1}"
            )

    def rules_for(self, frame: Frame) -> Sequence[Rule]:
        """The rules, in which every bound on categories has an order: its own, or that of the frame's column."""
        if not self._unordered:
            return self.rules
        positions = self.positions(frame)
        orders = {name: as_categories(frame.column(positions[name])).order for name in self._unordered}
        return [
            rule_of({name: test.with_order(orders.get(name), name) for name, test in rule._conditions.items()})
            for rule in self.rules
        ]

    def _for(self, frame: Frame) -> "Matcher":
        return Matcher(self.rules_for(frame), self.features) if self._unordered else self

    def cells(self, frame: Frame) -> dict[str, Categories]:
        """The tested columns as the conditions see them, so that their `accepts` agrees with a prediction."""
        positions = self.positions(frame)
        columns = {name: frame.column(positions[name]) for name in self._tested}
        for (name, _), lookup in self._for(frame)._lookups.items():
            columns[name] = lookup.cells(columns[name])
        return {name: as_categories(column) for name, column in columns.items()}

    def _place(self, frame: Frame) -> dict[_Key, Placed]:
        positions, placed = self.positions(frame), {}
        for (name, scale), lookup in self._lookups.items():
            column = frame.column(positions[name])
            if scale is None and name in self._bounded:
                # All the conditions on a column must agree on what its text means.
                column = self._bounded[name].cells(column)
            placed[name, scale] = lookup.place(column)
        return placed

    def matching(self, frame: Frame) -> np.ndarray:
        """Whether each rule matches each row, as [row, rule]."""
        matcher = self._for(frame)
        placed, matches = matcher._place(frame), np.ones((frame.n_rows, self.n_rules), bool)
        for number, block in enumerate(matcher._blocks):
            part = matches[:, number * _BLOCK_RULES : (number + 1) * _BLOCK_RULES]
            for codes, masks in block.masks(placed):
                passing = np.unpackbits(masks.view(np.uint8), axis=1, count=block.n_rules, bitorder="little")
                part &= passing.view(bool).take(codes, axis=0)
        return matches

    def deciding(self, frame: Frame) -> np.ndarray:
        """Per row, the index of its first matching rule, or the number of rules."""
        matcher = self._for(frame)
        placed = matcher._place(frame)
        deciding = matcher._blocks[0].first(placed, frame.n_rows)
        for number, block in enumerate(matcher._blocks[1:], 1):
            undecided = np.flatnonzero(deciding == number * _BLOCK_RULES)
            if not len(undecided):
                break
            deciding[undecided] += block.first(placed, frame.n_rows)[undecided]
        return deciding
