"""A user's fitness over confusion counts, as the searches need it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from gabil._input.values import Value
from gabil._native.data.population import Population
from gabil._native.match.scoring import confusion
from gabil._packing.examples import Examples, whole_weights
from gabil._search.goals import GuidedGoal, Parsimony
from gabil._search.planning import Request
from gabil._search.plans import GuidedPlan
from gabil._search.runner import Runner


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


def scout(request: Request, fitness: Fitness, runner: Runner, random: Random) -> GuidedPlan:
    """The request's plan. If it is new, each niche starts from rules learnt under the fitness's class weights."""
    plan, examples, table = request.plan(), request.examples, request.examples.table
    assert isinstance(plan, GuidedPlan)
    if plan.task.n_seeded:
        return plan
    plain = Request(
        examples, request.options, GuidedGoal(request.goal.concept, Parsimony(1).niches(), effort=0.5)
    ).plan()
    assert isinstance(plain, GuidedPlan)
    weights, prices, population = table.get_weights(), np.ones(len(examples.classes)), plan.task.population.copy()
    repeats = np.ones(table.n_rows, np.int64) if weights is None else weights
    for niche in range(len(population)):
        tilted, unit = whole_weights(repeats / examples.unit * prices[table.get_labels()])
        try:
            table.set_weights(tilted)
            (outcome,) = runner.run([replace(plain, settings=plain.settings._replace(unit=unit))], random)
        finally:
            table.set_weights(repeats)
        population.put(niche, outcome.population.take([0]))
        implied = fitness.error_prices(outcome.population)
        prices = np.sqrt(prices * implied) if niche else implied
    return replace(plan, task=plan.task._replace(population=population, n_seeded=len(population)))
