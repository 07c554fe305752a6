"""With -n, pytest imports this file before it starts its workers, so slow imports wait inside the fixtures."""

import gc
import os
import signal
from itertools import product

import pytest

import gabil
from gabil._native.data.table import kernel_names

os.environ["MPLBACKEND"] = "agg"


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Imports make many objects and no garbage. Searching them for it would take a fifth of the start-up time."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(params=kernel_names())
def kernel(request, monkeypatch):
    monkeypatch.setenv("GABIL_KERNEL", request.param)


@pytest.fixture(params=list(product(["GABIL", "AGABIL"], ["guided", "classic"])), ids="-".join)
def learner(request):
    name, search = request.param
    kind = getattr(gabil, name)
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
    import pandas as pd

    X = pd.DataFrame(list(product(["red", "green", "blue"], "SL")) * 10, columns=["colour", "size"])
    return X, ["yes" if row == ("red", "L") else "no" for row in X.itertuples(index=False)]


@pytest.fixture(scope="session")
def cancer():
    from sklearn.datasets import load_breast_cancer

    return load_breast_cancer(return_X_y=True, as_frame=True)
