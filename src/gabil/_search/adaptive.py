"""AGABIL's two passes, and what it keeps between calls."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

from gabil._input.batch import Batch
from gabil._input.values import Value
from gabil._packing.decoding import StoredPopulation, rule_set, store
from gabil._packing.examples import Examples
from gabil._rules.ruleset import RuleSet
from gabil._search.goals import ClassicGoal, GuidedGoal
from gabil._search.held_out import LADDER, Entry, Fold, assign_folds, choose, compare
from gabil._search.options import Options
from gabil._search.planning import Request
from gabil._search.runner import Runner
from gabil._search.task import Outcome
from gabil._search.training import Training


@dataclass
class AdaptiveTraining(Training):
    """Its own checkpoints are those of the second pass, by concept."""

    cv: int | None = None
    salt: int = 0  # it decides which rows each fold holds out
    folds: list[Fold] = field(default_factory=list)
    # What the last first pass compared, the first fold's hypotheses by concept, and the entry that was chosen.
    entries: list[Entry] = field(default_factory=list)
    rungs: dict[str, StoredPopulation] = field(default_factory=dict)
    chosen: int = 0
    levels: list[float] = field(default_factory=list)  # the chosen consistency after each call

    def make_folds(self, cv: int | None) -> None:
        self.cv, self.salt = cv, self.random.getrandbits(32)
        self.folds = [Fold(self.examples.blank()) for _ in range(cv or 1)]

    def state(self) -> dict[str, Any]:
        return super().state() | {
            "cv": self.cv,
            "salt": self.salt,
            "folds": [fold.state() for fold in self.folds],
            "entries": [tuple(entry) for entry in self.entries],
            "rungs": {concept: rungs.state(self.folds[0].examples) for concept, rungs in self.rungs.items()},
            "chosen": self.chosen,
            "levels": list(self.levels),
        }

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        training = super().restore(state)
        training.cv, training.salt, training.chosen = state["cv"], state["salt"], state["chosen"]
        training.folds = [Fold.restore(fold) for fold in state["folds"]]
        training.entries, training.levels = [Entry(*entry) for entry in state["entries"]], list(state["levels"])
        examples = training.folds[0].examples
        training.rungs = {name: StoredPopulation.restore(rungs, examples) for name, rungs in state["rungs"].items()}
        return training

    def _all_examples(self) -> list[Examples]:
        return [self.examples, *(fold.examples for fold in self.folds)]

    def _pack(self, batch: Batch, classes: list[Value], options: Options, target: float, spread: Callable) -> None:
        super()._pack(batch, classes, options, target, spread)
        if len(batch):
            numbers = assign_folds(self.examples.table.n_rows - len(batch), len(batch), self.cv or 4, self.salt)
            for number, fold in enumerate(self.folds):
                fold.add(batch, numbers == number, classes, options, spread)

    def _concepts(self, options: Options) -> tuple[str, ...]:
        if options.concept != "auto" or len(self.examples.classes) > 2 or self.start is not None:
            return (options.concept,)
        if options.classic:
            return ("positive", "negation")
        return ("auto", "positive", "negation")

    def first_pass(self, runner: Runner) -> None:
        options, concepts = runner.options, self._concepts(runner.options)
        goals: dict[str, ClassicGoal | GuidedGoal] = {
            name: ClassicGoal(self.concept(options, name), 1.0, keeps_bands=True, starts_blind=True)
            if options.classic
            else GuidedGoal(self.concept(options, name), LADDER, is_ladder=True)
            for name in concepts
        }
        pairs = [(fold, name) for fold in self.folds for name in concepts]
        requests = [
            Request(fold.examples, options, goals[name], fold.checkpoints.get(name), self.start) for fold, name in pairs
        ]
        with runner.part_of_time(0.6):
            outcomes = runner.run([request.plan() for request in requests], self.random)
        for (fold, name), request, outcome in zip(pairs, requests, outcomes, strict=True):
            fold.checkpoints[name] = request.checkpoint(outcome)
        entries, first = compare(self.folds, concepts, options.classic), self.folds[0]
        rungs = {name: store(first.rungs(name), first.examples) for name in concepts}
        self.entries, self.rungs, self.chosen = entries, rungs, choose(entries, self.folds, options.classic)

    def candidate_rules(self, entry: Entry) -> RuleSet:
        examples = self.folds[0].examples
        return rule_set(examples, self.rungs[entry.concept].under(examples), entry.rung, self.classes)

    def second_pass(self, runner: Runner, afresh: bool = False) -> Outcome:
        options, entry = runner.options, self.entries[self.chosen]
        concept = self.concept(options, entry.concept)
        previous = None if afresh else self.checkpoints.get(entry.concept)
        goal: ClassicGoal | GuidedGoal
        if options.classic:
            # A population bred for one level keeps its quirks at another, so only a search for 100% goes on.
            goes_on = previous is not None and entry.consistency == previous.goal.get("consistency") == 1
            goal = ClassicGoal(concept, entry.consistency, starts_blind=not goes_on)
        else:
            goal = GuidedGoal(concept, LADDER[entry.rung].niches(), effort=2.0)
        # The published second pass starts blind. Any other starts from the candidate, and so does one that
        # may have no time left to start blind.
        start = self.start
        if previous is None and (not options.classic or runner.may_be_cut_short()):
            start = self.candidate_rules(entry)
        request = Request(self.examples, options, goal, previous, start)
        (outcome,) = runner.run([request.plan()], self.random)
        self.checkpoints[entry.concept] = request.checkpoint(outcome)
        return outcome
