"""A test on one feature: a set of values, the complement of one, or an interval."""

from collections.abc import Iterable, Mapping
from math import inf, isfinite
from typing import Any, NamedTuple, TypeAlias

from gabil._input.values import Value, in_order, is_number, plain, show


class ValueSet(NamedTuple):
    values: frozenset[Value]
    negated: bool
    missing: bool

    def accepts(self, value: Value | None) -> bool:
        return self.missing if value is None else (value in self.values) != self.negated


class Interval(NamedTuple):
    """(low, high], not empty and with at least one finite end. An infinite end sets no bound at all."""

    low: float
    high: float
    missing: bool

    def accepts(self, value: Any) -> bool:
        return self.missing if value is None else (value > self.low or self.low == -inf) and value <= self.high


Condition: TypeAlias = ValueSet | Interval

ANYTHING = ValueSet(frozenset(), True, True)
NOTHING = ValueSet(frozenset(), False, False)


def interval(low: float, high: float, missing: bool) -> Condition:
    if low >= high or (low, high) == (-inf, inf):
        return ValueSet(frozenset(), low < high, missing)
    return Interval(low, high, missing)


def _bounds(condition: Condition, name: str) -> tuple[float, float]:
    if isinstance(condition, Interval):
        return condition.low, condition.high
    if condition.values:
        raise TypeError(f"{name!r} is tested against an interval in one rule and a set of values in the other")
    return (-inf, inf) if condition.negated else (inf, -inf)


def _complement(condition: ValueSet) -> ValueSet:
    return ValueSet(condition.values, not condition.negated, not condition.missing)


def _common(a: ValueSet, b: ValueSet) -> ValueSet:
    if a.negated and b.negated:
        return ValueSet(a.values | b.values, True, a.missing and b.missing)
    if a.negated:
        a, b = b, a
    return ValueSet(a.values - b.values if b.negated else a.values & b.values, False, a.missing and b.missing)


def meet(a: Condition, b: Condition, name: str) -> Condition:
    if isinstance(a, ValueSet) and isinstance(b, ValueSet):
        return _common(a, b)
    lows, highs = zip(_bounds(a, name), _bounds(b, name), strict=True)
    return interval(max(lows), min(highs), a.missing and b.missing)


def join(a: Condition, b: Condition, name: str) -> Condition:
    if isinstance(a, ValueSet) and isinstance(b, ValueSet):
        return _complement(_common(_complement(a), _complement(b)))
    lows, highs = zip(_bounds(a, name), _bounds(b, name), strict=True)
    return interval(min(lows), max(highs), a.missing or b.missing)


def _read_values(values: Any, where: str) -> frozenset[Value]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise TypeError(f"{where} needs a list of values, not {values!r}")
    found = [plain(value, where) for value in values]
    if None in found:
        raise ValueError(f"{where} lists a missing value; use the key 'missing' for that")
    return frozenset(value for value in found if value is not None)


def _read_bound(spec: Mapping[str, Any], key: str, unbounded: float, where: str) -> float:
    if key not in spec:
        return unbounded
    bound: Any = plain(spec[key], where)
    if not is_number(bound) or abs(bound) > 1.7976931348623157e308 or not isfinite(bound):
        raise ValueError(f"{where} needs a finite number for {key!r}, not {spec[key]!r}")
    return float(bound)


def from_dict(spec: Any, name: str) -> Condition:
    where = f"the condition on {name!r}"
    if not isinstance(spec, Mapping):
        raise TypeError(f"{where} must be a dict such as {{'in': ['red']}} or {{'gt': 30}}, not {spec!r}")
    keys, missing = set(spec) - {"missing"}, spec.get("missing", False)
    if not isinstance(missing, bool):
        raise TypeError(f"{where} needs True or False for 'missing', not {missing!r}")
    if spec and not keys:
        return ValueSet(frozenset(), not missing, missing)
    if keys in ({"in"}, {"not_in"}):
        return ValueSet(_read_values(spec[keys.pop()], where), "not_in" in spec, missing)
    if keys and keys <= {"gt", "le"}:
        return interval(_read_bound(spec, "gt", -inf, where), _read_bound(spec, "le", inf, where), missing)
    raise ValueError(
        f"{where} has the keys {list(spec)}; it takes 'in', or 'not_in', or 'gt' and 'le', and optionally 'missing'"
    )


def to_dict(condition: Condition) -> dict[str, Any]:
    spec: dict[str, Any]
    if isinstance(condition, Interval):
        bounds = {"gt": condition.low, "le": condition.high}
        spec = {key: plain(bound, "") for key, bound in bounds.items() if isfinite(bound)}
    elif condition.values or condition == NOTHING:
        spec = {"not_in" if condition.negated else "in": in_order(condition.values)}
    else:
        return {"missing": condition.missing}
    return {**spec, "missing": True} if condition.missing else spec


def to_text(condition: Condition, feature: str) -> str:
    name, spec = show(feature), to_dict(condition)
    if isinstance(condition, Interval):
        if "gt" in spec and "le" in spec:
            text = f"{spec['gt']} < {name} <= {spec['le']}"
        else:
            text = f"{name} > {spec['gt']}" if "gt" in spec else f"{name} <= {spec['le']}"
    elif not condition.values:
        return f"{name} is missing" if condition.missing else f"{name} is not missing"
    else:
        values = ", ".join(map(show, in_order(condition.values)))
        if len(condition.values) == 1:
            text = f"{name} {'!=' if condition.negated else '='} {values}"
        else:
            text = f"{name} {'not in' if condition.negated else 'in'} {{{values}}}"
    return f"({text} OR {name} is missing)" if condition.missing else text
