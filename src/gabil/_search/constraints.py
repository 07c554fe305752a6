"""Turns the options that restrict a model into the language of a search."""

from collections.abc import Mapping, Sequence

from gabil._input.batch import default_positive
from gabil._input.values import Value
from gabil._packing.examples import Examples
from gabil._search.options import Options
from gabil._search.task import Language


def positive_label(classes: Sequence[Value], options: Options) -> Value:
    return default_positive(classes) if options.pos_label is None else options.pos_label


def directions(names: Sequence[str], options: Options) -> dict[str, int]:
    """`monotonic_cst` by name, without the features that it leaves free."""
    given = options.monotonic_cst
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        if len(given) != len(names):
            raise ValueError(f"monotonic_cst lists {len(given)} features, but X has {len(names)}")
        given = dict(zip(names, given, strict=True))
    unknown = [name for name in given if name not in names]
    if unknown:
        raise ValueError(f"monotonic_cst names the feature {unknown[0]!r}, which X does not have")
    return {name: direction for name, direction in given.items() if direction}


def _monotonic(examples: Examples, options: Options) -> tuple[int, ...] | None:
    wanted = directions(examples.names, options)
    if not wanted:
        return None
    if len(examples.classes) > 2:
        raise ValueError(f"monotonic_cst needs two classes, but y has {len(examples.classes)}")
    for feature in examples.schema.features:
        if feature.name in wanted and not feature.n_bins and feature.size > 1:
            # False comes before True, so the two genes of a boolean are in order.
            values = [value for value in getattr(feature, "values", ()) if value is not None]
            if len(values) > 1 and (values != [False, True] or not isinstance(values[0], bool)):
                raise ValueError(f"monotonic_cst needs an order of the values of {feature.name!r}, but it is nominal")
    return tuple(wanted.get(name, 0) for name in examples.names)


def language(examples: Examples, options: Options) -> Language:
    """Leaves every label to the search."""
    classes = examples.classes
    positive = positive_label(classes, options)
    return Language(
        max_rules=options.max_rules,
        max_conditions=options.max_conditions,
        max_total_conditions=options.max_total_conditions,
        min_rows=options.min_rows,
        max_values=options.max_values,
        equality_only=options.equality_only,
        monotonic=_monotonic(examples, options),
        pos_label=classes.index(positive) if positive in classes else len(classes) - 1,
    )
