"""What the description length needs to know beyond the packed table."""

from weakref import WeakKeyDictionary

import numpy as np

from gabil._native.data.cuts import count_decimals
from gabil._packing.examples import Examples
from gabil._packing.schema import Schema

_DIGITS: WeakKeyDictionary[Schema, np.ndarray] = WeakKeyDictionary()


def extra_digits(schema: Schema) -> np.ndarray:
    """Per gene of a bin, how many more digits the threshold above it has than most of its feature's have."""
    if schema not in _DIGITS:
        digits, starts = np.zeros(schema.layout.n_genes), np.cumsum([0, *schema.layout.sizes])
        for index, feature in schema.binned.items():
            if len(feature.cuts) > 2:
                places = count_decimals(np.ascontiguousarray(feature.cuts, float))
                digits[starts[index] : starts[index] + len(places)] = places - np.sort(places)[len(places) // 2]
        _DIGITS[schema] = digits.clip(-1.5, 2)
    return _DIGITS[schema]


def evidence_unit(examples: Examples, has_class_weights: bool) -> float:
    """The table's weight of one row's worth of evidence.

    Class weights price errors and add no evidence: a few heavy rows vary as much as a few rows do. So the table
    counts as Kish's effective number of rows.
    """
    weights = examples.class_weights
    if weights is None or not has_class_weights:
        return examples.unit
    rows = np.bincount(examples.table.get_labels(), examples.parts[0].repeats(), len(weights))
    weights = weights / weights.max()
    return float(examples.unit * rows.sum() * (rows @ weights**2) / (rows @ weights) ** 2)
