import numpy as np

from gabil._native.data.population import Population
from gabil._native.data.table import Table

def packed_matches(table: Table, population: Population) -> np.ndarray: ...
