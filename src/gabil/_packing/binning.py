"""Chooses the bins of numeric features from training rows."""

from collections.abc import Iterable

import numpy as np

from gabil._native.data.cuts import choose_cuts, cut_between

# Some cuts part the classes best, and the rest fill up by quantiles.
N_BINS = 40
N_BINS_BY_CLASS = 10
MAX_BINS = 4_096
# Cuts are chosen on an even sample of at most this many rows.
SAMPLE_ROWS = 65_536


def even_sample(n_rows: int, size: int) -> np.ndarray:
    """Ascending row numbers. The step is irrational, so that no period in the rows can hide a value."""
    return np.sort((np.arange(size) * (5**0.5 - 1) / 2 % 1 * n_rows).astype(np.intp))


def find_cuts(numbers: np.ndarray, labels: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    rows: slice | np.ndarray = slice(None)
    if len(numbers) > SAMPLE_ROWS:
        rows = even_sample(len(numbers), SAMPLE_ROWS)
    sample = numbers[rows].astype(np.float64)
    order = sample.argsort()[: len(sample) - np.count_nonzero(np.isnan(sample))]
    # Whole weights add up exactly, so the order in which the CPU's sort leaves ties does not matter.
    counts = np.ones(len(order)) if weights is None else np.ceil(weights[rows][order] / weights.max() * 1024)
    return choose_cuts(sample[order], labels[rows][order], counts, N_BINS_BY_CLASS, N_BINS)


def separating_cuts(numbers: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> list[float]:
    """Cuts that part the rows which share a group and differ in their number and their label."""
    order = np.lexsort((labels, numbers, groups))
    numbers, labels, groups = numbers[order], labels[order], groups[order]
    starts = np.flatnonzero(np.r_[True, (numbers[1:] != numbers[:-1]) | (groups[1:] != groups[:-1])])
    lowest, highest = labels[starts], np.maximum.reduceat(labels, starts)
    mixed = np.minimum(lowest[1:], lowest[:-1]) != np.maximum(highest[1:], highest[:-1])
    at = starts[1:][mixed]
    at = at[(groups[at] == groups[at - 1]) & (numbers[at] > numbers[at - 1])]
    if len(at) > MAX_BINS:
        at = at[np.linspace(0, len(at) - 1, MAX_BINS).astype(np.intp)]
    return [cut_between(low, high) for low, high in zip(numbers[at - 1].tolist(), numbers[at].tolist(), strict=True)]


def add_cuts(cuts: np.ndarray, more: Iterable[float]) -> np.ndarray:
    return np.union1d(cuts, list(more)[: max(0, MAX_BINS - 1 - len(cuts))])
