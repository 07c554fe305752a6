"""A rule set as one CASE expression. A comparison with NULL is never true, just as missing meets no test."""

from collections.abc import Sequence
from math import isfinite

from gabil._input.values import Value, in_order
from gabil._rules.conditions import NOTHING, Condition, Interval
from gabil._rules.rule import Rule


def _quote(text: str, mark: str) -> str:
    if "\0" in text:
        raise ValueError(f"SQL cannot hold the NUL character in {text!r}")
    return mark + text.replace(mark, mark * 2) + mark


def _literal(value: Value) -> str:
    if isinstance(value, str):
        return _quote(value, "'")
    if not isinstance(value, float):
        return str(value).upper()
    if not isfinite(value):
        return "9e999" if value > 0 else "-9e999"
    # Without an exponent the literal is a decimal, and a database may round it or the column to compare them.
    return repr(value) if "e" in repr(value) else f"{value!r}e0"


def _test(name: str, condition: Condition) -> str:
    column = _quote(name, '"')
    if isinstance(condition, Interval):
        bounds = {">": condition.low, "<=": condition.high}
        test = " AND ".join(f"{column} {sign} {_literal(end)}" for sign, end in bounds.items() if isfinite(end))
    elif condition == NOTHING:
        return "1 = 0"
    elif not condition.values:
        return f"{column} IS NULL" if condition.missing else f"{column} IS NOT NULL"
    else:
        values = ", ".join(map(_literal, in_order(condition.values)))
        if len(condition.values) == 1:
            test = f"{column} {'<>' if condition.negated else '='} {values}"
        else:
            test = f"{column} {'NOT IN' if condition.negated else 'IN'} ({values})"
    return f"({test} OR {column} IS NULL)" if condition.missing else test


def to_sql(rules: Sequence[tuple[Rule, Value]], default: Value) -> str:
    lines = ["CASE"]
    for rule, label in rules or [(Rule(), default)]:
        tests = " AND ".join(_test(name, condition) for name, condition in rule._conditions.items())
        lines.append(f"  WHEN {tests or '1 = 1'} THEN {_literal(label)}")
    return "\n".join([*lines, f"  ELSE {_literal(default)}", "END"])
