"""Decides whether the text in a column is numbers. Where that is in doubt, it says so."""

import re
import shlex
import warnings
from collections.abc import Collection

import numpy as np

from gabil._cli.sheet import convert, fold, locate
from gabil._input.columns import Categories, Column, as_numbers
from gabil._input.values import Value, is_number, plain

_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)", re.ASCII | re.IGNORECASE)
_CODE = re.compile(r"0\d+")
# A number as a spreadsheet displays it: grouped, with a decimal comma, a currency or a per cent sign.
_DISPLAYED = re.compile(r"\(?[-+\u2212]?[$€£¥]?\s?[-\u2212]?\d+([\s,.'\u2019]\d{3})*([.,]\d+)?\s?[%$€£]?[-)]?")
_MARKERS = frozenset(["?", "-", ".", "na", "n/a", "#n/a", "nan", "null", "none", "missing", "\\n"])


def is_numeral(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text) or _DISPLAYED.fullmatch(text))


def _number(text: str, decimal_comma: bool) -> float | None:
    if decimal_comma:
        text = text.translate({ord(","): ".", ord("."): ","})
    return float(text) if _NUMBER.fullmatch(text) else None


def _texts(column: Categories) -> list[str]:
    return sorted(value for value in column.used() if isinstance(value, str))


def _odd_cell(name: str, column: Categories, cell: str, other_fix: str) -> ValueError:
    fix = f"pass --missing={shlex.quote(cell)} if it means missing"
    if _NUMBER.fullmatch(cell):
        fix = "use one decimal mark throughout"
    elif _DISPLAYED.fullmatch(cell):
        fix = "save it as a plain number"
        fix += ", pass --decimal-comma if the comma is a decimal mark" * bool(_number(cell, True) is not None)
    return ValueError(f"column {name!r} is numeric, but {locate(column, cell)} has {cell!r}; {fix}{other_fix}")


def _warn_about_text(name: str, texts: list[str]) -> None:
    if "?" in texts:
        warnings.warn("'?' is read as a value; pass --missing '?' if it means missing", stacklevel=1)
    spellings: dict[str, str] = {}
    for text in texts:
        if spellings.setdefault(fold(text), text) != text:
            message = f"column {name!r} has both {spellings[fold(text)]!r} and {text!r}"
            warnings.warn(f"{message}, which look alike but count as two values", stacklevel=1)
            return


def read_feature(name: str, column: Categories, decimal_comma: bool) -> Column:
    """Numbers if every cell is one. Digits with a leading zero are codes, and stay text."""
    texts = _texts(column)
    numbers = {text: _number(text, decimal_comma) for text in texts}
    odd = [text for text in texts if numbers[text] is None]
    codes = [text for text in texts if _CODE.fullmatch(text)]
    if not odd and not codes:
        return as_numbers(convert(column, numbers.get), name)
    words = [text for text in odd if not is_numeral(text)]
    n_numerals = len(texts) - len(words)
    if odd and n_numerals and not codes:
        n_words = np.count_nonzero(column.recode(dict.fromkeys(words, 1), np.uint8))
        n_cells = np.count_nonzero(column.recode({None: 0}, np.uint8, 1))
        are_markers = len(words) < n_numerals and all(fold(word) in _MARKERS for word in words)
        if are_markers or n_words <= max(int(n_cells) // 10, int(n_cells > 2)) or n_numerals >= 10 * len(words):
            nominal = f", or pass --nominal {shlex.quote(name)} to treat the column as text"
            raise _odd_cell(name, column, (words or odd)[0], nominal)
    if n_numerals > len(words):
        cell = (words or codes)[0]
        warnings.warn(f"column {name!r} is read as text, because {locate(column, cell)} has {cell!r}", stacklevel=1)
    _warn_about_text(name, texts)
    return column


def read_target(name: str, column: Categories, is_text: bool) -> np.ndarray:
    """Labels stay as they were written. Whole numbers become ints, which print alike."""
    if None in column.used():
        raise ValueError(f"the target {name!r} is missing in {locate(column, None)}; label or remove that row")
    texts = _texts(column)
    if is_text and all(re.fullmatch(r"0|-?[1-9]\d{0,17}", text, re.ASCII) for text in texts):
        column = convert(column, {text: int(text) for text in texts}.get)
    elif is_text and len(texts) > 20 and all(map(is_numeral, texts)):
        raise ValueError(f"the target {name!r} holds continuous numbers, not classes; name another with --target")
    else:
        _warn_about_text(name, texts)
    n_numbers = sum(map(is_number, column.used()))
    if n_numbers > 20:
        message = f"each of the {n_numbers:,} numbers in the target {name!r} is a class; if they are amounts"
        warnings.warn(f"{message}, name another column with --target", stacklevel=1)
    return np.array(column.values, object).take(column.codes)


def read_tested_numbers(name: str, column: Categories, decimal_comma: bool) -> Column:
    """A column that a model tests against thresholds."""
    numbers = {text: _number(text, decimal_comma) for text in _texts(column)}
    for text in (text for text, number in numbers.items() if number is None):
        raise _odd_cell(name, column, text, "")
    return convert(column, lambda cell: numbers.get(cell, cell))


def read_tested_values(name: str, column: Categories, named: Collection[Value], as_written: bool) -> Column:
    """A column that a model tests against the `named` values, which need not be text."""
    by_spelling = {fold(value): value for value in named if isinstance(value, str)}
    by_number = {_number(value, False): value for value in by_spelling.values() if is_numeral(value)}
    by_number.pop(None, None)

    def read(cell: Value) -> Value | None:
        if cell in named:
            return cell
        if not isinstance(cell, str):
            return by_spelling.get(fold(str(cell)), cell)
        if by_spelling:
            return cell
        number = _number(cell, False)
        return {"true": True, "false": False}.get(fold(cell), cell) if number is None else plain(number, name)

    strangers = [text for text in _texts(column) if text not in named and not as_written]
    for text in strangers:
        twin = by_spelling.get(fold(text)) or by_number.get(_number(text, False))
        if twin is not None and not (is_numeral(text) and twin in column.values):
            raise ValueError(
                f"column {name!r} has {text!r} in {locate(column, text)}, but the model spells it {twin!r}; "
                f"make them agree, or pass --nominal {shlex.quote(name)} if they are different values"
            )
    if by_spelling and not by_number and strangers and all(map(is_numeral, _texts(column))):
        message = f"column {name!r} holds numbers, but the rules name text such as {min(by_spelling.values())!r}"
        warnings.warn(f"{message}; no value of it can match", stacklevel=1)
    _warn_about_text(name, [text for text in strangers if text == "?"])
    return convert(column, read)
