from typing import Any

from gabil._native.evolution import Evolution
from gabil._native.population import Population
from gabil._native.table import Table
from gabil._native.watch import Watch

class Classic(Evolution):
    def __init__(
        self,
        table: Table,
        population: Population,
        settings: Any,
        seed: int,
        watch: Watch,
        n_seeded: int,
        bands: Population | None = None,
    ) -> None: ...
    def rank(self) -> tuple[float, ...]: ...
