"""Checks a learner's parameters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from joblib import cpu_count

from gabil._input.batch import read_label
from gabil._input.values import Value
from gabil._limits import MAX_FEATURES, MAX_POPULATION, MAX_RESTARTS, MAX_RULES
from gabil._parameters import choice, function, is_real, share, whole
from gabil._rules.ruleset import RuleSet


def _class_weight(value: Any) -> dict[Value, float] | str | None:
    if value is None or (isinstance(value, str) and value == "balanced"):
        return value
    if not isinstance(value, Mapping) or not all(is_real(w) and 0 <= w <= 1e30 for w in value.values()):
        raise ValueError(
            f"class_weight must be None, 'balanced' or a dict of weights that are not negative, not {value!r}"
        )
    return {read_label(label): float(weight) for label, weight in value.items()}


def _n_threads(n_jobs: Any) -> int:
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")
    return min(int(n_jobs), 64) if int(n_jobs) > 0 else max(1, cpu_count() + 1 + int(n_jobs))


@dataclass(slots=True)
class Options:
    """The parameters that the learners share, with None resolved wherever the data do not matter."""

    classic: bool
    concept: str
    pos_label: Value | None
    max_rules: int
    max_conditions: int
    max_generations: int
    max_time: float | None
    initial_rules: RuleSet | None
    n_init: int
    class_weight: dict[Value, float] | str | None
    population_size: int
    crossover_rate: float
    mutation_rate: float | None
    add_alternative: float
    drop_condition: float
    callback: Callable | None
    n_jobs: int | None
    n_threads: int
    verbose: bool


def read_options(learner: Any) -> Options:
    """A parameter that this kind of learner does not have takes its usual default."""

    def get(name: str, default: Any = None) -> Any:
        return getattr(learner, name, default)

    seconds, rules, rate, pos_label = get("max_time"), get("initial_rules"), get("mutation_rate"), get("pos_label")
    if seconds is not None and not (is_real(seconds) and seconds > 0):
        raise ValueError(f"max_time must be None or a positive number of seconds, not {seconds!r}")
    if rules is not None and not isinstance(rules, RuleSet):
        raise ValueError(f"initial_rules must be None or a RuleSet, not {rules!r}")
    if not isinstance(learner.verbose, int | np.integer | np.bool_):
        raise ValueError(f"verbose must be a boolean or a whole number, not {learner.verbose!r}")
    return Options(
        classic=choice("search", get("search", "guided"), "guided", "classic") == "classic",
        concept=choice("concept", get("concept", "auto"), "auto", "positive", "negation"),
        pos_label=None if pos_label is None else read_label(pos_label),
        max_rules=whole("max_rules", get("max_rules"), 1, MAX_RULES, default=MAX_RULES),
        max_conditions=whole("max_conditions", get("max_conditions"), 1, MAX_FEATURES, default=MAX_FEATURES),
        max_generations=whole("max_generations", get("max_generations"), 0, 10**15, default=10**15),
        max_time=None if seconds is None else float(seconds),
        initial_rules=rules,
        n_init=whole("n_init", get("n_init", 1), 1, MAX_RESTARTS),
        class_weight=_class_weight(get("class_weight")),
        population_size=whole("population_size", get("population_size", 100), 2, MAX_POPULATION),
        crossover_rate=share("crossover_rate", get("crossover_rate", 0.6)),
        mutation_rate=None if rate is None else share("mutation_rate", rate),
        add_alternative=share("add_alternative", get("add_alternative", 0.0)),
        drop_condition=share("drop_condition", get("drop_condition", 0.0)),
        callback=function("callback", get("callback")),
        n_jobs=get("n_jobs"),
        n_threads=_n_threads(get("n_jobs")),
        verbose=bool(learner.verbose > 0),
    )
