from typing import Any

import numpy as np

from gabil._native.data.population import Population

HISTORY: np.dtype

class Evolution:
    population: Population
    generation: int
    def __init__(self, task: Any, run: Any) -> None: ...
    def run(self) -> str: ...
    def history(self, start: int = 0) -> np.ndarray: ...
    def rank(self) -> tuple[float, ...]: ...
