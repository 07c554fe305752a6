"""AGABIL: GABIL with its consistency chosen from held-out accuracy."""

from collections.abc import Callable
from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np

from gabil._estimators.learner import GeneticLearner
from gabil._input.batch import Batch
from gabil._input.values import Value
from gabil._limits import MAX_FOLDS
from gabil._parameters import whole
from gabil._rules.ruleset import RuleSet
from gabil._search.ladder import PARSIMONIES, Comparison, Entry, Fold, assign_folds, choose, compare
from gabil._search.options import Options, read_options
from gabil._search.runner import Call, Outcome
from gabil._search.searcher import Aim, Searcher, niches, rule_set
from gabil._search.trainer import Trainer


class Candidate(NamedTuple):
    """A hypothesis of the first pass. With `cv` the figures are over all folds, and `rules` is the first's."""

    concept: str
    n_rules: float
    n_conditions: float
    consistency: float
    held_out_accuracy: float
    chosen: bool
    rules: RuleSet


class _Trainer(Trainer):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.salt = self.random.getrandbits(32)
        self.blank = copy(self.examples)
        self.cv: int | None = None
        self.folds: list[Fold] = []
        self.searchers: dict[str, Searcher] = {}  # of the second pass, by concept
        self.comparison, self.chosen = Comparison([], {}), 0
        self.levels: list[float] = []

    def split(self, batch: Batch, cv: int | None, options: Options, spread: Callable) -> None:
        if not self.folds:
            self.cv, self.folds = cv, [Fold(copy(self.blank)) for _ in range(cv or 1)]
        if len(batch):
            numbers = assign_folds(self.examples.table.n_rows - len(batch), len(batch), cv or 4, self.salt)
            for number, fold in enumerate(self.folds):
                fold.add(batch, numbers == number, self.examples.classes, options, spread)

    def concepts(self, options: Options) -> tuple[str, ...]:
        if options.concept != "auto" or len(self.examples.classes) > 2 or self.start is not None:
            return (options.concept,)
        if options.classic:
            return ("positive", "negation")
        return ("auto", "positive", "negation")

    def first_pass(self, call: Call) -> None:
        options, concepts = call.options, self.concepts(call.options)
        aim = Aim(bands=True, afresh=True) if options.classic else Aim(1.0, PARSIMONIES, even=True)
        pairs = [(fold, fold.searchers.setdefault(name, Searcher()), name) for fold in self.folds for name in concepts]
        searches = [
            searcher.plan(fold.examples, options, self.concept(options, name), aim, self.start)
            for fold, searcher, name in pairs
        ]
        with call.part_of_time(0.6):
            outcomes = call.run(searches, self.random)
        for (fold, searcher, _), outcome in zip(pairs, outcomes, strict=True):
            searcher.adopt(fold.examples, outcome)
        self.comparison = compare(self.folds, concepts, options.classic)
        self.chosen = choose(self.comparison, self.folds, options.classic)

    def candidate_rules(self, entry: Entry) -> RuleSet:
        return rule_set(self.folds[0].examples, self.comparison.populations[entry.concept][0], entry.rung, self.classes)

    def second_pass(self, call: Call, afresh: bool = False) -> Outcome:
        options, entry = call.options, self.comparison.entries[self.chosen]
        searcher = self.searchers.setdefault(entry.concept, Searcher())
        if options.classic:
            # A population bred for one level keeps its quirks at another, so only a search for 100% goes on.
            aim = Aim(entry.consistency, afresh=not entry.consistency == searcher.aim.consistency == 1)
        else:
            aim = Aim(1.0, niches(PARSIMONIES[entry.rung]), effort=2.0)
        if afresh:
            searcher.outcome = None
        # The published second pass starts blind. Any other starts from the candidate, and so does one that
        # has no time left to start blind.
        start = self.start
        if searcher.outcome is None and (not options.classic or call.is_cut_short()):
            start = self.candidate_rules(entry)
        search = searcher.plan(self.examples, options, self.concept(options, entry.concept), aim, start)
        (outcome,) = call.run([search], self.random)
        searcher.adopt(self.examples, outcome)
        return outcome


