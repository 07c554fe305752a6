"""An estimator's `predict` against that of a scikit-learn tree with a leaf for each rule and one for the default.

The cells are 32-bit floats, which the tree reads without converting them.
"""

import timeit
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
from misses import KNOWN_MISS
from sklearn.tree import DecisionTreeClassifier
from test_risk import risks
from test_search import numbers

from gabil import GABIL, RuleScorer

N_ROWS, N_TRAINING_ROWS = 1_000_000, 50_000
NAMES = [f"c{index}" for index in range(30)]
LEARNERS = {"list": (GABIL, lambda: numbers(N_ROWS, 30)), "scorecard": (RuleScorer, lambda: risks(N_ROWS, 0))}
ARRAYS = {"array by columns": np.asfortranarray, "array by rows": np.ascontiguousarray}
FRAMES = {"pandas": lambda X: pd.DataFrame(X, columns=NAMES), "polars": lambda X: pl.DataFrame(X, NAMES, orient="row")}
TABLES = ARRAYS | FRAMES


@cache
def fitted(kind, has_names):
    """The model, the tree and the million rows."""
    learner, make_rows = LEARNERS[kind]
    X, y = make_rows()
    training = FRAMES["pandas"](X[:N_TRAINING_ROWS]) if has_names else X[:N_TRAINING_ROWS], y[:N_TRAINING_ROWS]
    model = learner(random_state=0).fit(*training)
    return model, DecisionTreeClassifier(max_leaf_nodes=len(model._model()) + 1, random_state=0).fit(*training), X


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("kind", LEARNERS)
def test_a_million_rows(request, speedup, note, kind, table):
    if (kind, table) == ("scorecard", "array by rows"):
        request.applymarker(KNOWN_MISS)
    model, tree, X = fitted(kind, table in FRAMES)
    note(f"{len(model._model())} rules, {model._model().n_conditions} conditions")
    ours = theirs = TABLES[table](X)
    if table in ARRAYS:
        # The tree gets the layout that suits it better.
        layouts = [layout(X) for layout in ARRAYS.values()]
        theirs = min(layouts, key=lambda cells: timeit.timeit(lambda: tree.predict(cells), number=2))
    assert speedup(lambda: model.predict(ours), lambda: tree.predict(theirs)) >= 3


@pytest.mark.parametrize("table", ["array by rows", *FRAMES])
@pytest.mark.parametrize("kind", LEARNERS)
def test_one_row(speedup, kind, table):
    """Each timing is of 100 calls, on 100 different rows."""
    model, tree, X = fitted(kind, table in FRAMES)
    rows = [TABLES[table](X[row : row + 1]) for row in range(100)]
    assert speedup(lambda: list(map(model.predict, rows)), lambda: list(map(tree.predict, rows))) >= 1
