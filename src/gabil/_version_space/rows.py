"""Rows of encoded cells, which are held as a list of columns."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

# Per feature, an array of codes, or of keys if the feature is ordered.
Columns: TypeAlias = Sequence[np.ndarray]

YES, NO, UNDECIDED = 1, 0, -1


def take_rows(columns: Columns, rows: np.ndarray | slice) -> list[np.ndarray]:
    """Some rows of each column."""
    return [column[rows] for column in columns]


def cached_slices(n_rows: int) -> list[slice]:
    """Stretches of rows so short that a second pass over a column of keys finds it in the cache."""
    return [slice(start, start + 2**16) for start in range(0, n_rows, 2**16)]


def distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of a matrix, and each row's place among them."""
    width = rows.shape[1] * rows.itemsize
    keys = np.ascontiguousarray(rows).view(f"u{width}" if width in (2, 4, 8) else f"V{width}").ravel()
    distinct, places = np.unique(keys, return_inverse=True)
    return distinct.view(rows.dtype).reshape(-1, rows.shape[1]), places


def group_rows(ours: Columns, theirs: Columns) -> tuple[np.ndarray, np.ndarray, int]:
    """A number for each row of two tables, which equal rows share, and how many numbers there are."""
    matrix = np.stack([np.concatenate(pair) for pair in zip(ours, theirs, strict=True)], axis=1)
    # Rows are compared by their bytes. Adding zero turns -0.0 into 0.0.
    distinct, groups = distinct_rows(matrix + 0)
    return groups[: len(ours[0])], groups[len(ours[0]) :], len(distinct)


def ranks_in_groups(groups: np.ndarray) -> np.ndarray:
    """For each entry, how many equal ones come before it."""
    order = groups.argsort(kind="stable")
    ranks = np.empty(len(groups), np.intp)
    ranks[order] = np.arange(len(groups)) - groups[order].searchsorted(groups[order])
    return ranks


def find_rows(columns: Columns, wanted: Columns) -> np.ndarray:
    """For each wanted row, the number of an equal row of `columns`, or -1. No row is found twice.

    Rows that repeat the table's end or start are found there, and any others as late in it as possible.
    """
    n_rows, n_wanted = len(columns[0]), len(wanted[0])
    for start in (max(n_rows - n_wanted, 0), 0):
        if all(map(np.array_equal, take_rows(columns, slice(start, start + n_wanted)), wanted)):
            return np.arange(start, start + n_wanted)
    candidates = np.flatnonzero(np.isin(columns[0], wanted[0]))
    for column, cells in zip(columns[1:], wanted[1:], strict=True):
        candidates = candidates[np.isin(column[candidates], cells)]
    candidates = candidates[::-1]
    held, sought, n_groups = group_rows(take_rows(columns, candidates), wanted)
    sizes, ranks = np.bincount(held, minlength=n_groups), ranks_in_groups(sought)
    is_found = ranks < sizes[sought]
    found = np.full(n_wanted, -1)
    by_group, group_starts = candidates[held.argsort(kind="stable")], np.cumsum(sizes) - sizes
    found[is_found] = by_group[(group_starts[sought] + ranks)[is_found]]
    return found
