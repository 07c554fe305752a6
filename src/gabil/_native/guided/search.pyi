from collections.abc import Sequence
from typing import Any

from gabil._native.guided.objective import Objective
from gabil._native.loop.evolution import Evolution

class Guided(Evolution):
    def __init__(self, task: Any, run: Any, objectives: Sequence[Objective], settings: Any) -> None: ...
