import numpy as np

from gabil._native.population import Population

def generality(a: Population, b: Population) -> np.ndarray: ...