class AGABIL(GeneticLearner[_Trainer]):
    """Learns a rule set whose training consistency is chosen by accuracy on held-out rows.

    A first pass on three quarters of the rows keeps hypotheses of several consistencies, the last quarter
    picks one, and a second pass searches all rows at that level.
    ``AGABIL(search="classic", concept="positive")`` is the learner of Spears and Gordon's "Is Consistency
    Harmful?".

    Parameters
    ----------
    cv : int, optional
        The number of folds to use in place of the single split.
    concept : "auto", "positive" or "negation"
        With "auto" and two classes, held-out accuracy also chooses between the concept and its negation.

    The other parameters are those of `GABIL`.

    Attributes
    ----------
    target_consistency_ : float
        The training consistency of the chosen candidate.
    target_consistencies_ : array
        That level after each call to `fit` or `partial_fit`.
    candidates_ : list
        What the last call compared. Each has `concept`, `n_rules`, `n_conditions`, `consistency`,
        `held_out_accuracy`, `chosen` and `rules`.

    `rules_`, `consistency_`, `stop_reason_` and `history_` are as in `GABIL`, and describe the second pass.
    """

    _trainer_type = _Trainer
    target_consistency_: float

    def __init__(
        self,
        *,
        search: str = "guided",
        cv: int | None = None,
        concept: str = "auto",
        pos_label: Any = None,
        domains: Any = None,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        max_generations: int | None = None,
        max_time: float | None = None,
        initial_rules: RuleSet | None = None,
        n_init: int = 1,
        class_weight: Any = None,
        callback: Callable[[Any], Any] | None = None,
        population_size: int = 100,
        crossover_rate: float = 0.6,
        mutation_rate: float | None = None,
        add_alternative: float = 0.0,
        drop_condition: float = 0.0,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.search = search
        self.cv = cv
        self.concept = concept
        self.pos_label = pos_label
        self.domains = domains
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.max_generations = max_generations
        self.max_time = max_time
        self.initial_rules = initial_rules
        self.n_init = n_init
        self.class_weight = class_weight
        self.callback = callback
        self.population_size = population_size
        self.crossover_rate = crossover_rate
        self.mutation_rate = mutation_rate
        self.add_alternative = add_alternative
        self.drop_condition = drop_condition
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def target_consistencies_(self) -> np.ndarray:
        self._check_fitted()
        return np.array(self._trainer.levels)

    @property
    def candidates_(self) -> list[Candidate]:
        self._check_fitted()
        trainer = self._trainer
        return [
            Candidate(entry.concept, *entry[2:], index == trainer.chosen, trainer.candidate_rules(entry))
            for index, entry in enumerate(trainer.comparison.entries)
        ]

    def select(self, index: int) -> Self:
        """Repeats the second pass for ``candidates_[index]`` in place of the chosen candidate.

        It keeps that candidate's parsimony, or its consistency in a classic search, and so not always its size.
        """
        self._check_fitted()
        trainer, options = self._trainer, read_options(self)
        n_entries = len(trainer.comparison.entries)
        if not n_entries:
            raise ValueError("there are no candidates, because the examples have only one class")
        trainer.chosen = whole("index", index, -n_entries, n_entries - 1) % n_entries
        with Call(options) as call:
            outcome = trainer.second_pass(call, afresh=True)
            trainer.levels[-1] = trainer.comparison.entries[trainer.chosen].consistency
            self._publish(trainer, outcome)
        return self

    def _check_own_options(self, options: Options) -> None:
        if self.cv is not None:
            whole("cv", self.cv, 2, MAX_FOLDS)

    def _train(self, trainer: _Trainer, batch: Batch, classes: list[Value], call: Call, spread: Callable) -> Outcome:
        if trainer.folds and self.cv != trainer.cv:
            raise ValueError("cv cannot change between calls to partial_fit, as each row keeps its fold; use fit")
        kept = trainer.add(batch, classes, call.options, float(call.options.classic), spread)
        trainer.split(kept, self.cv, call.options, spread)
        if len(trainer.examples.classes) == 1:
            trainer.levels.append(1.0)
            return trainer.constant()
        trainer.first_pass(call)
        trainer.levels.append(trainer.comparison.entries[trainer.chosen].consistency)
        return trainer.second_pass(call)

    def _publish(self, trainer: _Trainer, outcome: Outcome) -> None:
        super()._publish(trainer, outcome)
        self.target_consistency_ = trainer.levels[-1]
