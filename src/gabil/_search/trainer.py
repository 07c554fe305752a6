"""What a genetic learner keeps between calls: its examples, its populations and its random stream."""

from collections.abc import Callable, Sequence
from random import Random

import numpy as np

from gabil._input.batch import Batch, merge_classes
from gabil._input.values import Value
from gabil._native.data.population import Population
from gabil._native.loop.evolution import HISTORY
from gabil._packing.examples import Examples
from gabil._packing.schema import Domains
from gabil._rules.ruleset import RuleSet
from gabil._search.options import Options
from gabil._search.runner import Outcome
from gabil._search.searcher import Concept


class Trainer:
    def __init__(
        self, names: Sequence[str], domains: Domains, streaming: bool, random: Random, start: RuleSet | None
    ) -> None:
        self.examples = Examples(names, domains, streaming, () if start is None else start._rules)
        self.random, self.start = random, start
        self.classes: list[Value] = []  # those of the examples, and those declared or seen without weight
        self.majority: Value | None = None

    def add(self, batch: Batch, classes: list[Value], options: Options, target: float, spread: Callable) -> Batch:
        """Keeps and returns the rows that have weight, or raises and changes nothing."""
        batch = _weighty_rows(batch, options)
        if not len(batch) and not self.examples.parts:
            raise ValueError("every row has a weight of zero, so there is nothing to learn from")
        started = () if self.start is None else self.start._labels
        searched = merge_classes(self.examples.classes, batch.labels.used(), started)
        self._check_labels(searched, classes, options)
        first = not self.examples.parts
        if len(batch):
            self.examples.add([batch], searched, target, spread)
        if first and self.start is not None:
            for rule in self.start._rules:
                self.examples.schema.check(rule)
        self.examples.weigh(options.class_weight)
        self.classes = classes
        return batch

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
            for label in (label for label in options.class_weight if label not in classes):
                # A stream may yet bring the label, unless it is only another spelling of a known one.
                if unweighted and (not self.examples.streaming or str(label).casefold() in unweighted):
                    raise ValueError(f"class_weight names {label!r}, which is not among the classes {classes[:20]}")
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
        return Concept(self.majority, classes[classes[0] == self.majority])

    def constant(self) -> Outcome:
        """The outcome while the examples have only one class."""
        history = np.array([(0, 1.0, 0, 0)], HISTORY)
        return Outcome(Population(self.examples.schema.layout, 1, 1), None, "evolved", history, ())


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
    for label in (label for label in start._labels if label not in classes):
        raise ValueError(
            f"initial_rules use the label {label!r}, which is not among the classes {classes[:20]}; "
            "if it comes later in a stream, pass `classes` to partial_fit"
        )
    if len(start) > options.max_rules:
        raise ValueError(f"initial_rules has {len(start)} rules, more than max_rules={options.max_rules}")
    for rule in (rule for rule in start._rules if rule.n_conditions > options.max_conditions):
        raise ValueError(f"the initial rule '{rule}' has more than max_conditions={options.max_conditions}")
    if options.concept != "auto" and len(searched) == 2:
        default, wanted = _pure_concept(searched, options.pos_label, options.concept)
        if start._labels != (*[wanted] * len(start), default):
            raise ValueError(
                f"concept={options.concept!r} needs initial_rules that all predict {wanted!r}, "
                f"with the default {default!r}"
            )
