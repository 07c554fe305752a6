from collections.abc import Sequence
from typing import Any

from gabil._native.evolution import Evolution
from gabil._native.population import Population
from gabil._native.table import Table
from gabil._native.watch import Watch

class Guided(Evolution):
    def __init__(
        self,
        table: Table,
        population: Population,
        settings: Any,
        seed: int,
        watch: Watch,
        n_seeded: int,
        parsimonies: Sequence[float],
        unit: float,
        even: bool,
        effort: float,
    ) -> None: ...
    def rank(self) -> tuple[float, ...]: ...
