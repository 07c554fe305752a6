import numpy as np

from gabil._native.data.table import Table
from gabil._native.guided.description_length import DescriptionLength

class ConditionScan:
    def __init__(self, table: Table, code: DescriptionLength) -> None: ...
    def best_condition(
        self, gained: np.ndarray, lost: np.ndarray, index: int, rate: float
    ) -> tuple[float, list[bool]]: ...
