"""The generality order of many rules at once, without any table."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from gabil._limits import MAX_VALUES, check_limit
from gabil._native.data.layout import Layout
from gabil._native.data.population import Population
from gabil._native.match.generality import generality
from gabil._rules.conditions import Condition, Interval, ValueSet
from gabil._rules.rule import Rule


def _genes(name: str, conditions: set[Condition]) -> dict[Condition, np.ndarray]:
    """A gene for each class of values that no condition tells apart, then one for all others and for missing."""
    values = list({value for c in conditions if isinstance(c, ValueSet) for value in c.values})
    cuts = np.unique([end for c in conditions if isinstance(c, Interval) for end in c[:2] if np.isfinite(end)])
    if values and len(cuts):
        raise TypeError(f"{name!r} is tested against an interval in one rule and a set of values in another")
    size = len(values) + len(cuts) + 2
    check_limit(size, MAX_VALUES, f"values or thresholds of {name!r}")
    places, tops = {value: place for place, value in enumerate(values)}, np.append(cuts, np.inf)
    genes = {}
    for condition in conditions:
        if isinstance(condition, Interval):
            allowed = np.append((tops > condition.low) & (tops <= condition.high), False)
        else:
            allowed = np.full(size, condition.negated)
            allowed[[places[value] for value in condition.values]] = not condition.negated
        allowed[-1] = condition.missing
        genes[condition] = allowed
    return genes


def compare_rules(a: Sequence[Rule], b: Sequence[Rule]) -> np.ndarray:
    tests: dict[str, set[Condition]] = defaultdict(set)
    for rule in (*a, *b):
        for name, condition in rule._conditions.items():
            tests[name].add(condition)
    genes = {name: _genes(name, conditions) for name, conditions in tests.items()}
    sizes = [len(next(iter(found.values()))) for found in genes.values()] or [1]
    starts, layout = dict(zip(genes, np.cumsum([0, *sizes]).tolist(), strict=False)), Layout(sizes, [0] * len(sizes))

    def pack(rules: Sequence[Rule]) -> Population:
        population = Population(layout, 1, len(rules))
        for index, rule in enumerate(rules):
            allowed = np.ones((1, layout.n_genes), bool)
            for name, condition in rule._conditions.items():
                allowed[0, starts[name] : starts[name] + len(genes[name][condition])] = genes[name][condition]
            population.set(index, allowed, [0], 0)
        return population

    packed = pack(a)
    return generality(packed, packed if b is a else pack(b))
