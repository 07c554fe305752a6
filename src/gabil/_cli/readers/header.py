"""Finds the header and the data among the rows of a delimited file."""

import warnings
from collections.abc import Sequence

import numpy as np

from gabil._cli.cells import is_numeral
from gabil._cli.sheet import Sheet, convert, fold
from gabil._input.columns import Categories


def _row(columns: Sequence[Categories], row: int) -> list[str]:
    return [str(column.values[column.codes[row]] or "") for column in columns]


def _quote(cells: Sequence[str]) -> str:
    return repr(", ".join(filter(None, cells))[:60])


def _count(column: Categories, value: str) -> int:
    return int(column.recode({value: 1}, bool).sum())


def _check_header(names: list[str], columns: list[Categories]) -> None:
    """Raises if the supposed header looks like data, or the row below it like the real header."""
    repeated = sum(is_numeral(name) or name in column.used() for name, column in zip(names, columns, strict=True))
    if 2 * repeated > len(names) or (2 * repeated == len(names) and names[-1] in columns[-1].used()):
        raise ValueError(
            f"the first row, {_quote(names)}, looks like data; pass --no-header, or --header if it names the columns"
        )
    below = _row(columns, 0)
    stands_out = len(columns[0]) >= 8 and all(
        not is_numeral(cell) and _count(column, cell) == 1 for cell, column in zip(below, columns, strict=True)
    )
    if stands_out and (any(map(is_numeral, _row(columns, 1))) or all(3 * len(c.used()) <= len(c) + 1 for c in columns)):
        raise ValueError(
            f"the row {_quote(below)} looks like a second header. If {_quote(names)} is a title, pass --skip "
            "with the number of lines above the header; otherwise remove the row, or pass --header to keep it"
        )


def find_table(columns: list[Categories], has_header: bool | None, expected: Sequence[str]) -> Sheet:
    """Drops empty rows and columns, titles, repeated headers and a row index. `has_header` None is unsure."""
    filled = np.array([column.recode({None: 0, "": 0}, bool, True) for column in columns])
    rows = np.flatnonzero(filled.any(axis=0))
    if not len(rows):
        raise ValueError("the file has no rows of data")
    lengths = np.sum([column.recode({None: 0}, np.uint8, 1) for column in columns], axis=0).astype(np.intp)
    # On a tie the longer rows are the table, and the shorter ones its titles.
    width = len(columns) - np.bincount(lengths[rows], minlength=len(columns) + 1)[::-1].argmax()
    used = filled[:width, rows[lengths[rows] >= width]].any(axis=1)
    n_needed = 1 if has_header is False else min(2, np.count_nonzero(used))
    last = np.flatnonzero(used).max(initial=0)
    start = np.argmax((lengths[rows] > last) & (filled[:, rows].sum(axis=0) >= n_needed))
    if start:
        warnings.warn(f"skipped the title {_quote(_row(columns, rows[0]))} above the table", stacklevel=1)
    rows = rows[start:]
    gaps = np.flatnonzero(np.diff(rows) > 1)
    if expected and len(gaps):
        after = _quote(_row(columns, rows[gaps[0]]))
        warnings.warn(f"empty rows get no prediction; the first comes after the row {after}", stacklevel=1)
    ragged = np.flatnonzero((lengths[rows] <= last) | filled[width:, rows].any(axis=0))
    for index in ragged[:1].tolist():
        fix = "pass --skip if it is a title" if index == 0 else "mend or remove it, or pass --delimiter"
        row = _quote(_row(columns, rows[index]))
        raise ValueError(f"the row {row} has {lengths[rows[index]]} cells, but most rows have {width}; {fix}")
    kept = filled[:width, rows].sum(axis=1) > 0
    if has_header is False:
        columns = [convert(column[rows], lambda cell: cell or None) for column in columns[: last + 1]]
        numbered = [f"x{index}" for index in range(len(columns))]
        return Sheet(list(expected) if len(expected) == len(columns) else numbered, list(columns), False)
    columns = [column for column, keep in zip(columns, kept, strict=False) if keep]
    names, rows = _row(columns, rows[0]), rows[1:]
    repeats = np.all([c[rows].recode({name: 1}, bool) for name, c in zip(names, columns, strict=True)], axis=0)
    columns = [convert(column[rows[~repeats]], lambda cell: cell or None) for column in columns]
    if not len(columns[0]):
        raise ValueError("the file has no rows of data")
    if has_header is None and (not expected or not {*map(fold, expected)} <= {*map(fold, names)}):
        _check_header(names, columns)
    if repeats.any():
        warnings.warn("skipped the rows that repeat the header", stacklevel=1)
    if not names[0] and all(names[1:]) and len(columns[0].used()) == len(columns[0]):
        warnings.warn("ignored the first column, which has no name and looks like a row index", stacklevel=1)
        names, columns = names[1:], columns[1:]
    if not all(names):
        raise ValueError(
            f"column {names.index('') + 1} has no name in the header {_quote(names)}; name it, "
            "or pass --skip if that row is a title"
        )
    return Sheet(names, list(columns), False)
