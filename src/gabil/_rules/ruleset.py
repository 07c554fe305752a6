"""The model: an ordered list of labelled rules and a default label."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from gabil._input.batch import label_array, merge_classes, read_label, read_labels, read_weights
from gabil._input.columns import read_frame
from gabil._input.values import Value, show
from gabil._limits import MAX_COUNTS, MAX_RULES, check_limit
from gabil._rules import display, model, sql, storage
from gabil._rules.counts import count_rows, information_gains, probabilities
from gabil._rules.formulas import FirstMatch
from gabil._rules.model import Model, RuleLike, read_features
from gabil._rules.rule import Rule
from gabil._rules.simplify import simplify


class RuleSet(Model):
    """An immutable list of ``(rule, label)``. The first matching rule decides; `default` decides the rest.

    >>> rules = RuleSet([({"age": {"gt": 30}}, "yes")], "no", features=["age"])
    >>> print(rules)
    IF age > 30 THEN yes
    ELSE no

    A data frame's columns are found by name. `features` names the columns of an array, which are otherwise
    x0, x1 and so on. `classes` adds labels that no rule carries.
    """

    __module__ = "gabil"
    __slots__ = ("_class_weights", "_counts", "_labels")
    _labels: tuple[Value, ...]  # one per rule, and then the default
    _counts: np.ndarray | None  # [deciding rule, class]: the training rows, by their weights
    _class_weights: np.ndarray | None

    _KIND = storage.RULE_SET
    _FIRST_MATCH = True
    _OWN_OUTPUT = "rule"

    def __init__(
        self,
        rules: Iterable[tuple[RuleLike, Any]],
        default: Any,
        *,
        features: Sequence[str] | None = None,
        classes: Iterable[Any] | None = None,
    ) -> None:
        pairs = list(rules)
        check_limit(len(pairs), MAX_RULES, "rules")
        if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
            raise TypeError("rules must be a list of (rule, label) pairs")
        parsed = [rule if isinstance(rule, Rule) else Rule(rule) for rule, _ in pairs]
        labels = [*(read_label(label) for _, label in pairs), read_label(default)]
        known = merge_classes(() if classes is None else map(read_label, classes), labels)
        check_limit(len(labels) * len(known), MAX_COUNTS, "rules times classes")
        self._set(parsed, labels, known, read_features(features, parsed))

    def _set(
        self,
        rules: Sequence[Rule],
        labels: Sequence[Value],
        classes: Sequence[Value],
        features: tuple[str, ...] | None,
        counts: np.ndarray | None = None,
        class_weights: np.ndarray | None = None,
    ) -> None:
        self._set_rules(rules, classes, features)
        self._labels, self._counts, self._class_weights = tuple(labels), counts, class_weights

    @classmethod
    def _of(cls, *checked: Any) -> Self:
        """From the arguments of `_set`."""
        rules = object.__new__(cls)
        rules._set(*checked)
        return rules

    @property
    def default(self) -> Value:
        return self._labels[-1]

    def __iter__(self) -> Iterator[tuple[Rule, Value]]:
        return zip(self._rules, self._labels, strict=False)

    def __getitem__(self, index: int) -> tuple[Rule, Value]:
        index = self._position(index)
        return self._rules[index], self._labels[index]

    def __eq__(self, other: object) -> bool:
        """Equal rule sets have the same rules and labels in the same order, whatever their counts."""
        if not isinstance(other, RuleSet):
            return NotImplemented
        return (self._rules, self._labels) == (other._rules, other._labels)

    def __hash__(self) -> int:
        return hash((self._rules, self._labels))

    def __str__(self) -> str:
        return display.to_text(self._lines())

    def __repr__(self) -> str:
        return f"<RuleSet: {len(self)} rules, {self.n_conditions} conditions, default {self.default!r}>"

    def _repr_html_(self) -> str:
        return display.to_html(self._lines())

    def _codes(self) -> np.ndarray:
        codes = {label: code for code, label in enumerate(self._classes)}
        return np.array([codes[label] for label in self._labels])

    def _lines(self) -> list[display.Line]:
        rows = right = [np.nan] * len(self._labels)
        if self._counts is not None:
            rows = self._counts.sum(axis=1).tolist()
            right = self._counts[np.arange(len(rows)), self._codes()].tolist()
        return list(map(display.Line, [*self._rules, None], self._labels, rows, right))

    def _consistency(self) -> float:
        assert self._counts is not None
        counts = self._counts if self._class_weights is None else self._counts * self._class_weights
        right = counts[np.arange(len(counts)), self._codes()]
        # Summing both by rule makes a model without errors come out at exactly 1.
        return float(right.sum() / counts.sum(axis=1).sum())

    def apply(self, X: Any) -> np.ndarray:
        """For each row, the index of the rule that decides it, or ``len(self)`` for the default."""
        return self._get_matcher().deciding(read_frame(X))

    def predict(self, X: Any) -> np.ndarray:
        return label_array(self._labels).take(self.apply(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        """The deciding rule's counts plus one each, evened out just enough for its label to come first."""
        return probabilities(self._codes(), len(self._classes), self._counts, self._class_weights).take(
            self.apply(X), axis=0
        )

    def explain(self, X: Any) -> list[str]:
        """For each row, a text: why each earlier rule failed, and the values that met the deciding rule."""
        frame = read_frame(X)
        positions = self._get_matcher().positions(frame)
        return display.explain(self._lines(), frame, positions, self.apply(frame))

    def recount(self, X: Any, y: Any, sample_weight: Any = None) -> "RuleSet":
        """The same rules, with their counts and probabilities taken from these rows and weights alone."""
        deciding = self.apply(X)
        labels, weights = read_labels(y, len(deciding)), read_weights(sample_weight, len(deciding))
        classes = merge_classes(self._classes, labels.used())
        check_limit(len(self._labels) * len(classes), MAX_COUNTS, "rules times classes")
        codes = labels.recode({label: code for code, label in enumerate(classes)}, np.intp)
        counts = count_rows(deciding, codes, weights, (len(self._labels), len(classes)))
        return self._hand_down(self._of(self._rules, self._labels, classes, self._features, counts))

    def table(self, X: Any = None, y: Any = None, sample_weight: Any = None) -> Any:
        """A pandas data frame of conditions, class, rows decided and precision. The last row is the default.

        The figures are those of the training rows, or of `X` and `y` if given.
        """
        if X is None and (y is not None or sample_weight is not None):
            raise ValueError("table() needs X along with y or sample_weight")
        if X is None or y is not None:
            return display.to_frame((self if X is None else self.recount(X, y, sample_weight))._lines())
        deciding = self.apply(X)
        rows = np.bincount(deciding, read_weights(sample_weight, len(deciding)), len(self._labels)).tolist()
        lines = [line._replace(rows=n, right=np.nan) for line, n in zip(self._lines(), rows, strict=True)]
        return display.to_frame(lines)

    def _edit(self, start: int, stop: int, *pairs: tuple[RuleLike, Any]) -> "RuleSet":
        kept = list(self)
        edited = [*kept[:start], *pairs, *kept[stop:]]
        return self._hand_down(RuleSet(edited, self.default, features=self._features, classes=self._classes))

    def insert(self, index: int, rule: RuleLike, label: Any) -> "RuleSet":
        """A copy with a new rule before rule `index`. Edits drop the counts; `recount` restores them."""
        index = len(self) if index == len(self) else self._position(index)
        return self._edit(index, index, (rule, label))

    def remove(self, index: int) -> "RuleSet":
        """A copy without rule `index`."""
        return self._edit(self._position(index), self._position(index) + 1)

    def replace(self, index: int, rule: RuleLike, label: Any = None) -> "RuleSet":
        """A copy with another rule at `index`, and another label if one is given."""
        index = self._position(index)
        return self._edit(index, index + 1, (rule, self._labels[index] if label is None else label))

    def simplify(self) -> "RuleSet":
        """A rule set with redundant rules dropped or merged, which predicts the same for every row."""
        pairs, default = simplify(list(self), self.default)
        simpler = RuleSet(pairs, default, features=self._features, classes=self._classes)
        return self if simpler == self else self._hand_down(simpler)

    def to_sql(self) -> str:
        """One ``CASE`` expression in standard SQL. NULL is the missing value."""
        return sql.to_sql(list(self), self.default)

    def _formula(self, output: str, code: int) -> FirstMatch:
        if output == "probability":
            shares = probabilities(self._codes(), len(self._classes), self._counts, self._class_weights)
            return FirstMatch(shares[:, code].tolist())
        return FirstMatch(self._labels if output == "label" else range(len(self._labels)))

    def _rule_labels(self) -> Sequence[Value]:
        return self._labels

    def _rule_outcomes(self) -> Sequence[str]:
        return [show(label) for label in self._labels]

    def _rule_importances(self) -> np.ndarray:
        if self._counts is None:
            return np.ones(len(self))
        return information_gains(self._counts if self._class_weights is None else self._counts * self._class_weights)

    def _fits_format_1(self) -> bool:
        return True

    def _fields(self) -> storage.Document:
        entries = [{"then": label} for label in self._labels]
        storage.pack_counts(entries, self._counts, self._classes)
        weights = None if self._class_weights is None else self._class_weights.tolist()
        return {"class_weights": weights, "rules": entries[:-1], "default": entries[-1]}

    @classmethod
    def _from_fields(
        cls, rules: list[Rule], classes: list[Value], features: tuple[str, ...] | None, fields: storage.Document
    ) -> Self:
        storage.check_keys(fields, "the model", {"class_weights", "rules", "default"})
        entries = [*fields["rules"], fields["default"]]
        check_limit(len(entries) * len(classes), MAX_COUNTS, "rules times classes")
        for index, entry in enumerate(entries):
            storage.check_keys(entry, f"rule {index}" if index < len(rules) else "the default", {"then"}, {"counts"})
        labels = [read_label(entry["then"]) for entry in entries]
        if not set(labels) <= set(classes):
            raise ValueError("'classes' must list every label once, in order")
        weights = storage.unpack_class_weights(fields["class_weights"], classes)
        return cls._of(rules, labels, classes, features, storage.unpack_counts(entries, classes), weights)


def from_document(document: storage.Document) -> RuleSet:
    rules = model.from_document(document)
    if not isinstance(rules, RuleSet):
        raise ValueError(f"this model is a {type(rules).__name__}, not a RuleSet")
    return rules
