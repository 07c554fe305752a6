import pickle

import numpy as np
import oracle
import pytest
from samples import mixed_table

from gabil import GABIL
from gabil._native.data import encoding
from gabil._native.data.layout import Layout
from gabil._native.data.population import Population
from gabil._native.data.table import Table, kernel_names
from gabil._native.match import scoring

# Nominal features up to one that is too large for bitmaps, and ordered ones with and without a missing value.
SIZES, BINS = [2, 3, 1, 70, 6, 5, 3000, 9], [0, 0, 0, 0, 6, 4, 0, 0]


def random_genes(random):
    genes = []
    for size, n_bins in zip(SIZES, BINS, strict=True):
        allowed = random.random(size) < random.choice([0.3, 0.6, 0.9])
        if n_bins:
            low, high = np.sort(random.integers(n_bins + 1, size=2))
            allowed[:n_bins] = [low <= index < high for index in range(n_bins)]
        genes += (allowed | (random.random() < 0.7)).tolist()
    return genes


def random_problem(n_rows, n_classes):
    random, layout = np.random.default_rng([n_rows, n_classes]), Layout(SIZES, BINS)
    codes = np.array([random.integers(size, size=n_rows) for size in SIZES], np.uint16)
    labels, table = random.integers(n_classes, size=n_rows).astype(np.int32), Table(layout, n_classes)
    for rows in np.split(np.arange(n_rows), np.sort(random.integers(n_rows + 1, size=2))):
        if len(rows):
            table.append(list(np.ascontiguousarray(codes[:, rows])), labels[rows])
    population, members = Population(layout, n_classes, 6), []
    for index in range(6):
        rules = [random_genes(random) for _ in range(index)]
        answers = random.integers(n_classes, size=index + 1).tolist()
        population.set(index, np.reshape(rules, (index, sum(SIZES))), answers[:-1], answers[-1])
        members.append((answers, [oracle.deciding(rules, SIZES, row) for row in codes.T.tolist()]))
    return random, table, labels, population, members


@pytest.mark.parametrize("n_rows", [0, 1, 63, 64, 65, 511, 512, 513, 1025, 2047, 2049, 4095, 4097, 8705])
@pytest.mark.parametrize(("n_classes", "weighted"), [(2, False), (3, True)])
def test_every_kernel_agrees_with_the_oracle(kernel, n_rows, n_classes, weighted):
    random, table, labels, population, members = random_problem(n_rows, n_classes)
    weights, mask = np.ones(n_rows, np.int64), random.random(n_rows) < 0.5
    if weighted and n_rows:
        weights = random.integers(1, 1000, n_rows)
        table.set_weights(weights)
    whole, masked = np.zeros((2, 6, n_classes, n_classes), np.int64)
    for index, (answers, deciding) in enumerate(members):
        for row, rule in enumerate(deciding):
            whole[index, labels[row], answers[rule]] += weights[row]
            masked[index, labels[row], answers[rule]] += weights[row] * mask[row]
        assert scoring.deciding_rules(table, population, index).tolist() == deciding
    assert (scoring.confusion(table, population) == whole).all()
    assert (scoring.confusion(table, population, mask.view(np.uint8)) == masked).all()
    assert scoring.scores(table, population) == whole.trace(axis1=1, axis2=2).tolist()
    covered = np.array([[rule < index for rule in deciding] for index, (_, deciding) in enumerate(members)], bool)
    assert (scoring.covers(table, population) == np.packbits(covered, axis=1, bitorder="little")).all()
    assert (scoring.confusion(*pickle.loads(pickle.dumps((table, population)))) == whole).all()


@pytest.mark.parametrize("sizes", [[1], [2, 3, 4, 1, 7], [64], [4] * 16, [31, 2, 31]])
def test_nominal_rules_of_one_word_agree_with_the_oracle(kernel, sizes):
    random, layout = np.random.default_rng(sizes), Layout(sizes, [0] * len(sizes))
    codes = np.array([random.integers(size, size=200) for size in sizes], np.uint16)
    labels, table = random.integers(2, size=200).astype(np.int32), Table(layout, 2)
    table.append(list(codes), labels)
    population = Population(layout, 2, 1)
    for _ in range(30):
        # A feature allows none of its values, one, some or all.
        chances = [0.02, 0.1, 0.18, 0.7]
        allowed = [[random.choice([0, 1, random.integers(n), n], p=chances) for n in sizes] for _ in range(2)]
        rules = [np.hstack([random.permutation(n) < k for n, k in zip(sizes, ks, strict=True)]) for ks in allowed]
        population.set(0, np.array(rules), [1, 1], 0)
        deciding = [oracle.deciding(rules, sizes, row) for row in codes.T.tolist()]
        assert scoring.deciding_rules(table, population, 0).tolist() == deciding
        assert scoring.scores(table, population) == [(np.less(deciding, 2) == labels).sum()]


@pytest.mark.parametrize("n_rows", [70, 700, 5000])
def test_one_seed_gives_the_same_rules_on_every_kernel(learner, n_rows, monkeypatch):
    X, y = mixed_table(0, n_rows, n_classes=3)
    models = set()
    for name in kernel_names():
        monkeypatch.setenv("GABIL_KERNEL", name)
        models.add(learner(max_generations=15).fit(X, y, 1 + np.arange(n_rows) % 3).rules_.to_json())
    assert len(models) == 1


def test_an_unknown_kernel_is_refused(monkeypatch, colours):
    monkeypatch.setenv("GABIL_KERNEL", "abacus")
    with pytest.raises(ValueError, match="runs only portable"):
        GABIL().fit(*colours)


def test_factorizing_restores_every_cell():
    random = np.random.default_rng(0)
    objects = np.array([f"v{n}" if n % 3 else int(n) for n in random.integers(3000, size=20_000)], object)
    codes, values = encoding.factorize_objects(objects)
    assert [values[code] for code in codes] == objects.tolist()
    assert len(values) == len(set(objects))
    words = random.integers(-(2**62), 2**62, 100)[random.integers(100, size=5000)]
    codes, firsts = encoding.factorize_words(words)
    assert (words[firsts][codes] == words).all()
    assert len(firsts) == len(set(words))
