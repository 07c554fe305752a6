"""A population that outlives its searches, as batch-incremental learning needs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gabil._input.values import Value
from gabil._native.data.population import Population
from gabil._native.match.scoring import deciding_rules, scores
from gabil._packing.examples import Examples
from gabil._packing.schema import Schema
from gabil._rules.counts import count_rows
from gabil._rules.ruleset import RuleSet
from gabil._search.options import Options
from gabil._search.runner import CUTS, Outcome, Search

# The share of a full guided search that a stream spends on a row that it got wrong.
STREAM_EFFORT = 0.25


class Concept(NamedTuple):
    """The label of the default and of every rule. None leaves it to the search."""

    default: Value | None = None
    label: Value | None = None


class Aim(NamedTuple):
    consistency: float = 1.0
    parsimonies: tuple[float, ...] | None = None  # None for the classic search
    even: bool = False
    bands: bool = False
    fitness: Callable | None = None
    effort: float = 1.0
    afresh: bool = False  # a classic search starts from random hypotheses unless the last answer still fits


def niches(parsimony: float) -> tuple[float, ...]:
    """The population of a guided search whose answer has this parsimony."""
    if parsimony == 0:
        return (0, 0, 0, 0.5)
    return (parsimony, parsimony, parsimony, parsimony / 2)


class Searcher:
    def __init__(self) -> None:
        self.outcome: Outcome | None = None
        self.schema: Schema
        self.classes: list[Value]
        self.key: tuple = ()
        self.aim = Aim()
        # The table and the answer's errors when a search last did any work.
        self.n_searched, self.errors = 0, 0

    def plan(
        self, examples: Examples, options: Options, concept: Concept, aim: Aim, start: RuleSet | None = None
    ) -> Search:
        """Continues from the last outcome, unless it breaks the present limits or concept."""
        layout, classes = examples.schema.layout, examples.classes
        size = options.population_size if aim.parsimonies is None else len(aim.parsimonies)
        key = (size, aim.parsimonies is None, concept, options.max_rules, options.max_conditions)
        bands, effort = None, aim.effort
        if self.outcome is not None and key == self.key:
            population, n_seeded = self._translate(self.outcome.population, examples), size
            if self.outcome.bands is not None:
                bands = self._translate(self.outcome.bands, examples)
            if aim.parsimonies is not None:
                effort *= self._effort(examples, population, aim)
            elif aim.afresh:
                right, table = scores(examples.table, population.take([0]))[0], examples.table
                n_seeded *= abs(right - aim.consistency * table.total) <= examples.unit / 2
        else:
            self.outcome, population, n_seeded = None, Population(layout, len(classes), size), 0
            if start is not None and (len(start) or aim.parsimonies is not None):
                n_seeded = size if aim.even else max(1, size // 2)
                codes = [classes.index(label) for label in start._labels]
                genes = examples.schema.genes(start._rules)
                for index in range(n_seeded):
                    population.set(index, genes, codes[:-1], codes[-1])
        if aim.bands and bands is None:
            bands = Population(layout, len(classes), 3)
        self.key, self.aim = key, aim._replace(fitness=None)
        default, label = (-1 if value is None else classes.index(value) for value in concept)
        rate = min(0.003, 0.1 / layout.n_genes) if options.mutation_rate is None else options.mutation_rate
        return Search(
            examples.table, population, n_seeded, bands, examples.unit, default, label,
            options.max_rules, options.max_conditions, options.max_generations, aim.consistency, aim.fitness,
            options.crossover_rate, rate, options.add_alternative, options.drop_condition,
            aim.parsimonies, aim.even, effort, self.outcome is not None,
        )  # fmt: skip

    def adopt(self, examples: Examples, outcome: Outcome) -> None:
        self.outcome, self.schema, self.classes = outcome, examples.schema, examples.classes
        if len(outcome.history) > 1:
            self.n_searched = examples.table.n_rows
            self.errors = round(examples.table.total * (1 - outcome.history["consistency"][-1]))

    def _effort(self, examples: Examples, population: Population, aim: Aim) -> float:
        """In proportion to the new rows; none for a few that the answer gets right or that cannot move it."""
        assert self.outcome is not None and aim.parsimonies is not None
        table = examples.table
        new = 1 - self.n_searched / table.n_rows
        if aim != self.aim or self.outcome.reason in ("max_generations", *CUTS):
            return 1.0 if aim.fitness is not None else max(STREAM_EFFORT, min(1.0, 2 * new))
        wrong = table.total - scores(table, population)[0] > self.errors
        if new >= 0.05 or (wrong and (new >= 1 / 512 or aim.parsimonies[0] == 0)):
            return max(STREAM_EFFORT, min(1.0, 2 * new))
        return 0.0

    def _translate(self, population: Population, examples: Examples) -> Population:
        """Rules mean the same under any schema, so they carry a population from one to the next."""
        if examples.schema is self.schema:
            return population
        moved = Population(examples.schema.layout, len(examples.classes), len(population))
        codes = [examples.classes.index(label) for label in self.classes]
        for index in range(len(population)):
            rules, labels, default = self.schema.rules(population, index)
            moved.set(index, examples.schema.genes(rules), [codes[label] for label in labels], codes[default])
        return moved


def rule_set(examples: Examples, population: Population, index: int, classes: Sequence[Value]) -> RuleSet:
    """One member with its counts on the training part. `classes` may hold labels that have no rows."""
    rules, codes, default = examples.schema.rules(population, index)
    part, labels = examples.parts[0], [examples.classes[code] for code in (*codes, default)]
    shape = (len(labels), len(examples.classes))
    counts = count_rows(deciding_rules(part.table, population, index), part.table.get_labels(), part.repeats(), shape)
    # Blind variation leaves rules that match nothing and copies of rules. Neither can ever decide a row.
    first = {rules[i]: i for i in reversed(range(len(rules))) if not rules[i].is_empty}
    if len(first) < len(rules):
        kept = sorted(first.values())
        rules, labels, counts = [rules[i] for i in kept], [labels[i] for i in (*kept, -1)], counts[[*kept, -1]]
    weights = examples.class_weights
    if len(classes) > len(examples.classes):
        present = np.isin(np.array(classes, object), np.array(examples.classes, object))
        counts, narrow = np.zeros((len(labels), len(classes))), counts
        counts[:, present] = narrow
        if weights is not None:
            weights = np.ones(len(classes))
            weights[present] = examples.class_weights
    return RuleSet._of(rules, labels, classes, examples.schema.names, counts, weights)
