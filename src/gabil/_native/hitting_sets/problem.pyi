from enum import IntEnum

import numpy as np

class Kind(IntEnum):
    TREE = ...
    RUNS = ...
    SUBSETS = ...

class Problem:
    def __init__(
        self,
        features: list[tuple[Kind, int, int, np.ndarray | None, np.ndarray | None]],
        places: np.ndarray,
        positive: np.ndarray,
    ) -> None: ...
