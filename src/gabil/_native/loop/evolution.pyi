from collections.abc import Callable

import numpy as np

from gabil._native.data.population import Population

HISTORY: np.dtype

class Evolution:
    population: Population
    generation: int
    def run(self, fitness: Callable | None = None, callback: Callable | None = None) -> str: ...
    def history(self, start: int = 0) -> np.ndarray: ...
