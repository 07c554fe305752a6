from typing import Any

from gabil._native.data.population import Population
from gabil._native.data.table import Table
from gabil._native.loop.deadline import Deadline
from gabil._native.loop.evolution import Evolution

class Classic(Evolution):
    def __init__(
        self,
        table: Table,
        population: Population,
        settings: Any,
        seed: int,
        deadline: Deadline,
        n_seeded: int,
        bands: Population | None = None,
    ) -> None: ...
    def rank(self) -> tuple[float, ...]: ...
