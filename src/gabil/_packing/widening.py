"""Gives a feature genes for new values at its end, so that the rows that are packed keep their codes."""

from dataclasses import replace

from gabil._input.column_types import Column, as_categories
from gabil._input.spelling import check_unambiguous, twins_among
from gabil._input.values import Value, in_order
from gabil._limits import MAX_VALUES
from gabil._packing.binned_features import Binned
from gabil._packing.feature import Feature
from gabil._packing.features import Nominal


def with_missing(feature: Feature) -> Feature:
    """The feature with a gene for missing cells, if it lacks one."""
    if isinstance(feature, Binned):
        return replace(feature, has_missing=True)
    if isinstance(feature, Nominal) and None not in feature.index:
        return replace(feature, values=[*feature.values, None])
    return feature


def widened(feature: Feature, column: Column) -> Feature | None:
    """The feature with genes for the column's new values or missing cells; None if it must be chosen anew."""
    if isinstance(feature, Binned):
        return with_missing(feature)
    # Ordered and pooled values have their own places, and a column that was empty may now be of any kind.
    if type(feature) is not Nominal or feature.values == [None]:
        return None
    column = feature.spellings.respell(as_categories(column))
    new = column.used().difference(feature.index)
    present = in_order(value for value in new if value is not None)
    if present and (feature.declared or column.order is not None or twins_among(present)):
        return None
    check_unambiguous(column, feature.name)
    values: list[Value | None] = [*feature.values, *present]
    if None in new:
        values.append(None)
    return replace(feature, values=values) if len(values) <= MAX_VALUES else None
