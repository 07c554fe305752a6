"""A version space of rules, held as S and the negative examples (Hirsh, 1992).

An item is one restriction that keeps every positive: requiring a value (conjunctive) or forbidding one (sets).
The members are the sets of items that exclude every negative, and G is the minimal ones.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, groupby

import numpy as np

from gabil._native.hitting_sets.budget import Budget, BudgetError
from gabil._native.hitting_sets.counting import HittingSetCounter, count_uncovering
from gabil._native.hitting_sets.enumeration import AllHittingSets, MinimalHittingSets
from gabil._native.hitting_sets.hypergraph import ALL_ITEMS, NO_ITEM, contains_edge, mark_items, minimal_edges
from gabil._rules.rule import Rule, rule_of
from gabil._version_space.evidence import Cell
from gabil._version_space.lattice import Lattice, one_of

MAX_EDGE_BYTES = 256 * 2**20
YES, NO, UNDECIDED = 1, 0, -1


def distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of a matrix, and each row's place among them."""
    width = rows.shape[1] * rows.itemsize
    keys = np.ascontiguousarray(rows).view(f"u{width}" if width in (2, 4, 8) else f"V{width}").ravel()
    distinct, places = np.unique(keys, return_inverse=True)
    return distinct.view(rows.dtype).reshape(-1, rows.shape[1]), places


def _as_integers(rows: np.ndarray) -> list[int]:
    return [int.from_bytes(row.tobytes(), "little") for row in rows.astype("<u8", copy=False)]


