"""Learnt rules as 0/1 features."""

from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin, clone
from sklearn.utils import Tags

from gabil._estimators.base import TableEstimator
from gabil._estimators.gabil import GABIL
from gabil._input.columns import read_frame
from gabil._rules.ruleset import RuleSet


class RuleFeatures(TransformerMixin, TableEstimator):
    """One column per rule, which is 1 wherever the rule matches, even if an earlier rule does too.

    Parameters
    ----------
    learner : GABIL, AGABIL or RuleSet, optional
        What gives the rules; by default ``GABIL()``. A learner is cloned and fitted, and a rule set is used as
        it is. A model without rules gives one column of ones, named TRUE.
    random_state : optional
        If given, it replaces the learner's.

    Attributes
    ----------
    rules_ : RuleSet
    """

    __module__ = "gabil"

    def __init__(self, learner: Any = None, *, random_state: Any = None) -> None:
        self.learner = learner
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = not isinstance(self.learner, RuleSet)
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        frame, rules = read_frame(X), self.learner
        if not isinstance(rules, RuleSet):
            learner = GABIL() if self.learner is None else clone(self.learner)
            if self.random_state is not None:
                learner.set_params(random_state=self.random_state)
            rules = getattr(learner.fit(X, y), "rules_", None)
            if not isinstance(rules, RuleSet):
                raise TypeError(f"learner must be a GABIL, an AGABIL or a RuleSet, not {self.learner!r}")
        rules._get_matcher().positions(frame)
        self.rules_ = rules
        self._note_columns(frame)
        return self

    def transform(self, X: Any) -> np.ndarray:
        frame = self._read_again(X)
        if not len(self.rules_):
            return np.ones((frame.n_rows, 1))
        return self.rules_._get_matcher().matching(frame).astype(np.float64)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The text of each rule."""
        self._check_fitted()
        if input_features is not None and len(input_features) != self.n_features_in_:
            raise ValueError(f"input_features should have length equal to number of features ({self.n_features_in_})")
        if input_features is not None and self._names is not None and list(input_features) != self._names:
            raise ValueError("input_features is not equal to feature_names_in_")
        return np.array([str(rule) for rule, _ in self.rules_] or ["TRUE"], object)
