"""The estimator interface of GABIL and AGABIL."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from typing import Any, Generic, Self, TypeVar

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from gabil._estimators.base import TableEstimator, read_classes
from gabil._input.batch import Batch, merge_classes, read_batch
from gabil._input.columns import Frame, read_frame
from gabil._input.values import Value
from gabil._packing.schema import read_domains
from gabil._parameters import new_random
from gabil._rules.ruleset import RuleSet
from gabil._search.options import Options, read_options
from gabil._search.runner import Call, Outcome
from gabil._search.searcher import rule_set
from gabil._search.trainer import Trainer

T = TypeVar("T", bound=Trainer)


@contextmanager
def _column_map(frame: Frame, options: Options) -> Iterator[Callable]:
    """A `map` over columns, threaded where the table is large enough to gain."""
    if options.n_threads == 1 or frame.n_rows < 8_192:
        yield map
    else:
        with ThreadPoolExecutor(options.n_threads) as pool:
            yield pool.map


@contextmanager
def _noting_kept_rows(trainer: Trainer) -> Iterator[None]:
    """Rows are appended in place, so an error in the search, as from a user's function, cannot take them back."""
    n_before = trainer.examples.table.n_rows
    try:
        yield
    except BaseException as error:
        if trainer.examples.table.n_rows > n_before:
            error.add_note("The learner has kept the rows of this call, so do not pass them to partial_fit again.")
        raise


class GeneticLearner(ClassifierMixin, TableEstimator, Generic[T]):
    concept: str
    domains: Any
    random_state: Any
    rules_: RuleSet
    consistency_: float
    stop_reason_: str
    history_: np.ndarray
    _trainer: T
    _trainer_type: type[T]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.concept == "auto"
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learns from these rows alone. An error leaves the learner as it was."""
        return self._learn(X, y, sample_weight, None, first=True, streaming=False)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Adds these rows to all earlier ones, and continues the search if the model needs it."""
        return self._learn(X, y, sample_weight, classes, first=not hasattr(self, "_names"), streaming=True)

    def predict(self, X: Any) -> np.ndarray:
        deciding = self._apply(X)
        return self.classes_.take(self.rules_._codes()).take(deciding)

    def predict_proba(self, X: Any) -> np.ndarray:
        frame = self._read_again(X)
        return self.rules_.predict_proba(frame)

    def _apply(self, X: Any) -> np.ndarray:
        frame = self._read_again(X)
        return self.rules_.apply(frame)

    def _check_own_options(self, options: Options) -> None:
        raise NotImplementedError

    def _train(self, trainer: T, batch: Batch, classes: list[Value], call: Call, spread: Callable) -> Outcome:
        """Adds the batch to the trainer and searches."""
        raise NotImplementedError

    def _learn(self, X: Any, y: Any, sample_weight: Any, declared: Any, first: bool, streaming: bool) -> Self:
        options = read_options(self)
        self._check_own_options(options)
        with Call(options) as call:
            if first:
                frame = read_frame(X)
                names = [frame.name(index) for index in range(frame.n_columns)]
                domains, random = read_domains(self.domains, names), new_random(self.random_state)
                trainer = self._trainer_type(names, domains, streaming, random, options.initial_rules)
            else:
                frame, trainer = self._read_again(X), self._trainer
            with _column_map(frame, options) as spread:
                batch = read_batch(frame, y, sample_weight, spread)
                classes = merge_classes(trainer.classes, batch.labels.used(), read_classes(declared))
                with nullcontext() if first else _noting_kept_rows(trainer):
                    outcome = self._train(trainer, batch, classes, call, spread)
            self._publish(trainer, outcome)
            if first:
                self._note_columns(frame)
            if first or len(classes) > len(self.classes_):
                self._note_classes(classes, y)
        return self

    def _publish(self, trainer: T, outcome: Outcome) -> None:
        self.rules_ = rule_set(trainer.examples, outcome.population, 0, trainer.classes)
        self._trainer, self.history_, self.stop_reason_ = trainer, outcome.history, outcome.reason
        self.consistency_ = self.rules_._consistency()
