import signal
from itertools import product

import matplotlib
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

from gabil import AGABIL, GABIL
from gabil._native.data.table import kernel_names

matplotlib.use("agg")


@pytest.fixture(params=kernel_names())
def kernel(request, monkeypatch):
    monkeypatch.setenv("GABIL_KERNEL", request.param)


@pytest.fixture(params=list(product([GABIL, AGABIL], ["guided", "classic"])), ids=lambda p: f"{p[0].__name__}-{p[1]}")
def learner(request):
    kind, search = request.param
    return lambda **parameters: kind(**{"search": search, "random_state": 0, **parameters})


@pytest.fixture
def ctrl_c():
    """A process that is started in the background ignores SIGINT, so a test of Ctrl-C sets its own handler."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def colours():
    """Colour by size, ten times over. Only large red things are "yes"."""
    X = pd.DataFrame(list(product(["red", "green", "blue"], "SL")) * 10, columns=["colour", "size"])
    return X, ["yes" if row == ("red", "L") else "no" for row in X.itertuples(index=False)]


@pytest.fixture(scope="session")
def cancer():
    return load_breast_cancer(return_X_y=True, as_frame=True)
