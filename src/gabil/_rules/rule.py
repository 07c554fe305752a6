"""One conjunction of conditions, and the generality order on conjunctions."""

from collections.abc import Mapping
from typing import Any

from gabil._rules import conditions as _conditions
from gabil._rules.conditions import ANYTHING, NOTHING, Condition


class Rule:
    """An immutable conjunction with at most one condition per feature.

    >>> rule = Rule({"colour": {"in": ["red"]}, "age": {"gt": 30}})
    >>> print(rule)
    colour = red AND age > 30

    A condition has the key ``in``, or ``not_in``, or ``gt`` and ``le`` for an interval. A missing value
    satisfies it only with ``"missing": True``. ``{"missing": True}`` and ``{"missing": False}`` alone test
    whether the value is missing. ``Rule()`` matches every row.

    ``a <= b`` says that `b` is at least as general as `a`, ``a | b`` is the least general rule above both,
    and ``a & b`` is their conjunction. All rules that can match nothing are equal.
    """

    __module__ = "gabil"
    __slots__ = ("_conditions",)
    _conditions: dict[str, Condition]

    def __init__(self, conditions: Mapping[str, Mapping[str, Any]] | None = None) -> None:
        if conditions is None:
            conditions = {}
        if not isinstance(conditions, Mapping) or not all(isinstance(name, str) for name in conditions):
            raise TypeError(f"a rule is a dict from feature names to conditions, not {conditions!r}")
        parsed = {str(name): _conditions.from_dict(spec, name) for name, spec in conditions.items()}
        self._conditions = rule_of(parsed)._conditions

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """The dict from which `Rule` makes an equal rule."""
        return {name: _conditions.to_dict(condition) for name, condition in self._conditions.items()}

    @property
    def is_empty(self) -> bool:
        """Whether no row can match."""
        return NOTHING in self._conditions.values()

    @property
    def n_conditions(self) -> int:
        return 0 if self.is_empty else len(self._conditions)

    def __and__(self, other: "Rule") -> "Rule":
        if not isinstance(other, Rule):
            return NotImplemented
        if self.is_empty or other.is_empty:
            return self if self.is_empty else other
        met = dict(self._conditions)
        for name, condition in other._conditions.items():
            met[name] = _conditions.meet(met.get(name, ANYTHING), condition, name)
        return rule_of(met)

    def __or__(self, other: "Rule") -> "Rule":
        if not isinstance(other, Rule):
            return NotImplemented
        if self.is_empty or other.is_empty:
            return other if self.is_empty else self
        return rule_of(
            {
                name: _conditions.join(condition, other._conditions.get(name, ANYTHING), name)
                for name, condition in self._conditions.items()
            }
        )

    def __le__(self, other: "Rule") -> bool:
        return self & other == self if isinstance(other, Rule) else NotImplemented

    def __lt__(self, other: "Rule") -> bool:
        return self <= other and self != other if isinstance(other, Rule) else NotImplemented

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Rule):
            return NotImplemented
        return self._conditions == other._conditions or (self.is_empty and other.is_empty)

    def __hash__(self) -> int:
        return 0 if self.is_empty else hash(frozenset(self._conditions.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return Rule, (self.to_dict(),)

    def __repr__(self) -> str:
        return f"Rule({self.to_dict()!r})"

    def __str__(self) -> str:
        if self.is_empty:
            return "FALSE"
        tests = [_conditions.to_text(condition, name) for name, condition in self._conditions.items()]
        return " AND ".join(tests) or "TRUE"


def rule_of(conditions: dict[str, Condition]) -> Rule:
    """The rule of checked conditions, in its normal form."""
    rule = object.__new__(Rule)
    found = conditions.values()
    if NOTHING in found:
        conditions = {next(name for name, condition in conditions.items() if condition == NOTHING): NOTHING}
    elif ANYTHING in found:
        conditions = {name: condition for name, condition in conditions.items() if condition != ANYTHING}
    rule._conditions = conditions
    return rule
