"""Turns the options that restrict a model into the language of a search."""

from collections.abc import Mapping, Sequence
from typing import Any

from gabil._input.batch import default_positive
from gabil._input.values import Value
from gabil._limits import MAX_VALUES
from gabil._packing.examples import Examples
from gabil._packing.features import Pooled
from gabil._search.goals import Concept, FixedCounts, LogLoss, MinPrecision, MinRecall, Parsimony
from gabil._search.options import CLASSIC_PATIENCE, NO_LIMIT, Options
from gabil._search.task import Language

_UNRESTRICTED = {
    "objective": "accuracy",
    "max_total_conditions": NO_LIMIT,
    "min_rows": 0,
    "max_values": MAX_VALUES,
    "equality_only": False,
    "monotonic_cst": None,
    "min_precision": None,
    "min_recall": None,
}


def positive_label(classes: Sequence[Value], options: Options) -> Value:
    positive = default_positive(classes) if options.pos_label is None else options.pos_label
    return classes[-1] if positive is None else positive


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


def _pooled(examples: Examples) -> tuple[bool, ...]:
    return tuple(isinstance(feature, Pooled) for feature in examples.schema.features)


def in_force(options: Options) -> dict[str, Any]:
    """The restrictions that are not at their defaults, as plain data."""
    return {name: getattr(options, name) for name, free in _UNRESTRICTED.items() if getattr(options, name) != free}


def check_combination(options: Options) -> None:
    """Raises for options of a list's search that have no meaning together."""
    given = in_force(options)
    aims = [name for name in ("objective", "min_precision", "min_recall") if name in given]
    guided_only = [name for name in given if name != "max_total_conditions"]
    if options.classic and guided_only:
        raise ValueError(f"{guided_only[0]} needs search='guided': the blind operators know only consistency and size")
    if not options.classic and options.patience != CLASSIC_PATIENCE:
        raise ValueError("patience is for search='classic'; effort scales the patience of the guided search")
    if len(aims) > 1:
        raise ValueError(f"{aims[0]} and {aims[1]} each say what the search aims at, so give only one of them")
    if "objective" in aims and options.concept != "auto":
        raise ValueError("a list of probabilities is not a DNF, so leave concept at 'auto' with objective='log_loss'")
    if aims and "objective" not in aims and (options.concept == "negation" or options.class_weight is not None):
        raise ValueError(
            f"{aims[0]} counts the rows that rules flag as pos_label, so it takes neither class_weight nor "
            "concept='negation'"
        )
    _check_room(options)


def _check_room(options: Options) -> None:
    fixed, most = options.fixed_rules, options.max_total_conditions
    for name, rules in ("fixed_rules", fixed), ("initial_rules", options.initial_rules):
        if rules is not None and rules.n_conditions > most:
            raise ValueError(f"{name} has {rules.n_conditions} conditions, more than max_total_conditions={most}")
    if fixed is None:
        return
    if len(fixed) > options.max_rules:
        raise ValueError(f"fixed_rules has {len(fixed)} rules, more than max_rules={options.max_rules}")
    if options.classic and (len(fixed) == options.max_rules or fixed.n_conditions == most):
        raise ValueError("fixed_rules leave the classic search no room; raise max_rules or max_total_conditions")


def after_fixed_rules(language: Language, options: Options) -> Language:
    """What is left for the rules that are learnt after the fixed ones of a list."""
    fixed = options.fixed_rules
    if fixed is None:
        return language
    return language._replace(
        max_rules=language.max_rules - len(fixed),
        max_total_conditions=language.max_total_conditions - fixed.n_conditions,
    )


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
        pooled=_pooled(examples) if options.equality_only or options.max_values < MAX_VALUES else None,
        pos_label=classes.index(positive) if positive in classes else len(classes) - 1,
    )


def detection_concept(classes: Sequence[Value], options: Options) -> Concept | None:
    """Under a floor on precision or recall, every rule flags the positive class."""
    if options.min_precision is None and options.min_recall is None:
        return None
    positive = positive_label(classes, options)
    if len(classes) != 2 or positive not in classes:
        name = "min_recall" if options.min_precision is None else "min_precision"
        raise ValueError(f"{name} needs two classes, of which pos_label is one, but y has {list(classes)[:20]}")
    return Concept(classes[1] if classes[0] == positive else classes[0], positive)


def niche(examples: Examples, options: Options, parsimony: float, fixed: FixedCounts) -> Parsimony:
    """The objective that the options ask for, at a parsimony."""
    if options.objective == "log_loss":
        return LogLoss(parsimony)
    concept = detection_concept(examples.classes, options)
    if concept is None:
        return Parsimony(parsimony)
    label = examples.classes.index(positive_label(examples.classes, options))
    if options.min_precision is not None:
        return MinPrecision(parsimony, options.min_precision, label, fixed)
    return MinRecall(parsimony, options.min_recall or 1.0, label, fixed)
