"""Chooses a rung of the guided search's ladder by how it does on each held-out row.

Of many candidates one always leads by luck. So each is compared row by row with parsimony 1, GABIL's own choice, and
its lead counts only beyond what luck could give.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gabil._native.data.population import Population
from gabil._native.match.scoring import deciding_rules
from gabil._packing.examples import Examples
from gabil._packing.part import Part
from gabil._search.folds import Fold
from gabil._search.held_out import PLAIN, class_shares

# The standard errors that are taken off a lead over parsimony 1.
CAUTION = 2.0
# The standard errors by which a candidate must beat the model without rules. Shuffled labels do not reach this.
SIGNAL = 4.0
# The weight of each neighbouring rung in a rung's score. Neighbours differ more by luck than by their level.
SMOOTHING = 0.25
# It keeps the loss finite for a class that the training part lacks.
LEAST_PROBABILITY = 1e-6


class Verdict(NamedTuple):
    chosen: int
    log_losses: list[float]  # by entry, over the held-out rows


class _RowScores(NamedTuple):
    """As [hypothesis, held-out row]. Higher is better."""

    right: np.ndarray
    log_likelihood: np.ndarray


def choose_rung(folds: Sequence[Fold], concepts: Sequence[str], by_likelihood: bool) -> Verdict:
    """Entries are numbered by concept and then by rung."""
    n_rungs = len(folds[0].rungs(concepts[0]))
    # As [concept, sum or variance, rung].
    over_plain, over_constant = np.zeros((2, len(concepts), 2, n_rungs))
    log_likelihoods, n_rows = np.zeros((len(concepts), n_rungs)), 0.0
    for fold in folds:
        train, test = fold.examples.parts
        if not test.table.n_rows:
            continue
        repeats = test.repeats()
        if repeats is None:
            repeats = np.ones(test.table.n_rows)
        prices = _prices(train, fold.examples.class_weights, by_likelihood)[test.table.get_labels()]
        constant = _row_scores(_constant(train), fold.examples)
        constant_scores = constant.log_likelihood if by_likelihood else constant.right
        for index, concept in enumerate(concepts):
            measured = _row_scores(fold.rungs(concept), fold.examples)
            scores = measured.log_likelihood if by_likelihood else measured.right
            smoothed = _smoothed(scores)
            if index == 0:
                plain = smoothed[PLAIN]
            over_plain[index] += _lead(prices * (smoothed - plain), repeats)
            over_constant[index] += _lead(prices * (scores - constant_scores), repeats)
            log_likelihoods[index] += (measured.log_likelihood * repeats).sum(axis=1)
        n_rows += repeats.sum()
    merits = over_plain[:, 0] - CAUTION * np.sqrt(over_plain[:, 1])
    has_signal = over_constant[:, 0] > SIGNAL * np.sqrt(over_constant[:, 1])
    # Rounding keeps the last digits of a sum from breaking a tie.
    merits = np.where(has_signal, merits, 0).round(6).ravel()
    losses = -log_likelihoods.ravel() / (n_rows or np.nan)
    return Verdict(int(merits.argmax()) if merits.max() > 0 else PLAIN, losses.tolist())


def _prices(train: Part, class_weights: np.ndarray | None, by_likelihood: bool) -> np.ndarray:
    """What a row of each class counts for. Class weights price errors, and leave a likelihood alone."""
    return (
        np.ones(train.table.n_classes)
        if class_weights is None or by_likelihood
        else class_weights / class_weights.max()
    )


def _constant(train: Part) -> Population:
    table = train.table
    population = Population(table.layout, table.n_classes, 1)
    majority = int(np.bincount(table.get_labels(), table.get_weights()).argmax())
    population.set(0, np.ones((0, table.layout.n_genes), bool), [], majority)
    return population


def _row_scores(population: Population, examples: Examples) -> _RowScores:
    test = examples.parts[1]
    labels = test.table.get_labels()
    scores = _RowScores(*np.empty((2, len(population), len(labels))))
    for index in range(len(population)):
        _, rule_labels, default = population.get(index)
        logs = np.log(class_shares(examples, population, index, None).clip(LEAST_PROBABILITY))
        deciding = deciding_rules(test.table, population, index)
        scores.right[index] = np.array([*rule_labels, default])[deciding] == labels
        scores.log_likelihood[index] = logs[deciding, labels]
    return scores


def _smoothed(scores: np.ndarray) -> np.ndarray:
    padded = np.pad(scores, ((1, 1), (0, 0)), "edge")
    return (1 - 2 * SMOOTHING) * scores + SMOOTHING * (padded[:-2] + padded[2:])


def _lead(differences: np.ndarray, repeats: np.ndarray) -> np.ndarray:
    """For each hypothesis the sum over the rows, and its variance if the true lead is none."""
    return np.stack([(differences * repeats).sum(axis=1), (differences**2 * repeats).sum(axis=1)])
