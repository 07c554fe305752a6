"""What the rows that fixed rules decide add to a list's totals. The search sees only the other rows."""

import numpy as np

from gabil._search.constraints import positive_label
from gabil._search.goals import FixedCounts
from gabil._search.options import Options
from gabil._search.training import Training


def decided_confusion(state: Training) -> np.ndarray:
    """[true class, predicted class], over all of the state's classes, in rows times their class weights."""
    confusion = np.zeros((len(state.classes), len(state.classes)))
    if state.fixed is None:
        return confusion
    for counts, (_, label) in zip(state.fixed_counts(), state.fixed, strict=True):
        confusion[:, state.classes.index(label)] += counts
    examples, weights = state.examples, state.class_weights(state.class_weight)
    if isinstance(weights, dict):
        # The packed rows' class weights are scaled to a mean of 1 a row.
        by_class = np.array([weights.get(label) or 1.0 for label in state.classes])
        packed = by_class[[state.classes.index(label) for label in examples.classes]].take(examples.table.get_labels())
        confusion *= by_class[:, None] / np.average(packed, weights=examples.parts[0].repeats())
    return confusion


def detections(state: Training, options: Options) -> FixedCounts:
    positive = positive_label(state.classes, options)
    if state.fixed is None or positive not in state.classes:
        return FixedCounts()
    confusion, code = decided_confusion(state), state.classes.index(positive)
    hits = float(confusion[code, code])
    return FixedCounts(hits, float(confusion[:, code].sum()) - hits, float(confusion[code].sum()))


def remaining_consistency(state: Training, consistency: float) -> float:
    """The share of the other rows that must be right, for this share of all rows to be. It may be above 1."""
    if state.fixed is None:
        return consistency
    confusion, n_packed = decided_confusion(state), state.examples.table.total / state.examples.unit
    return max(0.0, float(consistency * (n_packed + confusion.sum()) - confusion.trace()) / n_packed)
