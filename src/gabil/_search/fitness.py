"""A user's fitness over confusion counts, as the searches need it."""

from collections.abc import Callable, Sequence

import numpy as np

from gabil._input.values import Value
from gabil._native.data.population import Population
from gabil._native.match.scoring import confusion
from gabil._packing.examples import Examples


class Fitness:
    def __init__(self, function: Callable, examples: Examples, classes: Sequence[Value]) -> None:
        self.function, self.table, self.unit = function, examples.table, examples.unit
        self.places, self.n_classes = np.array([classes.index(label) for label in examples.classes]), len(classes)

    def __call__(self, population: Population) -> list[float]:
        return self._of(confusion(self.table, population) / self.unit).tolist()

    def _of(self, counts: np.ndarray) -> np.ndarray:
        wide = np.zeros((len(counts), self.n_classes, self.n_classes))
        wide[:, self.places[:, None], self.places] = counts
        values = np.asarray(self.function(wide), np.float64)
        if values.shape != (len(counts),):
            raise ValueError(f"fitness must return one number for each of {len(counts)} matrices, not {values.shape}")
        if not (abs(values) < 1e150).all():
            raise ValueError("fitness returned NaN or infinity; guard its divisions against zero counts")
        return values

    def error_prices(self, population: Population) -> np.ndarray:
        """What one error in each class costs near the best member, relative to the mean over the rows.

        The guided operators count errors, so these are the class weights under which they serve the fitness.
        """
        counts = confusion(self.table, population.take([0]))[0] / self.unit
        totals, classes = counts.sum(axis=1), np.arange(len(counts))
        # A little of every cell keeps ratios such as precision defined, and the slopes finite.
        counts = 0.98 * counts + 0.02 * totals[:, None] / len(counts)
        prices = np.zeros(len(counts))
        for label in np.flatnonzero(totals):
            errors, worse = np.where(classes == label, 0, counts[label]), counts.copy()
            step = 0.01 * totals[label] / len(counts)
            worse[label] += step * (errors / errors.sum() - (classes == label))
            prices[label] = -np.diff(self._of(np.stack([counts, worse])))[0] / step
        mean = np.average(prices.clip(0), weights=totals)
        return (prices / mean).clip(0.01, 100) if mean > 0 else np.ones(len(counts))
