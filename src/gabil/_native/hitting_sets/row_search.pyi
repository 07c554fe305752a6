import numpy as np

from gabil._native.hitting_sets.budget import Budget

class RowSearch:
    def __init__(self, masks: np.ndarray, tests: np.ndarray, firsts: np.ndarray, whole: np.ndarray) -> None: ...
    def find(
        self, rule: int, blockers: list[int], rivals: np.ndarray, agrees: np.ndarray, budget: Budget
    ) -> bytes | None: ...
