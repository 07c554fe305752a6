"""DEAP's NSGA-II trades accuracy against size, and gabil's kernels score and vary the hypotheses."""

from types import SimpleNamespace

import numpy as np
from deap import base, tools

from gabil import datasets
from gabil.core import Table

SIZE, N_GENERATIONS = 100, 150


class Objectives(base.Fitness):
    weights = (1.0, -1.0)  # accuracy, conditions


def judge(table, population):
    accuracies = table.confusion(population).trace(axis1=1, axis2=2) / len(table)
    objectives = zip(accuracies.tolist(), population.sizes()[:, 1].tolist(), strict=True)
    return [SimpleNamespace(index=index, fitness=Objectives(pair)) for index, pair in enumerate(objectives)]


random = np.random.default_rng(0)
table = Table(*datasets.multiplexer(2, 500, random_state=0))
population = table.random_population(SIZE, label=True, default=False, random_state=random)
for _ in range(N_GENERATIONS):
    parents = population[random.integers(len(population), size=SIZE)]
    population += parents.cross(0.6, max_rules=8, random_state=random).mutate(0.03, random_state=random)
    # Copies would crowd out everything else, so only one hypothesis with each set of covered rows stays.
    smallest_first = population[np.argsort(population.sizes()[:, 1], kind="stable")]
    population = smallest_first[np.unique(table.covers(smallest_first), axis=0, return_index=True)[1]]
    population = population[[survivor.index for survivor in tools.selNSGA2(judge(table, population), SIZE)]]

front = tools.sortNondominated(judge(table, population), SIZE, first_front_only=True)[0]
best = {member.fitness.values: member.index for member in front}
for accuracy, n_conditions in sorted(best):
    print(f"{accuracy:.1%} with {n_conditions:.0f} conditions")
print(population[best[max(best)]])
