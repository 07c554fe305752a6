"""What a model computes from the rules that match a row, stated once so that every export can translate it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from gabil._input.values import Value


@dataclass(frozen=True)
class FirstMatch:
    """The value of the first rule that matches. The last value is for rows that match no rule."""

    values: Sequence[Value]


@dataclass(frozen=True)
class Total:
    """`base`, plus the whole points of every rule that matches. There is one number of points per rule."""

    points: Sequence[int]
    base: int = 0


@dataclass(frozen=True)
class Steps:
    """`values[i]` for the first i with ``total <= bounds[i]``, and the last value above every bound."""

    total: Total
    bounds: Sequence[int]
    values: Sequence[Value]


@dataclass(frozen=True)
class Score:
    """``scale * total + offset``, in doubles."""

    total: Total
    scale: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True)
class Highest:
    """The label of the highest score. The first wins a tie."""

    scores: Sequence[Score]
    labels: Sequence[Value]


@dataclass(frozen=True)
class Softmax:
    """``exp(scores[index])`` as a share of the sum of ``exp(score)`` over all the scores."""

    scores: Sequence[Score]
    index: int


Formula: TypeAlias = FirstMatch | Total | Steps | Highest | Softmax
