"""The first prediction builds the matcher's tables, at a cost in proportion to the rules."""

import pytest

from gabil import RuleSet

CONDITIONS = {"intervals": lambda n: {"gt": n, "le": n + 1}, "values": lambda n: {"not_in": [n]}}


@pytest.mark.parametrize("kind", CONDITIONS)
@pytest.mark.parametrize("n_rules", [300, 1_000])
def test_ten_times_the_rules(speedup, kind, n_rules):
    def first_predictions(n_rules):
        pairs = [({"x0": CONDITIONS[kind](n), "x1": {"le": n}}, n % 2) for n in range(n_rules)]
        rules = list(RuleSet(pairs, 0))
        fresh = [RuleSet(rules, 0) for _ in range(3)]
        # No rule matches this row, so every one is tried.
        return lambda: fresh.pop().predict([[3, n_rules]])

    assert speedup(first_predictions(n_rules), first_predictions(10 * n_rules), rounds=3) <= 20
