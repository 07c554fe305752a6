"""The public face of a version space."""

import warnings
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, clone
from sklearn.utils import Tags

from gabil._estimators.base import TableEstimator, read_classes
from gabil._input.batch import merge_classes, read_label, read_labels
from gabil._input.columns import Categories, Frame, read_frame
from gabil._input.values import Value
from gabil._native.hitting_sets.budget import BudgetError
from gabil._packing.schema import read_domains
from gabil._parameters import choice, whole
from gabil._rules.rule import Rule
from gabil._version_space.diagram import Diagram
from gabil._version_space.evidence import Evidence
from gabil._version_space.hypotheses import UNDECIDED
from gabil._version_space.lattice import Lattice
from gabil._version_space.state import State
from gabil._version_space.unbiased import Unbiased


class VersionSpace(ClassifierMixin, TableEstimator):
    """All the hypotheses of a language that fit the examples exactly.

    It takes two classes, and treats every distinct value as nominal, missing included. With the domains of all
    features declared, it answers questions about its members before any example too.

    Parameters
    ----------
    language : "conjunctive", "sets" or "unbiased"
        Per feature one value or any; per feature any set of values; or every possible concept.
    domains : dict by name or list by position, optional
        The values of features. Those of other features are the ones seen so far.
    pos_label : label, optional
        The positive class; by default the last of `classes_`. A lone label False, 0 or -1 is negative.
    budget : int
        The steps that one count, one row's vote or one member of a list may take before `BudgetError`.

    Attributes
    ----------
    domains_ : dict
        The values of each feature. Counts and votes are relative to them.
    conflict_ : list
        If the space is empty, the numbers of a few rows that cannot all hold, counted from 0 over all calls.
    """

    __module__ = "gabil"
    _state: State

    def __init__(
        self, language: str = "conjunctive", domains: Any = None, pos_label: Any = None, *, budget: int = 30_000_000
    ) -> None:
        self.language = language
        self.domains = domains
        self.pos_label = pos_label
        self.budget = budget

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = True
        return tags

    def _save_state(self) -> dict[str, Any]:
        state = self._state
        return {"evidence": state.evidence.state(), "language": state.language, "pos_label": state.pos_label}

    def _restore_state(self, state: dict[str, Any]) -> State:
        return State(Evidence.restore(state["evidence"]), state["language"], state["pos_label"])

    def fit(self, X: Any, y: Any) -> Self:
        """Candidate elimination on these rows alone. An error leaves the space as it was."""
        frame = read_frame(X)
        return self._add(frame, read_labels(y, frame.n_rows), y, [], first=True)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Adds examples. Their order never matters."""
        first = not self.__sklearn_is_fitted__()
        frame = read_frame(X) if first else self._read_again(X)
        return self._add(frame, read_labels(y, frame.n_rows), y, read_classes(classes), first)

    def _language(self) -> str:
        return choice("language", self.language, "conjunctive", "sets", "unbiased")

    def _budget(self) -> int:
        return whole("budget", self.budget, 1, 10**15)

    def _add(self, frame: Frame, labels: Categories, y: Any, declared: list[Value], first: bool) -> Self:
        language, _ = self._language(), self._budget()
        if not frame.n_rows:
            raise ValueError("X is empty: it has no rows")
        classes = merge_classes(() if first else read_classes(self.classes_), labels.used(), declared)
        if len(classes) > 2:
            raise ValueError(f"Only binary classification is supported. y has {len(classes)} classes: {classes[:20]}")
        positive: Value | None = None if classes in ([0], [-1]) else classes[-1]
        if self.pos_label is not None:
            positive = read_label(self.pos_label)
            if len({*classes, positive}) > 2:
                raise ValueError(f"pos_label={positive!r} is not among the classes {classes}")
            classes = merge_classes(classes, [positive])
        names = [frame.name(index) for index in range(frame.n_columns)]
        evidence = Evidence(names, read_domains(self.domains, names)) if first else self._state.evidence
        was_empty = not first and self.is_empty
        evidence.add(frame, labels)
        self._state = State(evidence, language, positive)
        if first:
            self._note_columns(frame)
        self._note_classes(classes, y)
        if self.is_empty and not was_empty:
            self._warn_empty("")
        return self

    def _warn_empty(self, consequence: str) -> None:
        rows = ", ".join(map(str, self._state.conflict))
        message = f"the version space is empty: no {self._state.language} hypothesis fits all of the rows {rows}"
        warnings.warn(f"{message} (counted from 0){consequence}", UserWarning, stacklevel=4)

    def _now(self) -> State:
        if not self.__sklearn_is_fitted__() and self.domains:
            named = isinstance(self.domains, Mapping)
            names = list(self.domains) if named else [f"x{index}" for index in range(len(self.domains))]
            declared = read_domains(self.domains, names)
            if len(declared) == len(names):
                return State(Evidence(names, declared), self._language(), None)
        self._check_fitted()
        return self._state

    def _encode(self, X: Any, if_empty: str) -> np.ndarray:
        frame = self._read_again(X)
        if self.is_empty:
            self._warn_empty(f", so {if_empty}")
        return self._state.evidence.encode(frame)

    @property
    def domains_(self) -> dict[str, list[Any]]:
        return {name: list(values) for name, values in self._now().lattice.domains.items()}

    @property
    def conflict_(self) -> list[int]:
        self._check_fitted()
        return list(self._state.conflict)

    @property
    def is_empty(self) -> bool:
        return self._now().space.is_empty

    @property
    def has_converged(self) -> bool:
        """Whether exactly one hypothesis is left. It needs no count."""
        state = self._now()
        if isinstance(state.space, Unbiased):
            return not self.is_empty and state.space.n_instances == len(state.space.rows)
        return len(list(islice(self.members(), 2))) == 1

    def count(self) -> int:
        """The exact number of members. All rules that match nothing count as one."""
        return self._now().space.count(self._budget())

    def specific_boundary(self) -> Iterator[Rule]:
        """S: the rule that Find-S gives, unless the space is empty."""
        return self._now().hypotheses().specific()

    def general_boundary(self) -> Iterator[Rule]:
        """G, one rule at a time."""
        return self._now().hypotheses().general(self._budget())

    def members(self) -> Iterator[Rule]:
        """What list-then-eliminate would keep, one rule at a time."""
        return self._now().hypotheses().members(self._budget())

    def __contains__(self, rule: object) -> bool:
        return isinstance(rule, Rule) and self._now().contains(rule)

    def decide(self, X: Any) -> np.ndarray:
        """Per row, "yes" or "no" if all members agree, or else "undecided". It takes polynomial time."""
        codes = self._encode(X, "every row is undecided")
        answers = np.full(codes.shape[1], UNDECIDED) if self.is_empty else self._state.space.decide(codes)
        return np.array(["undecided", "no", "yes"], object)[answers - UNDECIDED]

    def votes(self, X: Any) -> list[tuple[int, int]]:
        """Per row, the exact numbers of members that say yes and no."""
        codes = self._encode(X, "there are no votes")
        if self.is_empty:
            return [(0, 0)] * codes.shape[1]
        votes, places = self._state.space.votes(codes, self._budget())
        return [votes[place] for place in places.tolist()]

    def predict_proba(self, X: Any) -> np.ndarray:
        """The shares of the votes, or those of the training labels if the space is empty."""
        codes = self._encode(X, "it predicts the training prior")
        if len(self.classes_) == 1:
            return np.ones((codes.shape[1], 1))
        shares = self._state.positive_shares(codes, self._budget())
        return np.stack([shares if label == self._state.pos_label else 1 - shares for label in self.classes_], axis=1)

    def predict(self, X: Any) -> np.ndarray:
        """The majority's label. A tie goes to the first of `classes_`."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_.take(winners)

    def next_query(self, X: Any) -> int | None:
        """The number of the row that splits the members most evenly, or None if no row splits them."""
        codes = self._encode(X, "there is nothing to ask")
        if self.is_empty or not len(split := np.flatnonzero(self._state.space.decide(codes) == UNDECIDED)):
            return None
        if self._state.language == "unbiased":
            return int(split[0])
        votes, places = self._state.space.votes(codes[:, split], self._budget())
        return int(split[max(range(len(split)), key=lambda row: min(votes[places[row]]))])

    def merge(self, other: "VersionSpace") -> Self:
        """A new space with the examples of both, and so the members that fit both."""
        if not isinstance(other, VersionSpace):
            raise TypeError(f"a version space merges only with another, not with {other!r}")
        self._check_fitted()
        other._check_fitted()
        ours, theirs = self._state, other._state
        if (ours.language, ours.evidence.names) != (theirs.language, theirs.evidence.names):
            raise ValueError("the version spaces must have the same language, and the same columns in the same order")
        positives = {state.pos_label for state in (ours, theirs)} - {None}
        if len(positives) > 1:
            raise ValueError(f"the version spaces disagree on the positive class, {positives}; set pos_label in both")
        declared = ours.evidence.declared | theirs.evidence.declared
        domains = {name: [*ours.lattice.domains[name], *theirs.lattice.domains[name]] for name in declared}
        merged = clone(self).set_params(domains=domains or None, pos_label=next(iter(positives), None))
        for space in (self, other):
            frame, labels = space._state.evidence.decode(self._names)
            merged._add(frame, labels, space.classes_, read_classes(space.classes_), not merged.__sklearn_is_fitted__())
        return merged

    def trace(self, max_general: int = 10) -> Iterator[str]:
        """A text for the start and for each example, with S and the first members of G after it."""
        self._now().hypotheses()
        return self._now().trace(whole("max_general", max_general, 1, 10**9), self._budget())

    def diagram(self, max_members: int = 200) -> Diagram:
        """The Hasse diagram: ``str()`` of it is Graphviz text, and a notebook draws it."""
        members = list(islice(self.members(), whole("max_members", max_members, 1, 2_000) + 1))
        if len(members) > max_members:
            raise BudgetError(
                f"the space has more than {max_members:,} members to draw. Raise max_members, add examples, or "
                "list general_boundary() and specific_boundary()"
            )
        return Diagram(members, self._lattice())

    def _lattice(self) -> Lattice:
        return self._now().hypotheses().lattice

    @property
    def top(self) -> Rule:
        """The rule that matches every row."""
        return Rule()

    @property
    def bottom(self) -> Rule:
        """The rule that matches no row."""
        return self._now().lattice.bottom

    def join(self, a: Rule, b: Rule) -> Rule:
        """The least general rule of the language that is at least as general as both."""
        return self._lattice().join(a, b)

    def meet(self, a: Rule, b: Rule) -> Rule:
        """The most general rule of the language that is at least as specific as both."""
        return self._lattice().meet(a, b)

    def generalisations(self, rule: Rule) -> Iterator[Rule]:
        """The rules of the language just above this one."""
        return self._lattice().generalisations(self._lattice().read(rule))

    def specialisations(self, rule: Rule) -> Iterator[Rule]:
        """The rules of the language just below this one."""
        return self._lattice().specialisations(self._lattice().read(rule))
