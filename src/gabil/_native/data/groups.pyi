import numpy as np

from gabil._native.data.table import Table

class Groups:
    ceiling: int
    def __init__(self, table: Table) -> None: ...
    def get_leaders(self) -> np.ndarray: ...
