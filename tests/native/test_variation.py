import numpy as np
import pytest

from gabil._native.capi.operators import cross_population, mutate_population
from gabil._native.classic.variation import cross_at
from gabil._native.data.layout import Layout
from gabil._native.data.population import Population


def pack(sizes, *strings):
    population = Population(Layout(sizes, [0] * len(sizes)), 2, len(strings))
    for index, string in enumerate(strings):
        genes = np.array([bit == "1" for bit in string]).reshape(-1, sum(sizes))
        population.set(index, genes, [1] * len(genes), 0)
    return population


def unpack(population):
    return ["".join("01"[bit] for bit in population.get(i)[0].ravel().tolist()) for i in range(len(population))]


def test_the_textbook_crossover():
    parents = pack([2, 2, 1], "1001111100", "0111010010")
    assert unpack(cross_at(parents, (1, 8), (1, 3))) == ["11100", "000111111010010"]


@pytest.mark.parametrize("sizes", [[2, 3], [64], [60, 5], [100, 3, 90]])
def test_crossover_swaps_the_middles(sizes):
    random, width = np.random.default_rng(0), sum(sizes)
    for _ in range(200):
        a, b = ("".join(random.choice(["0", "1"], width * n)) for n in (3, 4))
        i, j = sorted(random.integers(len(a), size=2).tolist())
        k, m = (cut % width + width * int(random.integers(4)) for cut in (i, j))
        if k <= m:
            children = cross_at(pack(sizes, a, b), (i, j), (k, m))
            assert unpack(children) == [a[:i] + b[k:m] + a[j:], b[:k] + a[i:j] + b[m:]]


def test_random_crossover_conserves_each_gene_and_varies_the_length():
    random, lengths = np.random.default_rng(0), set()
    for seed in range(200):
        parents = ["".join(random.choice(["0", "1"], 70 * n)) for n in (1 + seed % 3, 3)]
        population = pack([30, 40], *parents)
        cross_population(population, 1.0, 4, seed)
        children = unpack(population)
        lengths.add(len(children[0]) // 70)
        for offset in range(70):
            assert "".join(children)[offset::70].count("1") == "".join(parents)[offset::70].count("1")
    assert lengths == {1, 2, 3, 4}


@pytest.mark.parametrize("rate", [0, 0.01, 0.5, 1])
def test_mutation_flips_each_bit_at_its_rate(rate):
    population = pack([30, 40], *["0" * 140] * 2000)
    mutate_population(population, rate, 0)
    shares = np.array([[bit == "1" for bit in string] for string in unpack(population)]).mean(axis=0)
    error = (rate * (1 - rate) / 2000) ** 0.5
    assert abs(shares - rate).max() <= 5 * error
    assert abs(shares.mean() - rate) <= 5 * error / 140**0.5


@pytest.mark.parametrize("lengths", [[0, 1, 17, 0] * 150, [4095, 1, 1], [4096, 2], [3, 9000, 5], [40] * 300])
def test_mutation_reaches_every_gene_of_any_population_once(lengths):
    population = pack([2, 1], *["010" * length for length in lengths])
    mutate_population(population, 1, 0)
    assert unpack(population) == ["101" * length for length in lengths]
