from gabil._native.hitting_sets.budget import Budget
from gabil._native.hitting_sets.graph import DecisionGraph
from gabil._native.hitting_sets.problem import Problem

def build_graph(
    problem: Problem, max_errors: int, required: list[tuple[int, int] | frozenset[int] | None], budget: Budget
) -> DecisionGraph: ...
