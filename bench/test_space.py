import time
import tracemalloc
from itertools import islice

import numpy as np
import pandas as pd
import pytest

from gabil import VersionSpace
from gabil._input.batch import read_labels
from gabil._input.columns import read_frame
from gabil._version_space.declarations import Declarations
from gabil._version_space.evidence import Evidence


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


@pytest.mark.parametrize("layout", ["frame", "array"])
@pytest.mark.parametrize("n_relevant", [2, 10])
def test_a_rectangle_against_minimum_and_maximum(speedup, layout, n_relevant):
    """Encoding is what `fit` does to store the rows."""
    values = np.random.default_rng(0).random((1_000_000, 10))
    y = (np.abs(values[:, :n_relevant] - 0.5) < 0.35).all(axis=1)
    if layout == "frame":
        values = np.asfortranarray(values)
    X = pd.DataFrame(values, copy=False) if layout == "frame" else values
    names, found = [f"x{feature}" for feature in range(10)], []

    def ours():
        space = VersionSpace(ordered=range(10)).fit(X, y)
        found[:] = *space.specific_boundary(), space.decide(X)

    def theirs():
        evidence = Evidence(names, Declarations({}, names)).with_rows(read_frame(X), read_labels(y))
        return values.min(axis=0), values.max(axis=0), evidence

    assert speedup(ours, theirs, 5) >= 1 / 3
    assert [bounds["ge"] for bounds in found[0].to_dict().values()] == values[y].min(axis=0).tolist()
    assert ((found[1] == "yes") == y).all()


def noisy_conjunction(random, n_rows, n_values, n_conditions, n_wrong):
    """Rows of 10 features, their labels with some wrong, and the concept."""
    features, values = random.choice(10, n_conditions, replace=False), random.integers(n_values, size=n_conditions)

    def concept(X):
        return (X[:, features] == values).all(axis=1)

    X = random.integers(n_values, size=(n_rows, 10))
    y = concept(X)
    y[random.choice(n_rows, n_wrong, replace=False)] ^= True
    return X, y, concept


def count_by_enumeration(X, y, n_values, max_errors):
    """A table of hypotheses by rows, built up by broadcasting. The first features are looped over, to bound memory."""
    accepted = [np.vstack([column == np.arange(n_values)[:, None], np.ones(len(y), bool)]) for column in X.T]

    def table(features):
        matches = features[0]
        for conditions in features[1:]:
            matches = (matches[:, None] & conditions).reshape(-1, len(y))
        return matches

    last, count = table(accepted[4:]), int(y.sum() <= max_errors)
    for first in table(accepted[:4]):
        count += np.count_nonzero(((last & first) != y).sum(axis=1, dtype=np.uint8) <= max_errors)
    return count


FEW_HYPOTHESES = pytest.mark.xfail(reason="the enumeration takes so little time that the cost of a call shows")
NEARLY_ALL_MEMBERS = pytest.mark.xfail(reason="with no more positives than max_errors, they prune nothing")


@pytest.mark.parametrize(
    ("n_values", "n_conditions"),
    [pytest.param(2, 2, marks=FEW_HYPOTHESES), (3, 2), (3, 3), pytest.param(3, 4, marks=NEARLY_ALL_MEMBERS), (4, 2)],
)
def test_a_count_with_errors_against_enumeration(benchmark, note, n_values, n_conditions):
    X, y, _ = noisy_conjunction(np.random.default_rng(0), 200, n_values, n_conditions, n_wrong=2)
    fits, theirs, expected = [], [], []

    def fit():
        start = time.perf_counter()
        expected[:] = [count_by_enumeration(X, y, n_values, 3)]
        theirs.append(time.perf_counter() - start)
        start = time.perf_counter()
        space = VersionSpace(max_errors=3).fit(X, y)
        fits.append(time.perf_counter() - start)
        return (space,), {}

    assert [benchmark.pedantic(VersionSpace.count, setup=fit, rounds=3)] == expected
    ours, enumeration = benchmark.stats["min"], min(theirs)
    note(
        f"{y.sum()} positives, {expected[0]:,} members in {1e3 * ours:.3f} ms against {1e3 * enumeration:,.1f} ms, "
        f"ratio {enumeration / ours:,.0f}; with the fit {enumeration / (ours + min(fits)):,.1f}"
    )
    assert enumeration / ours >= 100


@pytest.mark.parametrize("n_values", [2, 3, 4])
def test_the_vote_with_two_wrong_labels_in_a_hundred(note, n_values):
    random, accuracies, always_no = np.random.default_rng(0), [], []
    for _ in range(100):
        X, y, concept = noisy_conjunction(random, 100, n_values, random.integers(1, 5), n_wrong=2)
        new_rows = random.integers(n_values, size=(500, 10))
        space = VersionSpace(domains=[range(n_values)] * 10, pos_label=True, max_errors=2).fit(X, y)
        accuracies.append(space.score(new_rows, concept(new_rows)))
        always_no.append(1 - concept(new_rows).mean())
    note(f"{np.mean(accuracies):.2%} right, at worst {min(accuracies):.1%}; always no: {np.mean(always_no):.1%}")
    assert np.mean(accuracies) >= 0.97


def test_forgetting_against_fitting_again(speedup):
    X = pd.DataFrame(np.random.default_rng(0).choice(["red", "green", "blue"], (1_000_000, 10)))
    y = ((X[3] == "red") & (X[7] == "blue")).to_numpy()
    space, rows = VersionSpace().fit(X, y), iter(range(500_000, 600_000))

    def forget():
        row = [next(rows)]
        space.forget(X.iloc[row], y[row])

    assert speedup(forget, lambda: VersionSpace().fit(X, y), 3) >= 1
