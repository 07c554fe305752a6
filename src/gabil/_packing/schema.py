"""The features of a table, and the translation between rules and genes."""

import warnings
from collections.abc import Sequence

import numpy as np

from gabil._input.columns import Categories, Column, as_categories
from gabil._input.numbers import is_zero_padded, parse_number
from gabil._input.values import Value, in_order, is_number
from gabil._limits import MAX_VALUES, check_limit
from gabil._native.data.layout import Layout
from gabil._native.data.population import Population
from gabil._packing.binned_features import Binned
from gabil._packing.domains import Domains, read_domains
from gabil._packing.feature import Feature
from gabil._packing.features import Identifier, Nominal
from gabil._rules.conditions import Condition
from gabil._rules.rule import Rule, rule_of

__all__ = ["Domains", "Schema", "read_domains"]


class Schema:
    """The features side by side, in the order of their genes."""

    def __init__(self, features: Sequence[Feature]) -> None:
        self.features = tuple(features)
        self.names = tuple(feature.name for feature in features)
        self.binned = {index: feature for index, feature in enumerate(features) if isinstance(feature, Binned)}
        self.layout = Layout([feature.size for feature in features], [feature.n_bins for feature in features])
        starts = np.cumsum([0, *self.layout.sizes]).tolist()
        self._spans = {f.name: (f, slice(starts[i], starts[i + 1])) for i, f in enumerate(features)}
        # Successive models of a stream share most of their rules.
        self._decoded: dict[tuple, Rule] = {}

    def check(self, rule: Rule) -> None:
        """Raises if the rule names a column or a value that the table does not have."""
        for name, condition in rule._conditions.items():
            if name not in self._spans:
                raise ValueError(f"a rule tests the column {name!r}, which X does not have")
            self._spans[name][0].check_condition(condition)

    def genes(self, rules: Sequence[Rule]) -> np.ndarray:
        """Whether each rule allows each gene, as [rule, gene]."""
        allowed = np.ones((len(rules), self.layout.n_genes), bool)
        for row, rule in zip(allowed, rules, strict=True):
            for name, condition in rule._conditions.items():
                if name in self._spans:
                    feature, span = self._spans[name]
                    row[span] = feature.genes(condition)
        return allowed

    def rule(self, genes: tuple[tuple[int, bytes], ...]) -> Rule:
        """The rule of the (feature, allowed genes) pairs of the features that it constrains."""
        rule = self._decoded.get(genes)
        if rule is None:
            if len(self._decoded) > 1_000:
                self._decoded = {}
            conditions: dict[str, Condition] = {
                self.names[index]: self.features[index].condition(allowed) for index, allowed in genes
            }
            rule = self._decoded[genes] = rule_of(conditions)
        return rule

    def rules(self, population: Population, index: int) -> tuple[list[Rule], list[int], int]:
        """One member's rules, their labels and its default label."""
        rules, default = population.describe(index)
        return [self.rule(genes) for genes, _ in rules], [label for _, label in rules], default


def nominal_feature(name: str, used: set[Value | None], declared: list[Value | None] | None) -> Nominal:
    values = in_order(value for value in used if value is not None)
    if declared is not None:
        for value in in_order(set(values).difference(declared)):
            raise ValueError(f"column {name!r} holds {value!r}, which is not among its declared values")
        values = [value for value in declared if value is not None]
    has_missing = None in used or None in (declared or ())
    check_limit(len(values) + has_missing, MAX_VALUES, f"distinct values in column {name!r}")
    return Nominal(name, [*values, None] if has_missing else [*values], declared is not None)


def _are_numerals(texts: list[str]) -> bool:
    """Many numbers and perhaps a stray marker. Digits alone, or a leading zero, suggest codes."""
    if len(texts) < 20 or all(map(str.isdigit, texts)) or any(map(is_zero_padded, texts)):
        return False
    return sum(parse_number(text) is not None for text in texts) >= 0.9 * len(texts)


def text_feature(name: str, column: Column, known: Feature | None) -> Feature:
    """The feature of an undeclared column that is not numeric. Warns once about likely accidents."""
    column = as_categories(column)
    used = column.used()
    if len(used) >= 50 and len(used) > 0.9 * np.count_nonzero(column.recode({None: 0}, np.uint8, 1)):
        if not isinstance(known, Identifier):
            message = f"column {name!r} has another value in nearly every row, like an identifier; no rule uses it"
            warnings.warn(f"{message}. Declare its values in `domains` to use it anyway", UserWarning, stacklevel=2)
        return Identifier(name)
    texts = sorted(value for value in used if isinstance(value, str))
    if known is None and texts and sum(map(is_number, used)) > 2 * len(texts):
        message = f"column {name!r} holds numbers and also the text {texts[0]!r}, so it is treated as nominal"
        warnings.warn(message, UserWarning, stacklevel=2)
    elif known is None and _are_numerals(texts):
        message = f"column {name!r} holds numbers as text, so it is treated as nominal; convert it to get thresholds"
        warnings.warn(f"{message}. Declare its values in `domains` if they are codes", UserWarning, stacklevel=2)
    return nominal_feature(name, used, None)


def is_numeric(column: Column) -> bool:
    return not isinstance(column, Categories)
