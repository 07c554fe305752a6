"""The rows that each rule decides, by class, and the probabilities that follow from them."""

import numpy as np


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
