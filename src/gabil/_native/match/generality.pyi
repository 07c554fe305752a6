import numpy as np

from gabil._native.data.population import Population

def generality(a: Population, b: Population) -> np.ndarray: ...
