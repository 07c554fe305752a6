from typing import Any

from gabil._native.data.population import Population
from gabil._native.loop.evolution import Evolution

class Classic(Evolution):
    bands: Population | None
    def __init__(self, task: Any, run: Any, settings: Any) -> None: ...
