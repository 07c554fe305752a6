"""What a learner keeps between calls: its examples, its random numbers and the checkpoints of its searches."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import Any, Self

import numpy as np

from gabil._input.batch import Batch, merge_classes
from gabil._input.values import Value
from gabil._native.data.population import Population
from gabil._native.loop.evolution import HISTORY
from gabil._packing.examples import Examples
from gabil._rules.ruleset import RuleSet
from gabil._search.checkpoint import Checkpoint, checkpoints_state, restore_checkpoints
from gabil._search.goals import Concept
from gabil._search.options import Options
from gabil._search.task import Outcome


@dataclass
class Training:
    examples: Examples
    random: Random
    start: RuleSet | None  # the initial rules of the first call
    classes: list[Value] = field(default_factory=list)  # also those that are declared, or seen without weight
    majority: Value | None = None
    checkpoints: dict[str, Checkpoint] = field(default_factory=dict)

    def state(self) -> dict[str, Any]:
        """Plain data for a pickle."""
        return {
            "examples": self.examples.state(),
            "random": self.random.getstate(),
            "start": self.start,
            "classes": self.classes,
            "majority": self.majority,
            "checkpoints": checkpoints_state(self.checkpoints, self.examples),
        }

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        training = cls(Examples.restore(state["examples"]), Random(), state["start"], state["classes"])
        training.random.setstate(state["random"])
        training.majority = state["majority"]
        training.checkpoints = restore_checkpoints(state["checkpoints"], training.examples)
        return training

    def add(self, batch: Batch, classes: list[Value], options: Options, target: float, spread: Callable) -> None:
        """Keeps the rows that have weight. After an error or Ctrl-C, it has kept none.

        Fresh bins are made fine enough for the consistency `target`. `spread` is a `map`, perhaps over threads.
        """
        batch = _weighty_rows(batch, options)
        if not len(batch) and not self.examples.parts:
            raise ValueError("every row has a weight of zero, so there is nothing to learn from")
        started = () if self.start is None else self.start._labels
        searched = merge_classes(self.examples.classes, batch.labels.used(), started)
        self._check_labels(searched, classes, options)
        snapshots, known = [(examples, examples.snapshot()) for examples in self._all_examples()], self.classes
        try:
            self._pack(batch, searched, options, target, spread)
            self.classes = classes
        except BaseException:
            for examples, snapshot in snapshots:
                examples.go_back(snapshot)
            self.classes = known
            raise

    def _all_examples(self) -> list[Examples]:
        return [self.examples]

    def _pack(self, batch: Batch, classes: list[Value], options: Options, target: float, spread: Callable) -> None:
        is_first = not self.examples.parts
        if len(batch):
            self.examples.add([batch], classes, target, spread)
        if is_first and self.start is not None:
            for rule in self.start._rules:
                self.examples.schema.check(rule)
        self.examples.weigh(options.class_weight)

    def _check_labels(self, searched: list[Value], classes: list[Value], options: Options) -> None:
        if options.concept != "auto" and len(searched) > 2:
            raise ValueError(
                f"Only binary classification is supported with concept={options.concept!r}, "
                f"but y has {len(searched)} classes; use concept='auto'"
            )
        known = searched if len(searched) == 2 and options.concept != "auto" else classes
        if options.pos_label is not None and options.pos_label not in known and len(known) > 1:
            raise ValueError(f"pos_label={options.pos_label!r} is not among the classes {known[:20]}")
        if isinstance(options.class_weight, dict):
            unweighted = {str(label).casefold() for label in classes if label not in options.class_weight}
            unknown = [label for label in options.class_weight if label not in classes]
            if self.examples.streaming:
                # A stream may yet bring the label, unless it is only another spelling of a known one.
                unknown = [label for label in unknown if str(label).casefold() in unweighted]
            if unknown and unweighted:
                raise ValueError(f"class_weight names {unknown[0]!r}, which is not among the classes {classes[:20]}")
        if self.start is not None and not self.examples.parts:
            _check_start(self.start, classes, searched, options)

    def concept(self, options: Options, name: str) -> Concept:
        """The classic search cannot change its default, so under "auto" it is the first majority."""
        classes = self.examples.classes
        if name != "auto":
            return _pure_concept(classes, options.pos_label, name)
        if not options.classic:
            return Concept()
        if self.start is not None:
            self.majority = self.start.default
        elif self.majority is None:
            table = self.examples.table
            self.majority = classes[np.bincount(table.get_labels(), table.get_weights()).argmax()]
        if len(classes) > 2 or (self.start is not None and self.majority in self.start._labels[:-1]):
            return Concept(self.majority)
        return Concept(self.majority, classes[1] if classes[0] == self.majority else classes[0])

    def constant(self) -> Outcome:
        """The outcome while the examples have only one class."""
        history = np.array([(0, 1.0, 0, 0)], HISTORY)
        return Outcome(Population(self.examples.schema.layout, 1, 1), "evolved", history, ())


def _pure_concept(classes: list[Value], pos_label: Value | None, name: str) -> Concept:
    negative, positive = classes if pos_label is None or pos_label == classes[1] else classes[::-1]
    return Concept(negative, positive) if name == "positive" else Concept(positive, negative)


def _weighty_rows(batch: Batch, options: Options) -> Batch:
    keep = None if batch.weights is None else batch.weights > 0
    if isinstance(options.class_weight, dict) and not all(options.class_weight.values()):
        weighty = batch.labels.recode({label: w > 0 for label, w in options.class_weight.items()}, bool, True)
        keep = weighty if keep is None else keep & weighty
    if keep is None or keep.all():
        return batch
    kept = batch[keep]
    if kept.weights is not None and (kept.weights == 1).all():
        kept.weights = None
    return kept


def _check_start(start: RuleSet, classes: list[Value], searched: list[Value], options: Options) -> None:
    unknown = [label for label in start._labels if label not in classes]
    if unknown:
        raise ValueError(
            f"initial_rules use the label {unknown[0]!r}, which is not among the classes {classes[:20]}; "
            "if it comes later in a stream, pass `classes` to partial_fit"
        )
    if len(start) > options.max_rules:
        raise ValueError(f"initial_rules has {len(start)} rules, more than max_rules={options.max_rules}")
    too_long = [rule for rule in start._rules if rule.n_conditions > options.max_conditions]
    if too_long:
        raise ValueError(f"the initial rule '{too_long[0]}' has more than max_conditions={options.max_conditions}")
    if options.concept != "auto" and len(searched) == 2:
        default, wanted = _pure_concept(searched, options.pos_label, options.concept)
        if start._labels != (*[wanted] * len(start), default):
            raise ValueError(
                f"concept={options.concept!r} needs initial_rules that all predict {wanted!r}, "
                f"with the default {default!r}"
            )
