"""Turns a batch's columns into the codes of a schema."""

from collections.abc import Callable

import numpy as np

from gabil._input.batch import Batch
from gabil._native.data.few_rows import bin_columns
from gabil._packing.binned_features import Numeric
from gabil._packing.schema import Schema

FEW_ROWS = 64


def encode(schema: Schema, batch: Batch, spread: Callable) -> list:
    """Each feature's codes, or None in their place if it has no gene for some cell. An empty batch gives none."""
    if not len(batch):
        return []
    pairs = list(zip(schema.features, batch.columns, strict=True))
    if len(batch) > FEW_ROWS:
        return list(spread(lambda pair: pair[0].encode(pair[1]), pairs))
    binned = _bin_doubles(schema, batch)
    return [binned[i] if i in binned else feature.encode(column) for i, (feature, column) in enumerate(pairs)]


def _bin_doubles(schema: Schema, batch: Batch) -> dict[int, np.ndarray]:
    """The codes of the plain columns of doubles, unless a missing cell calls for each feature's own care."""
    doubles = {
        index: column
        for index, feature in schema.binned.items()
        if type(feature) is Numeric and isinstance(column := batch.columns[index], np.ndarray) and column.dtype == "f8"
    }
    if not doubles:
        return {}
    codes, has_missing = bin_columns([*doubles.values()], [schema.binned[index].cuts for index in doubles], len(batch))
    return {} if has_missing else dict(zip(doubles, codes, strict=True))
