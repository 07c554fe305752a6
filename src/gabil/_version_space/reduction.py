"""The few examples that decide a version space. Leaving out all the others changes no member.

With k errors allowed, a row can go if every hypothesis that gets it wrong gets k + 1 of the remaining rows wrong.
"""

from collections.abc import Iterator
from functools import cached_property
from math import inf, isnan

import numpy as np

from gabil._native.hitting_sets.budget import BudgetError
from gabil._native.hitting_sets.dominance import hold_more, thin
from gabil._native.hitting_sets.problem import Problem
from gabil._version_space.lattice import Hypothesis, Lattice
from gabil._version_space.rows import Columns, cached_slices, take_rows
from gabil._version_space.runs import Runs, smallest

# The most cells of deciding examples, and the cells of the blocks in which other rows are compared with them.
MAX_CELLS = 2**23
_BLOCK_CELLS = 2**18
# Fences are taken from about this many negatives per error. More would only leave fewer rows to the exact test.
_FENCE_SAMPLE = 2**12


class Reduction:
    """Each part is worked out when it is first needed."""

    def __init__(self, lattice: Lattice, columns: Columns, positive: np.ndarray, max_errors: int) -> None:
        self.lattice, self.families, self.columns = lattice, lattice.families, columns
        self.positive, self.max_errors = positive, max_errors
        self.all_positives = np.flatnonzero(positive)

    @cached_property
    def required(self) -> Hypothesis:
        """Per feature, None or a choice that every member lies above. Without errors it is S."""
        return [
            family.required(cells.take(self.all_positives), self.max_errors)
            for family, cells in zip(self.families, self.columns, strict=True)
        ]

    @cached_property
    def _ways_out(self) -> np.ndarray:
        """Per row, on how many features a member may reject it."""
        n_features = len(self.families)
        ways = np.full(len(self.positive), n_features, np.min_scalar_type(n_features))
        for rows in cached_slices(len(ways)):
            for (family, choice), cells in zip(self.lattice.pair(self.required), self.columns, strict=True):
                if choice is not None:
                    ways[rows] -= family.accepts(choice, cells[rows]).view(np.uint8)
        return ways

    @cached_property
    def matched_negatives(self) -> np.ndarray:
        """The negatives that every member would have to match."""
        return np.flatnonzero((self._ways_out == 0) & ~self.positive)

    @cached_property
    def _fences(self) -> tuple[dict[int, tuple[float, float]], list[np.ndarray]]:
        """For ordered features, a key below and one above that no member reaches, or NaN; and the negatives there."""
        near_misses = np.flatnonzero((self._ways_out == 1) & ~self.positive)
        near_misses = near_misses[:: 1 + len(near_misses) // (_FENCE_SAMPLE * (self.max_errors + 1))].copy()
        fences, posts = {}, []
        for feature, (family, choice) in enumerate(self.lattice.pair(self.required)):
            if not isinstance(family, Runs) or choice is None or choice[1] == inf:
                continue
            keys, distances = self.columns[feature].take(near_misses), []
            for sign, is_beyond in ((-1, keys < choice[0]), (1, keys > choice[1])):
                beyond = np.flatnonzero(is_beyond)
                nearest = beyond[smallest(sign * keys.take(beyond), self.max_errors + 1)]
                posts.append(near_misses[nearest])
                distances.append((sign * keys[nearest]).max() if len(nearest) > self.max_errors else np.nan)
            fences[feature] = (-distances[0], distances[1])
        return fences, posts

    def is_fenced_out(self, columns: Columns) -> np.ndarray:
        """A quick test for rows that no member matches. It misses some."""
        fenced_out = np.zeros(len(columns[0]), bool)
        for feature, (low, high) in self._fences[0].items():
            if not isnan(low):
                fenced_out |= columns[feature] <= low
            if not isnan(high):
                fenced_out |= columns[feature] >= high
        return fenced_out

    def blocks(self, rows: np.ndarray) -> Iterator[np.ndarray]:
        """Row numbers in pieces whose cells stay in the cache."""
        step = max(1, _BLOCK_CELLS // len(self.families))
        return (rows[start : start + step] for start in range(0, len(rows), step))

    def _reaches(self, hypothesis: Hypothesis, columns: Columns) -> tuple[np.ndarray, np.ndarray]:
        lows, highs = np.empty((2, len(columns[0]), len(columns)))
        for feature, (family, choice) in enumerate(self.lattice.pair(hypothesis)):
            lows[:, feature], highs[:, feature] = family.reach(choice, columns[feature])
        return lows, highs

    def _points(self, hypothesis: Hypothesis, columns: Columns) -> np.ndarray:
        points = np.empty((len(columns[0]), len(columns)))
        for feature, (family, choice) in enumerate(self.lattice.pair(hypothesis)):
            points[:, feature] = family.points(choice, columns[feature])
        return points

    def _check_size(self, rows: np.ndarray) -> None:
        if len(rows) * len(self.families) > MAX_CELLS:
            raise BudgetError(
                f"{len(rows):,} examples of {len(self.families):,} features all bear on this version space, which is "
                f"more than {MAX_CELLS:,} cells; add positive examples, lower max_errors, or drop features"
            )

    def _thin(self, rows: np.ndarray, n_settled: int) -> np.ndarray:
        self._check_size(rows)
        columns = take_rows(self.columns, rows)
        lows, highs = self._reaches(self.required, columns)
        return rows[thin(lows, highs, self._points(self.required, columns), self.max_errors, n_settled)]

    @cached_property
    def negatives(self) -> np.ndarray:
        """The numbers of the deciding negatives."""
        candidates = ~self.positive
        for piece in cached_slices(len(candidates)):
            candidates[piece] &= ~self.is_fenced_out(take_rows(self.columns, piece))
        for posts in self._fences[1]:
            candidates[posts] = True
        rows = np.flatnonzero(candidates)
        # The rows with few ways out make the most others redundant, so they go first.
        rows = rows[self._ways_out[rows].argsort(kind="stable")]
        kept = rows[:0]
        for block in self.blocks(rows):
            kept = self._thin(np.concatenate([kept, block]), len(kept))
        # So far each row has met only the rows before it.
        return np.sort(self._thin(np.sort(kept)[::-1], 0))

    @cached_property
    def negative_columns(self) -> Columns:
        """The cells of the deciding negatives."""
        return take_rows(self.columns, self.negatives)

    @cached_property
    def positives(self) -> np.ndarray:
        """The numbers of the deciding positives."""
        is_extreme = np.zeros(len(self.all_positives), bool)
        for family, cells in zip(self.families, self.columns, strict=True):
            is_extreme[family.extremes(cells.take(self.all_positives), self.max_errors + 1)] = True
        return self.all_positives[is_extreme]

    @cached_property
    def problem(self) -> Problem:
        """The deciding examples, for the native walks and graph."""
        rows = np.concatenate([self.negatives, self.positives])
        self._check_size(rows)
        places = np.empty((len(rows), len(self.families)), np.int32)
        for feature, family in enumerate(self.families):
            places[:, feature] = family.places(self.columns[feature][rows])
        return Problem([family.native() for family in self.families], places, self.positive[rows].view(np.uint8))

    def can_take_in(self, core: Hypothesis, columns: Columns, allowed: int) -> np.ndarray:
        """Per row, whether the join of the core and the row matches at most `allowed` negatives."""
        return ~hold_more(*self._reaches(core, columns), self._points(core, self.negative_columns), allowed)
