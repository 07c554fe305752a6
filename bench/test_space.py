import tracemalloc
from itertools import islice

import numpy as np
import pandas as pd
import pytest

from gabil import VersionSpace


def haussler(k):
    return np.r_[np.ones((1, 2 * k), int), 1 - np.eye(k, dtype=int).repeat(2, axis=1)], [1] + [0] * k


@pytest.mark.parametrize("kind", ["int64", "object", "str", "category"])
def test_fit_against_factorize(speedup, kind):
    random, words = np.random.default_rng(0), np.array(["red", "green", "blue", "grey"], object)
    codes = random.integers(4, size=(50, 1_000_000), dtype=np.int8)
    X = pd.DataFrame({f"f{f}": pd.Series(c if kind == "int64" else words[c], dtype=kind) for f, c in enumerate(codes)})
    y = (codes[3] == 0) & (codes[7] == 1)
    assert speedup(lambda: VersionSpace().fit(X, y), lambda: [pd.factorize(X[name]) for name in X], 3) >= 0.5


def textbook_general_boundary(X, y):
    """Candidate elimination after one positive. A hypothesis is the set of features that it ties to S."""
    specific, general = X[0], [frozenset()]
    for row, label in zip(X[1:], y[1:], strict=True):
        assert not label
        differing = {feature for feature, value in enumerate(row) if value != specific[feature]}
        kept = {h for h in general if h & differing}
        kept |= {h | {feature} for h in general if not h & differing for feature in differing}
        general = [h for h in kept if not any(other < h for other in kept)]
    return general


def test_listing_against_the_textbook(speedup):
    X, y = haussler(14)
    ours, theirs = [], []

    def list_ours():
        ours[:] = VersionSpace().fit(X, y).general_boundary()

    def list_theirs():
        theirs[:] = textbook_general_boundary(X.tolist(), y)

    assert speedup(list_ours, list_theirs, 3) >= 100
    assert {frozenset(int(name[1:]) for name in rule.to_dict()) for rule in ours} == set(theirs)


def test_hausslers_case(benchmark, note):
    def ask():
        space = VersionSpace().fit(*haussler(30))
        return space.count(), space.votes([[0] + [1] * 59]), list(islice(space.general_boundary(), 1_000))

    assert benchmark.pedantic(ask, rounds=3)[0] == 3**30
    tracemalloc.start()
    ask()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    note(f"{1e3 * benchmark.stats['min']:.1f} ms, {peak / 1e6:.1f} MB")
    assert benchmark.stats["min"] < 1
    assert peak < 50e6
