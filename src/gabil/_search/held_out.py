"""AGABIL's first pass: hypotheses of several consistencies, judged on rows that they have not seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gabil._native.match.scoring import scores
from gabil._search.folds import Fold
from gabil._search.goals import Floor, Niche, Parsimony

# From the smallest models to the consistent one. Parsimony 1 is plain description length, GABIL's own choice.
LADDER: tuple[Niche, ...] = (*map(Parsimony, (16.0, 4.0, 2.0, 1.0, 0.7, 0.5, 0.3)), Floor(1.0))
PLAIN = LADDER.index(Parsimony(1.0))


class Entry(NamedTuple):
    """One rung under one concept. Sizes and consistency are means over the folds."""

    concept: str
    rung: int
    n_rules: float
    n_conditions: float
    consistency: float
    held_out_accuracy: float


def untested(concept: str, classic: bool) -> Entry:
    """What to aim at with no time for a first pass: what GABIL does by default."""
    return Entry(concept, 3 if classic else PLAIN, 0.0, 0.0, 1.0, np.nan)


def compare(folds: Sequence[Fold], concepts: Sequence[str], classic: bool) -> list[Entry]:
    entries = []
    held_out = sum(fold.examples.parts[1].table.total / fold.examples.parts[1].unit for fold in folds)
    for concept in concepts:
        populations = [fold.rungs(concept) for fold in folds]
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
                entries.append(Entry(concept, rung, rules / n, conditions / n, consistency / n, accuracy))
    return entries


def choose_band(entries: Sequence[Entry]) -> int:
    """As published, the best held-out accuracy. Ties go to the higher consistency, then to the earlier entry."""

    def merit(index: int) -> tuple[float, float]:
        accuracy = entries[index].held_out_accuracy
        return 0 if np.isnan(accuracy) else round(accuracy, 12), entries[index].consistency

    return max(range(len(entries)), key=merit)
