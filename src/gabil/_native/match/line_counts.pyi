import numpy as np

from gabil._native.data.population import Population
from gabil._native.data.table import Table

def line_counts(table: Table, population: Population, index: int, weights: np.ndarray | None) -> np.ndarray: ...
