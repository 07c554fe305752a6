"""The model: an ordered list of labelled rules and a default label."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from gabil._input.batch import label_array, merge_classes, read_label, read_labels, read_weights
from gabil._input.columns import read_frame
from gabil._input.values import Value
from gabil._limits import MAX_COUNTS, MAX_FEATURES, MAX_RULES, check_limit
from gabil._rules import display, sql, storage
from gabil._rules.counts import count_rows, probabilities
from gabil._rules.matcher import Matcher
from gabil._rules.rule import Rule
from gabil._rules.simplify import simplify

RuleLike = Rule | Mapping[str, Mapping[str, Any]]


class RuleSet:
    """An immutable list of ``(rule, label)``. The first matching rule decides; `default` decides the rest.

    >>> rules = RuleSet([({"age": {"gt": 30}}, "yes")], "no", features=["age"])
    >>> print(rules)
    IF age > 30 THEN yes
    ELSE no

    A data frame's columns are found by name. `features` names the columns of an array, which are otherwise
    x0, x1 and so on. `classes` adds labels that no rule carries.
    """

    __module__ = "gabil"
    __slots__ = ("_class_weights", "_classes", "_counts", "_features", "_labels", "_matcher", "_rules")
    _rules: tuple[Rule, ...]
    _labels: tuple[Value, ...]  # one per rule, and then the default
    _classes: tuple[Value, ...]
    _features: tuple[str, ...] | None
    _counts: np.ndarray | None  # [deciding rule, class]: the training rows, by their weights
    _class_weights: np.ndarray | None
    _matcher: Matcher | None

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
        self._set(parsed, labels, known, _read_features(features, parsed))

    def _set(
        self,
        rules: Sequence[Rule],
        labels: Sequence[Value],
        classes: Sequence[Value],
        features: tuple[str, ...] | None,
        counts: np.ndarray | None = None,
        class_weights: np.ndarray | None = None,
    ) -> None:
        self._rules, self._labels, self._classes = tuple(rules), tuple(labels), tuple(classes)
        self._features, self._counts, self._class_weights = features, counts, class_weights
        self._matcher = None

    @classmethod
    def _of(cls, *checked: Any) -> "RuleSet":
        """From the arguments of `_set`."""
        rules = object.__new__(cls)
        rules._set(*checked)
        return rules

    @property
    def default(self) -> Value:
        return self._labels[-1]

    @property
    def classes(self) -> tuple[Value, ...]:
        """The labels, in the order of the columns of `predict_proba`."""
        return self._classes

    @property
    def features(self) -> tuple[str, ...] | None:
        return self._features

    @property
    def n_conditions(self) -> int:
        return sum(rule.n_conditions for rule in self._rules)

    def __len__(self) -> int:
        return len(self._rules)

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

    def __getstate__(self) -> storage.Document:
        return self._document()

    def __setstate__(self, document: storage.Document) -> None:
        rules = from_document(document)
        for name in RuleSet.__slots__:
            setattr(self, name, getattr(rules, name))

    def __str__(self) -> str:
        return display.to_text(self._lines())

    def __repr__(self) -> str:
        return f"<RuleSet: {len(self)} rules, {self.n_conditions} conditions, default {self.default!r}>"

    def _repr_html_(self) -> str:
        return display.to_html(self._lines())

    def _position(self, index: int) -> int:
        if not isinstance(index, int | np.integer):
            raise TypeError(f"a rule's index is an integer, not {index!r}")
        if not -len(self) <= index < len(self):
            raise IndexError(f"there is no rule {index} among {len(self)} rules")
        return int(index) % len(self)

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

    def _get_matcher(self) -> Matcher:
        if self._matcher is None:
            self._matcher = Matcher(self._rules, self._features)
        return self._matcher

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
        return self._of(self._rules, self._labels, classes, self._features, counts)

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
        return RuleSet(edited, self.default, features=self._features, classes=self._classes)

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
        return self if simpler == self else simpler

    def to_sql(self) -> str:
        """One ``CASE`` expression in standard SQL. NULL is the missing value."""
        return sql.to_sql(list(self), self.default)

    def _document(self) -> storage.Document:
        pairs = [(rule.to_dict(), label) for rule, label in self]
        return storage.pack(
            storage.Model(pairs, self.default, self._classes, self._features, self._counts, self._class_weights)
        )

    def to_json(self) -> str:
        return storage.dump(self._document())

    @classmethod
    def from_json(cls, text: str | bytes) -> "RuleSet":
        """Raises ValueError unless `text` is a whole, valid model in a format that this version knows."""
        return from_document(storage.parse(text))

    def save(self, path: str | os.PathLike) -> None:
        """Writes `to_json()`. The file is replaced whole or not at all."""
        storage.write_atomically(path, self.to_json())

    @classmethod
    def load(cls, path: str | os.PathLike) -> "RuleSet":
        return cls.from_json(storage.read_bounded(path))


def from_document(document: storage.Document) -> RuleSet:
    storage.check_format(document)
    try:
        model = storage.unpack(document)
        rules = RuleSet(model.rules, model.default, features=model.features, classes=model.classes)
        if rules._classes != tuple(model.classes):
            raise ValueError("'classes' must list every label once, in order")
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"the model is damaged: {error}") from None
    rules._counts, rules._class_weights = model.counts, model.class_weights
    return rules


def _read_features(features: Sequence[str] | None, rules: Sequence[Rule]) -> tuple[str, ...] | None:
    if features is None:
        return None
    if isinstance(features, str | Mapping) or not all(isinstance(name, str) for name in features):
        raise TypeError("features must be a list of column names")
    check_limit(len(features), MAX_FEATURES, "features")
    known = set(features)
    if len(known) < len(features):
        raise ValueError("features lists a name twice")
    for name in (name for rule in rules for name in rule._conditions if name not in known):
        raise ValueError(f"a rule tests the column {name!r}, which is not among the features")
    return tuple(map(str, features))
