from collections.abc import Sequence
from typing import Self

import numpy as np

class Walk:
    def __init__(self, edges: np.ndarray, owners: Sequence[int], caps: Sequence[int], steps: int) -> None: ...
    def __iter__(self) -> Self: ...

class MinimalHittingSets(Walk):
    def __next__(self) -> list[int]: ...

class AllHittingSets(Walk):
    def __next__(self) -> list[int]: ...
