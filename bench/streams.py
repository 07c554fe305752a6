"""Streams whose concept changes, from river's generators, and the loops that predict each batch and then learn it."""

import itertools
import time
from typing import NamedTuple

import numpy as np
import pandas as pd
from river import tree
from river.datasets import synth


class Rows(NamedTuple):
    """One stream in the form that each library takes: a record array, and dicts."""

    X: np.ndarray
    y: np.ndarray
    dicts: list
    nominal: list


def join(generators, n_each, nominal=()):
    """One concept after another. Both libraries are told which features are nominal."""
    pairs = [pair for generator in generators for pair in itertools.islice(generator, n_each)]
    dicts = [{str(name): value for name, value in x.items()} for x, _ in pairs]
    X = np.array([tuple(x.values()) for x in dicts], [(name, "O" if name in nominal else "f8") for name in dicts[0]])
    for name in nominal:
        X[name] = [f"v{value}" for value in X[name]]
    return Rows(X, np.array([int(label) for _, label in pairs]), dicts, list(nominal))


def stagger(seed, concepts=(0, 1, 2, 0), n_each=500):
    generators = [synth.STAGGER(concept, seed=100 * seed + i) for i, concept in enumerate(concepts)]
    return join(generators, n_each, ["size", "color", "shape"])


def sea(seed, concepts=(0, 1, 2, 3), n_each=2_500):
    return join([synth.SEA(concept, noise=0.1, seed=100 * seed + i) for i, concept in enumerate(concepts)], n_each)


def agrawal(seed, concepts=(1, 2, 4, 3), n_each=2_500):
    generators = [synth.Agrawal(concept, seed=100 * seed + i, perturbation=0.05) for i, concept in enumerate(concepts)]
    return join(generators, n_each)


def run(model, rows, batch=10):
    """The accuracy on all but the first batch, and the seconds taken."""
    X, y, n_right, began = rows.X, rows.y, 0, time.process_time()
    model.partial_fit(X[:batch], y[:batch])
    for start in range(batch, len(y), batch):
        cells, labels = X[start : start + batch], y[start : start + batch]
        n_right += np.count_nonzero(model.predict(cells) == labels)
        model.partial_fit(cells, labels)
    return 100 * n_right / (len(y) - batch), time.process_time() - began


def run_tree(rows, batch=10):
    """The same for river's adaptive Hoeffding tree, with its default settings."""
    model = tree.HoeffdingAdaptiveTreeClassifier(nominal_attributes=rows.nominal or None, seed=0)
    labels, n_right, began = rows.y.tolist(), 0, time.process_time()
    for start in range(0, len(labels), batch):
        pairs = list(zip(rows.dicts[start : start + batch], labels[start : start + batch], strict=True))
        if start:
            n_right += sum(model.predict_one(x) == label for x, label in pairs)
        for x, label in pairs:
            model.learn_one(x, label)
    return 100 * n_right / (len(labels) - batch), time.process_time() - began


def electricity(path):
    """A CSV file of numbers in time order, with the label last."""
    table = pd.read_csv(path)
    y = table.pop(table.columns[-1]).to_numpy()
    return Rows(table.to_records(index=False).view(np.ndarray), y, table.to_dict("records"), [])


def long_stream(n_rows, n_each, seed=0):
    """Two thresholds on six numbers, with 5% of the labels flipped. Other columns decide every `n_each` rows."""
    random = np.random.default_rng(seed)
    X, first = random.random((n_rows, 6)), np.arange(n_rows) // n_each % 5
    rows = np.arange(n_rows)
    return X, ((X[rows, first] > 0.4) & (X[rows, first + 1] < 0.7)) ^ (random.random(n_rows) < 0.05)
