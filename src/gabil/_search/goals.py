"""What a learner asks of a search."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

from gabil._input.values import Value
from gabil._native.data.groups import Groups
from gabil._native.data.table import Table
from gabil._native.guided.description_length import DescriptionLength
from gabil._native.guided.objective import (
    ConsistencyFloor,
    Likelihood,
    Objective,
    PrecisionFloor,
    RecallFloor,
    ShortestDescription,
)


class Concept(NamedTuple):
    """The label of the default and of every rule. None leaves it to the search."""

    default: Value | None = None
    label: Value | None = None


@dataclass(frozen=True)
class Parsimony:
    """The fewest bits of errors plus this many times the bits of the rules."""

    level: float

    def niches(self) -> tuple["Niche", ...]:
        """The population of a search with this answer. The last niche finds rules that pay only together."""
        return (self, self, self, replace(self, level=self.level / 2))

    def objective(self, code: DescriptionLength, table: Table) -> Objective:
        return ShortestDescription(code, self.level)


@dataclass(frozen=True)
class LogLoss(Parsimony):
    """As `Parsimony`, with the bits of every row's class in place of those of the errors."""

    def objective(self, code: DescriptionLength, table: Table) -> Objective:
        return Likelihood(code, self.level)


class FixedCounts(NamedTuple):
    """Among the rows that fixed rules decide."""

    hits: float = 0
    false_alarms: float = 0
    positives: float = 0


@dataclass(frozen=True)
class MinPrecision(Parsimony):
    """The most rows of a class that rules can flag at a precision."""

    floor: float
    label: int
    fixed: FixedCounts

    @property
    def parsimony(self) -> float:
        return self.level

    def objective(self, code: DescriptionLength, table: Table) -> Objective:
        return PrecisionFloor(code, table, self)


@dataclass(frozen=True)
class MinRecall(MinPrecision):
    """The fewest rows that rules must flag to find a share of a class."""

    def objective(self, code: DescriptionLength, table: Table) -> Objective:
        return RecallFloor(code, table, self)


@dataclass(frozen=True)
class Floor:
    """The fewest bits of rules that get this share of the rows right."""

    level: float

    def niches(self) -> tuple["Niche", ...]:
        return (self, self, self, Parsimony(0.5))

    def objective(self, code: DescriptionLength, table: Table) -> Objective:
        return ConsistencyFloor(code, self.level, Groups(table).ceiling)


Niche: TypeAlias = Parsimony | Floor


class ClassicGoal(NamedTuple):
    concept: Concept
    consistency: float
    keeps_bands: bool = False  # also keep the best hypotheses at 70-79%, 80-89% and 90-99%
    starts_blind: bool = False  # start from random hypotheses, unless the last answer still meets the target
    fitness: Callable | None = None


class GuidedGoal(NamedTuple):
    concept: Concept
    niches: tuple[Niche, ...]
    is_ladder: bool = False  # every niche is an answer, and not only the first
    effort: float = 1.0
    fitness: Callable | None = None
