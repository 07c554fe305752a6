"""Draws the rows of a large table on which rules are sought."""
from libc.stdint cimport uint16_t

from gabil._native.data.table cimport Table

import numpy as np


def thin(rows, n):
    """One row from each of `n` even stretches. Its place moves by an irrational step, which no period can follow."""
    bounds = np.arange(n + 1) * len(rows) // n
    return rows[bounds[:n] + (np.arange(n) * (5**0.5 - 1) / 2 % 1 * np.diff(bounds)).astype(np.intp)]


def sample_table(Table table not None, Py_ssize_t n_rows):
    """A table of at most about `n_rows` rows, and the share of each class's rows that it holds.

    Rare classes keep all their rows, and the others are thinned evenly to one size. Thinning a class only
    shifts its base points, so the rules and their points stay what they would be on the whole table.
    """
    if table.n_rows <= n_rows:
        return table, np.ones(table.n_classes)
    labels = table.get_labels()
    sizes = np.bincount(labels, minlength=table.n_classes)
    ascending = np.sort(sizes)
    room = (n_rows - (np.cumsum(ascending) - ascending)) // np.arange(len(sizes), 0, -1)
    kept = np.minimum(sizes, max(room.max(), 64))
    by_class = np.split(np.argsort(labels, kind="stable"), np.cumsum(sizes)[:len(sizes) - 1])
    rows = np.sort(np.concatenate([thin(own, n) for own, n in zip(by_class, kept) if n]))
    cdef const uint16_t[:, ::1] codes = <uint16_t[:table.n_rows, :table.layout.n_features]>table.codes
    sample = Table(table.layout, table.n_classes, len(rows))
    sample.append(np.ascontiguousarray(np.asarray(codes)[rows].T), labels[rows])
    if table.weights != NULL:
        sample.set_weights(table.get_weights()[rows])
    return sample, np.maximum(kept, 1) / np.maximum(sizes, 1)
