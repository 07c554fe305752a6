"""The short cut for a column of a few words chooses what the long way does."""

import warnings

import numpy as np
import pytest

from gabil._input.column_types import Categories
from gabil._packing import feature_choice
from gabil._packing.binning import Sample

POOLS = [
    [None, "a", "a ", "B", "é", "", "1", "2020-01-01", "12:30", "true", "x", "y", "z"],
    [None, False, True],
    [None, False, 1, 2.5, "a", "1"],
    ["2020-01-01", "2021-05-06", None, "soon"],
]


@pytest.mark.parametrize("name", ["colour", "id", "__index_level_0__"])
def test_the_feature_and_the_warnings_are_the_same(monkeypatch, name):
    random, short_cut, n_taken = np.random.default_rng(0), feature_choice._plain_values, 0

    def choose(column, way):
        monkeypatch.setattr(feature_choice, "_plain_values", way)
        sample = Sample.of(np.zeros(len(column), np.int32), None)
        with warnings.catch_warnings(record=True, action="always") as caught:
            feature = feature_choice.FeatureChooser([name, "other"], {}).choose(0, [column], sample, None, False)
        return repr(feature), [str(warning.message) for warning in caught]

    for pool in POOLS * 100:
        values = [pool[n] for n in random.permutation(len(pool))[: random.integers(1, len(pool) + 1)]]
        codes = random.permutation(len(values)).astype(np.int32)
        column = Categories(codes[: max(len(codes) - random.integers(2), 1)], values)
        assert choose(column, short_cut) == choose(column, lambda *_: None)
        n_taken += bool(short_cut(name, column))
    assert n_taken > 100 or name.startswith("__")