class Hypotheses:
    def __init__(
        self,
        lattice: Lattice,
        index: Sequence[dict[Cell, int]],
        allowed: Sequence[np.ndarray | None] | None,
        codes: np.ndarray,
        negatives: np.ndarray,
    ) -> None:
        """`allowed` has, per feature, which codes the positives hold (None: any value at all).

        It is None itself while there is no positive. `negatives` are rows of `codes[feature, row]`.
        """
        self.lattice, self.index, self.allowed, self.codes, self.negatives = lattice, index, allowed, codes, negatives

    def _restricted(self) -> Iterator[tuple[int, np.ndarray]]:
        """The features that S constrains, with the codes that it allows."""
        for feature, held in enumerate(self.allowed or ()):
            if held is not None and (not held.all() if self.lattice.sets else np.count_nonzero(held) == 1):
                yield feature, held

    @cached_property
    def covered_negative(self) -> int | None:
        """The first negative row that S matches. There is one exactly when the space is empty."""
        rows = self.negatives
        for feature, held in self._restricted():
            rows = rows[held[self.codes[feature, rows]]]
        return int(rows[0]) if len(rows) and self.allowed is not None else None

    @property
    def is_empty(self) -> bool:
        return self.covered_negative is not None

    @cached_property
    def items(self) -> list[tuple[int, Cell]]:
        domains = list(self.lattice.domains.values())
        if self.allowed is None:
            return [(feature, value) for feature, domain in enumerate(domains) for value in domain]
        return [
            (feature, value)
            for feature, held in self._restricted()
            for value in domains[feature]
            if held[self.index[feature][value]] != self.lattice.sets
        ]

    def _edges_of(self, codes: np.ndarray, rows: np.ndarray) -> np.ndarray:
        n_words, first = len(self.items) // 64 + 1, 0
        if 8 * n_words * len(rows) > MAX_EDGE_BYTES:
            raise BudgetError(
                f"{len(rows):,} rows by {len(self.items):,} values need more than {MAX_EDGE_BYTES:,} bytes; "
                "drop the columns with the most distinct values, or pass fewer rows"
            )
        edges = np.zeros((len(rows), n_words), np.uint64)
        for feature, items in groupby(self.items, key=lambda item: item[0]):
            named = [self.index[feature][value] for _, value in items]
            item_of = np.full(len(self.index[feature]) + 1, NO_ITEM, np.int32)
            # A value outside the domain satisfies only a feature without any restriction.
            item_of[named], item_of[-1] = np.arange(first, first + len(named)), ALL_ITEMS
            mark_items(edges, codes[feature].take(rows), item_of, first, first + len(named), not self.lattice.sets)
            first += len(named)
        return edges

    @cached_property
    def edges(self) -> np.ndarray:
        return minimal_edges(distinct_rows(self._edges_of(self.codes, self.negatives))[0])

    def _rules(self, walk: type[AllHittingSets | MinimalHittingSets], budget: int) -> Iterator[Rule]:
        names, domains = list(self.lattice.domains), list(self.lattice.domains.values())
        caps = [len(domain) - 1 if self.lattice.sets else 1 for domain in domains]
        found = walk(self.edges, [feature for feature, _ in self.items], caps, budget)
        if not self.lattice.sets:
            conditions = [(names[feature], one_of([value])) for feature, value in self.items]
            return (rule_of(dict(map(conditions.__getitem__, chosen))) for chosen in found)

        def rule(chosen: Iterable[int]) -> Rule:
            groups = groupby(map(self.items.__getitem__, chosen), key=lambda item: item[0])
            return rule_of({names[f]: one_of(set(domains[f]) - {value for _, value in items}) for f, items in groups})

        return map(rule, found)

    def specific(self) -> Iterator[Rule]:
        if self.allowed is None:
            yield self.lattice.bottom
        elif not self.is_empty:
            names, values = list(self.lattice.domains), [list(index) for index in self.index]
            held = {names[f]: frozenset(values[f][c] for c in np.flatnonzero(codes)) for f, codes in self._restricted()}
            yield self.lattice.write(held)

    def general(self, budget: int) -> Iterator[Rule]:
        if self.is_empty:
            return iter(())
        rules = self._rules(MinimalHittingSets, budget)
        return chain([next(rules, self.lattice.bottom)], rules)

    def members(self, budget: int) -> Iterator[Rule]:
        if self.is_empty:
            return iter(())
        return chain([self.lattice.bottom] * (self.allowed is None), self._rules(AllHittingSets, budget))

    def _counter(self) -> HittingSetCounter:
        return HittingSetCounter(_as_integers(self.edges), len(self.items))

    def count(self, budget: int) -> int:
        if self.allowed is not None:
            return 0 if self.is_empty else self._counter().count(0, Budget(budget, "an exact count"))
        rows = distinct_rows(self.codes[:, self.negatives].T)[0]
        if len(rows) * len(self.items) > min(8 * MAX_EDGE_BYTES, 100 * budget):
            raise BudgetError("there are too many negative examples to count; add a positive one, or use decide()")
        features = [
            [int.from_bytes(np.packbits(column == code, bitorder="little"), "little") for code in range(len(index))]
            for column, index in zip(rows.T, self.index, strict=True)
        ]
        return 1 + count_uncovering(features, len(rows), self.lattice.sets, Budget(budget, "an exact count"))

    def _with_positive(self, row: np.ndarray) -> "Hypotheses":
        """The members that match a row, in a space without positives."""
        sizes = zip(row, map(len, self.index), strict=True)
        allowed = [np.arange(size) == code if code < size else None for code, size in sizes]
        return Hypotheses(self.lattice, self.index, allowed, self.codes, self.negatives)

    def decide(self, codes: np.ndarray) -> np.ndarray:
        if self.allowed is None:
            rows, places = distinct_rows(codes.T)
            return np.array([NO if self._with_positive(row).is_empty else UNDECIDED for row in rows], int)[places]
        edges, places = distinct_rows(self._edges_of(codes, np.arange(codes.shape[1])))
        return np.select([~edges.any(axis=1), contains_edge(edges, self.edges)], [YES, NO], UNDECIDED)[places]

    def votes(self, codes: np.ndarray, budget: int) -> tuple[list[tuple[int, int]], np.ndarray]:
        """The distinct (yes, no), and each row's place among them. Each vote has a budget of its own."""
        if self.allowed is None:
            total, (rows, places) = self.count(budget), distinct_rows(codes.T)
            ayes = [self._with_positive(row).count(budget) for row in rows]
        else:
            counter, (edges, places) = self._counter(), distinct_rows(self._edges_of(codes, np.arange(codes.shape[1])))
            total, *ayes = (counter.count(edge, Budget(budget, "an exact vote")) for edge in (0, *_as_integers(edges)))
        return [(yes, total - yes) for yes in ayes], places
