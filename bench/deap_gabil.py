"""The classic search in DEAP and NumPy, with the same operators and settings.

An individual is a flat array of genes. Only changed individuals are scored again, each in one matrix product.
The stock form uses DEAP's own copying, selection and mutation. The tuned form replaces all three with NumPy.
"""

import random

import numpy as np
from deap import algorithms, base, tools

N_GENES, MOST_RULES = 16, 16


class Fitness(base.Fitness):
    weights = (1.0,)


class Individual:
    def __init__(self, genes):
        self.genes, self.fitness = genes, Fitness()

    def clone(self):
        twin = Individual(self.genes)
        twin.fitness.wvalues = self.fitness.wvalues
        return twin


def cross(a, b):
    i, j = sorted(random.randrange(len(a.genes)) for _ in range(2))
    k, m = sorted(random.randrange(len(b.genes) // N_GENES) for _ in range(2))
    k, m = k * N_GENES + i % N_GENES, m * N_GENES + j % N_GENES
    if k <= m:
        one = np.concatenate([a.genes[:i], b.genes[k:m], a.genes[j:]])
        other = np.concatenate([b.genes[:k], a.genes[i:j], b.genes[m:]])
        if 0 < min(len(one), len(other)) <= max(len(one), len(other)) <= MOST_RULES * N_GENES:
            a.genes, b.genes = one, other
    return a, b


def select_tuned(population, generator):
    """Stochastic universal sampling on the lead over the worst. DEAP's own is quadratic in the population."""
    leads, size = np.array([individual.fitness.wvalues[0] for individual in population]), len(population)
    edges = np.cumsum(leads - leads.min() + 1e-9)
    chosen = edges.searchsorted((generator.random() + generator.permutation(size)) * edges[-1] / size)
    return [population[index] for index in chosen]


def select_stock(population, generator):
    worst = min(individual.fitness.values[0] for individual in population)
    for individual in population:
        individual.lead = Fitness((individual.fitness.values[0] - worst + 1e-9,))
    chosen = tools.selStochasticUniversalSampling(population, len(population), fit_attr="lead")
    generator.shuffle(chosen)
    return chosen


def mutate_tuned(genes, generator):
    flips = generator.random(len(genes)) < 0.003
    return genes ^ flips if flips.any() else None


def mutate_stock(genes, generator):
    before = genes.tolist()
    (after,) = tools.mutFlipBit(before.copy(), 0.003)
    return np.array(after) if after != before else None


def evolve(one_hot, y, n_generations, tuned, size=100):
    generator, toolbox = np.random.default_rng(0), base.Toolbox()
    random.seed(0)
    select, mutate = (select_tuned, mutate_tuned) if tuned else (select_stock, mutate_stock)
    if tuned:
        toolbox.register("clone", Individual.clone)
    toolbox.register("mate", cross)
    population = [Individual(generator.random(N_GENES * random.randint(1, 4)) < 0.5) for _ in range(size)]
    for generation in range(n_generations + 1):
        for individual in population:
            if not individual.fitness.valid:
                misses = (~individual.genes).reshape(-1, N_GENES).astype(np.float32) @ one_hot
                individual.fitness.values = (np.count_nonzero((misses.min(axis=0) == 0) == y) / len(y),)
        elite = max(population, key=lambda individual: individual.fitness.wvalues)
        if generation == n_generations:
            return elite
        population = algorithms.varAnd(select(population, generator), toolbox, 0.6, 0)
        for individual in population:
            if (mutated := mutate(individual.genes, generator)) is not None:
                individual.genes = mutated
                del individual.fitness.values
        population[0] = elite
