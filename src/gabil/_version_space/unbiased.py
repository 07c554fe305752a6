"""The version space of all concepts. It knows the rows that it has seen, and nothing else."""

from math import prod

import numpy as np

from gabil._native.hitting_sets.budget import BudgetError
from gabil._version_space.hypotheses import NO, UNDECIDED, YES, distinct_rows


class Unbiased:
    def __init__(self, sizes: list[int], codes: np.ndarray, positive: np.ndarray) -> None:
        self.n_instances = prod(sizes)
        self.rows, places = distinct_rows(codes.T)
        self.answers = np.full(len(self.rows), NO)
        self.answers[places[positive]] = YES
        clashes = np.flatnonzero(~positive & (self.answers[places] == YES))
        self.covered_negative = int(clashes[0]) if len(clashes) else None
        self.is_empty = bool(len(clashes))

    def count(self, budget: int) -> int:
        if self.is_empty:
            return 0
        if self.n_instances > budget:
            raise BudgetError(
                f"the count is 2 to the power of the unseen instances, and has more bits than the budget of "
                f"{budget:,}. Raise `budget`, or use decide() or predict_proba(), which need none"
            )
        return 1 << (self.n_instances - len(self.rows))

    def decide(self, codes: np.ndarray) -> np.ndarray:
        rows, places = distinct_rows(np.concatenate([self.rows, codes.T]))
        answers = np.full(len(rows), UNDECIDED)
        answers[places[: len(self.rows)]] = self.answers
        return answers[places[len(self.rows) :]]

    def votes(self, codes: np.ndarray, budget: int) -> tuple[list[tuple[int, int]], np.ndarray]:
        total = self.count(budget)
        # A lone concept has no say outside the domains; it extends there in two ways.
        half = max(total // 2, 1)
        return [(half, half), (0, total), (total, 0)], self.decide(codes) - UNDECIDED
