"""AGABIL's first pass: hypotheses of several consistencies, judged on rows that they have not seen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gabil._input.batch import Batch
from gabil._input.values import Value
from gabil._native.data.population import Population
from gabil._native.match.scoring import disagreement, scores
from gabil._packing.examples import Examples
from gabil._search.options import Options
from gabil._search.searcher import Searcher

# From the smallest models to the consistent one. 1 is plain description length, GABIL's own choice.
PARSIMONIES = (16.0, 4.0, 2.0, 1.0, 0.7, 0.5, 0.3, 0.0)
PLAIN = PARSIMONIES.index(1)
CLEAN, MARGIN = 0.98, 2.5


def assign_folds(start: int, n_rows: int, n_folds: int, salt: int) -> np.ndarray:
    """Deals each block of `n_folds` consecutive rows to the folds, from a random fold on.

    The fold depends on a row's place alone, so batches and streams agree, and sorted tables come out
    stratified. The first row is never held out, so that every first pass has something to learn from.
    """
    rows = np.arange(start, start + n_rows, dtype=np.uint64)
    mixed = (rows // np.uint64(n_folds) + np.uint64(salt)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9) >> np.uint64(40)
    return np.where(rows > 0, ((rows + mixed) % np.uint64(n_folds)).astype(np.int64), -1)


class Fold:
    def __init__(self, examples: Examples) -> None:
        self.examples = examples  # the training part, and then the held-out one
        self.searchers: dict[str, Searcher] = {}  # by concept

    def add(self, batch: Batch, held_out: np.ndarray, classes: list[Value], options: Options, spread: Callable) -> None:
        if len(batch) == 1:
            batches = [batch[:0], batch] if held_out[0] else [batch, batch[:0]]
        else:
            batches = [batch[np.flatnonzero(~held_out)], batch[np.flatnonzero(held_out)]]
        self.examples.add(batches, classes, float(options.classic), spread)
        self.examples.weigh(options.class_weight)

    def rungs(self, concept: str) -> Population:
        """The four bands of a classic search, or the whole ladder of a guided one."""
        outcome = self.searchers[concept].outcome
        assert outcome is not None
        if outcome.bands is None:
            return outcome.population
        rungs = outcome.bands.take([0, 1, 2, 2])
        rungs.put(3, outcome.population.take([0]))
        return rungs


class Entry(NamedTuple):
    """One rung under one concept. Sizes and consistency are means over the folds."""

    concept: str
    rung: int
    n_rules: float
    n_conditions: float
    consistency: float
    held_out_accuracy: float


@dataclass
class Comparison:
    entries: list[Entry]
    # Per concept and fold.
    populations: dict[str, list[Population]]


def compare(folds: Sequence[Fold], concepts: Sequence[str], classic: bool) -> Comparison:
    comparison = Comparison([], {concept: [fold.rungs(concept) for fold in folds] for concept in concepts})
    held_out = sum(fold.examples.parts[1].table.total / fold.examples.parts[1].unit for fold in folds)
    for concept, populations in comparison.populations.items():
        figures: list[list[tuple[float, ...]]] = [[] for _ in range(len(populations[0]))]
        for fold, population in zip(folds, populations, strict=True):
            train, test = fold.examples.parts
            rows = zip(population.sizes(), scores(train.table, population), scores(test.table, population), strict=True)
            for rung, ((n_rules, n_conditions), fitted, right) in enumerate(rows):
                if not classic or rung == 3 or (n_rules and fitted * 10 // train.table.total == 7 + rung):
                    figures[rung].append((n_rules, n_conditions, fitted / train.table.total, right / test.unit))
        for rung, per_fold in enumerate(figures):
            # A band that some fold has not filled cannot be compared on the same rows.
            if len(per_fold) == len(folds):
                rules, conditions, consistency, right = np.sum(per_fold, axis=0).tolist()
                accuracy = right / held_out if held_out else np.nan
                n = len(folds)
                comparison.entries.append(Entry(concept, rung, rules / n, conditions / n, consistency / n, accuracy))
    return comparison


def _best(entries: Sequence[Entry], indices: Sequence[int]) -> int:
    """Ties go to the higher consistency, and then to the earlier entry."""

    def merit(index: int) -> tuple[float, float]:
        accuracy = entries[index].held_out_accuracy
        return round(accuracy, 12) if accuracy == accuracy else 0, entries[index].consistency

    return max(indices, key=merit)


def choose(comparison: Comparison, folds: Sequence[Fold], classic: bool) -> int:
    """The entry that predicts the held-out rows best.

    A guided first pass has many entries, and on noisy data one of them leads by luck. So unless the entry with
    the shortest description is `CLEAN`, another must lead it by `MARGIN` standard errors of the sign test.
    """
    entries = comparison.entries
    if classic or entries[PLAIN].consistency >= CLEAN:
        return _best(entries, range(len(entries)))
    leads = np.zeros((len(entries), 2))
    for number, fold in enumerate(folds):
        test = fold.examples.parts[1]
        ladders = [populations[number] for populations in comparison.populations.values()]
        plain = ladders[0].take([PLAIN])
        leads += np.concatenate([disagreement(test.table, ladder, plain) for ladder in ladders]) / test.unit
    wins, losses = leads.T
    clear = (wins - losses >= MARGIN * np.sqrt(wins + losses)) & (wins > 0)
    clear[PLAIN] = True
    return _best(entries, np.flatnonzero(clear).tolist())
