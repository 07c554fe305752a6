import numpy as np

ALL_ITEMS: int
NO_ITEM: int

def mark_items(
    edges: np.ndarray, codes: np.ndarray, item_of: np.ndarray, first: int, stop: int, requires: bool
) -> None: ...
def minimal_edges(edges: np.ndarray) -> np.ndarray: ...
def contains_edge(queries: np.ndarray, edges: np.ndarray) -> np.ndarray: ...
