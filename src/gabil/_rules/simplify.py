"""Drops and merges the rules of a list without changing any prediction, on any row at all."""

from collections.abc import Sequence

from gabil._input.values import Value
from gabil._rules.conditions import ANYTHING, NOTHING, Condition, Interval, ValueSet, join, meet
from gabil._rules.rule import Rule, rule_of

Pair = tuple[Rule, Value]


def _comparable(a: Condition, b: Condition) -> bool:
    return type(a) is type(b) or not any(isinstance(c, ValueSet) and c.values for c in (a, b))


def _within(a: Rule, b: Rule) -> bool:
    tests = ((a._conditions.get(name, ANYTHING), wide, name) for name, wide in b._conditions.items())
    return all(_comparable(narrow, wide) and meet(narrow, wide, name) == narrow for narrow, wide, name in tests)


def _overlap(a: Rule, b: Rule) -> bool:
    tests = ((a._conditions.get(name, ANYTHING), other, name) for name, other in b._conditions.items())
    return not any(_comparable(one, other) and meet(one, other, name) == NOTHING for one, other, name in tests)


def _union(a: Rule, b: Rule) -> Rule | None:
    """The one rule that matches what either does, if they differ in one feature and there is such a rule."""
    if a._conditions.keys() != b._conditions.keys():
        return None
    names = [name for name, condition in a._conditions.items() if condition != b._conditions[name]]
    if len(names) != 1:
        return None
    one, other = a._conditions[names[0]], b._conditions[names[0]]
    if isinstance(one, Interval) and isinstance(other, Interval):
        if max(one.low, other.low) > min(one.high, other.high):
            return None
    elif not _comparable(one, other):
        return None
    return rule_of({**a._conditions, names[0]: join(one, other, names[0])})


def _absorb(rule: Rule, label: Value, later: Sequence[Pair], default: Value) -> list[Pair] | None:
    """The later rules, changed to do this rule's work too, or None if they cannot."""
    for index, (other, other_label) in enumerate(later):
        if other_label != label:
            if _overlap(rule, other):
                return None
        elif (both := other if _within(rule, other) else _union(rule, other)) is not None:
            return [*later[:index], (both, label), *later[index + 1 :]]
    return list(later) if label == default else None


def simplify(pairs: list[Pair], default: Value) -> tuple[list[Pair], Value]:
    """Takes time quadratic in the number of rules, per pass."""
    while True:
        reachable: list[Pair] = []
        for rule, label in pairs:
            if not rule._conditions:
                default = label
                break
            if not rule.is_empty and not any(_within(rule, earlier) for earlier, _ in reachable):
                reachable.append((rule, label))
        kept: list[Pair] = []
        for rule, label in reversed(reachable):
            absorbed = _absorb(rule, label, kept, default)
            kept = [(rule, label), *kept] if absorbed is None else absorbed
        if len(kept) == len(pairs):
            return kept, default
        pairs = kept
