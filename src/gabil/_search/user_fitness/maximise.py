"""The search under a user's fitness.

The guided operators count errors, so on their own they would breed for accuracy. Scouts therefore learn under the
class weights that the fitness implies, and the search then takes turns with a climb on the fitness itself.
"""

import copy
import math
from collections.abc import Callable
from dataclasses import replace
from random import Random

import numpy as np

from gabil._native.data.population import Population
from gabil._packing.examples import Examples
from gabil._search.goals import GuidedGoal, Parsimony
from gabil._search.options import Options
from gabil._search.planning import Request
from gabil._search.plans import GuidedPlan
from gabil._search.runner import Runner
from gabil._search.task import Outcome
from gabil._search.training import Training
from gabil._search.user_fitness.climb import MOST_FREE_CONDITIONS, Climb, RuleList, most_conditions
from gabil._search.user_fitness.function import Fitness, PricedFitness
from gabil._search.user_fitness.one_condition import add_fittest_cuts

# A step of the climb holds a count for every gene and pair of classes, and its slopes cost the classes to the fourth.
MOST_CLASSES, MOST_COUNTS = 32, 2**23
# The best single condition takes a step for each pair of classes. With more, it is sought only if it is the answer.
FEW_CLASSES = 6
N_TURNS = 3
PARSIMONY = 1.0  # the weight of the bits of conditions against those of errors, where no limit holds the size
SCOUTS_SHARE = 0.6  # of the time that is left


def needs_cells(options: Options) -> bool:
    """Whether `maximise` looks for thresholds in the cells themselves, so that the examples must keep them."""
    return not options.classic and most_conditions(options) == 1


def maximise(function: Callable, request: Request, training: Training, runner: Runner) -> Outcome:
    """Answers the request with the user's function as the fitness. The classic search only selects by it."""
    if request.options.classic:
        plan = request._replace(goal=request.goal._replace(fitness=Fitness(function, training))).plan()
        return runner.run([plan], training.random)[0]
    return _guided(function, request, training, runner)


def _guided(function: Callable, request: Request, training: Training, runner: Runner) -> Outcome:
    examples, language, random = request.examples, request.plan().task.language, training.random
    n_classes = len(examples.classes)
    can_climb = (
        request.options.max_generations > 0
        and n_classes <= MOST_CLASSES
        and examples.table.layout.n_genes * n_classes**2 <= MOST_COUNTS
    )
    has_one_condition = most_conditions(language) == 1
    if can_climb and has_one_condition:
        with runner.holding_ctrl_c(), runner.part_of_time(0.5):
            add_fittest_cuts(examples, language, Fitness(function, training), runner.is_over)
    fitness = Fitness(function, training)
    plan = request._replace(goal=request.goal._replace(fitness=fitness)).plan()
    assert isinstance(plan, GuidedPlan)
    climb = Climb(examples, language, fitness, runner.is_over)
    if can_climb and (has_one_condition or n_classes <= FEW_CLASSES):
        with runner.holding_ctrl_c(), runner.part_of_time(0.5):
            climb.try_one_condition()
    if not plan.task.n_seeded:
        with runner.part_of_time(SCOUTS_SHARE):
            plan = _seeded(plan, _scout(request, len(plan.task.population), climb, runner, random))
    if most_conditions(language) > MOST_FREE_CONDITIONS:
        with runner.holding_ctrl_c():
            priced = PricedFitness(fitness, _price_of_condition(plan.task.population, fitness, runner))
            plan = replace(plan, task=plan.task._replace(fitness=priced))
    for _ in range(N_TURNS):
        (outcome,) = runner.run([plan], random)
        if not can_climb:
            return outcome
        found = RuleList(*outcome.population.get(0))
        climb.offer(found)
        with runner.holding_ctrl_c():
            climb.run()
        if not climb.is_ahead_of(found):
            break
        outcome = _with_answer(outcome, climb)
        if has_one_condition or outcome.reason == "max_generations" or runner.is_over():
            break
        plan = _seeded(plan, outcome.population)
    return outcome._replace(reason=runner.cut or outcome.reason)


def _price_of_condition(population: Population, fitness: Fitness, runner: Runner) -> float:
    """The fitness of as many errors as take the same bits to name, near the fittest member."""
    all_counts = fitness.counts(population)
    counts = all_counts[fitness.of_trials(all_counts).argmax()]
    costs, totals = fitness.error_costs(counts, runner.is_over), counts.sum(axis=1)
    right, wrong = costs @ counts.diagonal(), costs @ (totals - counts.diagonal())
    mean_cost = (right + wrong) / totals.sum()
    if not mean_cost:
        return 0.0
    bits_per_error = max(1.0, math.log2((right + mean_cost) / (wrong + mean_cost)))
    return PARSIMONY * math.log2(population.layout.n_genes) * mean_cost / bits_per_error


def _seeded(plan: GuidedPlan, population: Population) -> GuidedPlan:
    return replace(plan, task=plan.task._replace(population=population, n_seeded=len(population)))


def _with_answer(outcome: Outcome, climb: Climb) -> Outcome:
    """The outcome with the climb's list as its answer, and as the best of its last generation."""
    answer, population, history = climb.population(climb.best), outcome.population.copy(), outcome.history.copy()
    population.put(0, answer)
    (counts,) = climb.fitness.counts(answer)
    history[-1] = (history["generation"][-1], counts.trace() / counts.sum(), *answer.sizes()[0])
    return outcome._replace(population=population, history=history)


def _scout(request: Request, size: int, climb: Climb, runner: Runner, random: Random) -> Population:
    """Lists learnt under class weights. The first has none, and each next has those that suit the fittest so far."""
    examples, fitness = request.examples, climb.fitness
    goal = GuidedGoal(request.goal.concept, Parsimony(1).niches(), effort=0.5)
    population, prices = climb.population(*[climb.best] * size), np.ones(len(examples.classes))
    for niche in range(size):
        tilted = _tilted(examples, prices) if niche else examples
        (outcome,) = runner.run([Request(tilted, request.options, goal).plan()], random)
        population.put(niche, outcome.population.take([0]))
        with runner.holding_ctrl_c():
            climb.offer(RuleList(*outcome.population.get(0)))
            (counts,) = fitness.counts(climb.population(climb.best))
            costs = fitness.error_costs(counts, runner.is_over)
            if costs.any():
                implied = (costs / np.average(costs, weights=counts.sum(axis=1))).clip(0.01, 100)
                prices = np.sqrt(prices * implied) if niche else implied
        if runner.is_over():
            break
    return population


def _tilted(examples: Examples, prices: np.ndarray) -> Examples:
    """A copy with further class weights. Searches may share the table, so its own weights must stay."""
    tilted = copy.copy(examples)
    tilted.parts = [replace(examples.parts[0], table=copy.copy(examples.table))]
    weights = prices if examples.class_weights is None else prices * examples.class_weights
    tilted.weigh(dict(zip(examples.classes, weights.tolist(), strict=True)))
    return tilted
