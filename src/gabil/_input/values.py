"""Cell values and labels: strings, booleans and numbers, with None for missing."""

import json
import re
from collections.abc import Iterable
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

Value: TypeAlias = str | bool | int | float

_WORD = re.compile(r"[^\W\d][\w./-]*")
_KEYWORDS = frozenset("always and else false if in inf is missing nan not or then true".split())  # noqa: SIM905


def plain(value: Any, where: str) -> Value | None:
    """The built-in form of a value. Whole numbers become ints, so that 1 and 1.0 print alike."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, Integral) and not isinstance(value, np.timedelta64):
        return int(value)
    if isinstance(value, Real | Decimal) and not isinstance(value, np.timedelta64):
        number = float(value)
        if number != number:
            return None
        return int(number) if number.is_integer() and abs(number) <= 2**53 else number
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    raise TypeError(f"{where} holds {value!r}, a {type(value).__name__}; convert it to a string, a boolean or a number")


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def in_order(values: Iterable[Value]) -> list[Value]:
    """Numbers, then strings: an order that depends on neither the rows nor the hash seed."""
    return sorted(values, key=lambda value: (isinstance(value, str), value))


def show(value: Value) -> str:
    """A name or value as it is printed. Text that could be read as anything else is quoted as in JSON."""
    if not isinstance(value, str):
        return repr(value)
    if _WORD.fullmatch(value) and value.lower() not in _KEYWORDS:
        return value
    return json.dumps(value, ensure_ascii=not value.isprintable())
