"""The one parser of numbers in text. Whole numbers come back as exact ints, and all others as floats."""

import re
import unicodedata
from decimal import Decimal
from typing import Literal, TypeAlias

from gabil._input.values import MAX_EXACT_FLOAT

DecimalMark: TypeAlias = Literal[".", ","]

_NUMERAL = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf|infinity)", re.ASCII | re.IGNORECASE)
_CODE = re.compile(r"0\d+", re.ASCII)
# What stands before the digits, the digits with their marks, and what follows them.
_PARTS = re.compile(r"([^0-9.,]{0,8})([0-9.,](?:[0-9.,'\u2019 ]*[0-9])?(?:[eE][+-]?[0-9]+)?)([^0-9]{0,8})")
_SPACES_AND_MINUS = str.maketrans({"\u00a0": " ", "\u2009": " ", "\u202f": " ", "\u2212": "-"})
# Thousands, or the lakhs and crores of South Asia. One mark parts all the groups.
_GROUPED = re.compile(r"[1-9]\d{0,2}(\D)\d{3}(\1\d{3})*|[1-9]\d?(,\d\d)+,\d{3}")
_DOLLARS = re.compile(r"(US|AU?|CA?|HK|MX|NT|NZ|R|S)\$")
# An int of more digits is no code or count, and costs time to make.
_MOST_DIGITS = 40


def parse_number(text: str, decimal_mark: DecimalMark = ".") -> int | float | None:
    """The value of a plain numeral such as ``-12``, ``007``, ``1.5e3`` or ``inf``; otherwise None."""
    text = text.strip()
    if decimal_mark == ",":
        if "." in text:
            return None
        text = text.replace(",", ".")
    if not _NUMERAL.fullmatch(text):
        return None
    number = float(text)
    if not number.is_integer() or abs(number) >= 10**_MOST_DIGITS:
        return number
    if abs(number) < MAX_EXACT_FLOAT:
        return int(number)
    # An exponent marks a rounded measurement, whose further digits mean nothing.
    return number if "e" in text.lower() else int(Decimal(text))


def parse_displayed(text: str, decimal_mark: DecimalMark = ".") -> int | float | None:
    """The value of a plain numeral or of a number as a spreadsheet shows it; otherwise None.

    It may have grouped thousands, a currency or per cent sign, and brackets or a trailing minus if it is negative.
    The unit is dropped and scales nothing: ``12%`` is 12.
    """
    number = parse_number(text, decimal_mark)
    if number is not None:
        return number
    parts = _split(text)
    if parts is None:
        return None
    sign, digits, _ = parts
    whole, mark, fraction = digits.partition(decimal_mark)
    if _GROUPED.fullmatch(whole):
        whole = re.sub(r"\D", "", whole)
    return parse_number(sign + whole + mark + fraction, decimal_mark)


def unit_of(text: str) -> str:
    """The currency or per cent sign of a displayed number, or "" if it has none."""
    parts = _split(text)
    return "" if parts is None else parts[2]


def is_numeral(text: str) -> bool:
    """Whether the text is a plain or displayed number under either decimal mark."""
    return parse_displayed(text, ".") is not None or parse_displayed(text, ",") is not None


def is_zero_padded(text: str) -> bool:
    """Whether the text is digits with a leading zero, as codes often are."""
    return bool(_CODE.fullmatch(text))


def _split(text: str) -> tuple[str, str, str] | None:
    """The sign, the digits with their marks, and the unit."""
    parts = _PARTS.fullmatch(text.translate(_SPACES_AND_MINUS).strip())
    if parts is None:
        return None
    before, digits, after = (part.strip() for part in parts.groups())
    around = f"{before}0{after}".replace(" ", "")
    signs, unit = re.sub(r"[^-+()0]", "", around), re.sub(r"[-+()0]", "", around)
    if signs not in ("0", "+0", "-0", "0-", "(0)"):
        return None
    is_currency = (len(unit) == 1 and unicodedata.category(unit) == "Sc") or _DOLLARS.fullmatch(unit)
    if unit not in ("", "%") and not is_currency:
        return None
    return ("" if signs in ("0", "+0") else "-"), digits, unit
