"""The rows that each rule decides, by class, and the probabilities that follow from them."""

import numpy as np
from scipy.special import xlogy


def count_rows(
    deciding: np.ndarray, labels: np.ndarray, weights: np.ndarray | None, shape: tuple[int, int]
) -> np.ndarray:
    cells = deciding * shape[1] + labels
    return np.bincount(cells, weights, shape[0] * shape[1]).astype(np.float64).reshape(shape)


def probabilities(
    labels: np.ndarray, n_classes: int, counts: np.ndarray | None, class_weights: np.ndarray | None
) -> np.ndarray:
    rules = np.arange(len(labels))
    if counts is None:
        return (labels[:, None] == np.arange(n_classes)).astype(np.float64)
    # A class without rows gets no share, so that rows of weight zero change nothing.
    seen = counts.sum(axis=0) > 0
    seen[labels] = True
    shares = (counts if class_weights is None else counts * class_weights) + seen
    for rule in np.flatnonzero((shares * (1 + 1e-9) >= shares[rules, labels][:, None]).sum(axis=1) > 1):
        row, label = shares[rule], labels[rule]
        # The label pools with each class that is ahead of the pool, and then takes a hair more.
        pool = [label]
        for rival in np.argsort(-row, kind="stable"):
            if rival != label and row[rival] > row[pool].mean():
                pool.append(rival)
        row[pool] = row[pool].mean()
        row[label] *= 1 + 1e-6
    return shares / shares.sum(axis=1, keepdims=True)


def _entropy(counts: np.ndarray) -> np.ndarray:
    """Per row of `counts[line, class]`, the entropy of its classes times its number of rows."""
    rows = counts.sum(axis=1)
    return xlogy(rows, rows) - xlogy(counts, counts).sum(axis=1)


def information_gains(counts: np.ndarray) -> np.ndarray:
    """Per rule of a list, the entropy that it removes by splitting the rows that reach it, as in a decision tree."""
    reaching = _entropy(counts[::-1].cumsum(axis=0)[::-1])
    return np.maximum(reaching[:-1] - _entropy(counts[:-1]) - reaching[1:], 0)
