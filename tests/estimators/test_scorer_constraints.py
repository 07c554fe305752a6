"""No constraint on a scorecard is ever broken, although the labels reward breaking each."""

import numpy as np
import pandas as pd
import pytest

from gabil import RuleScorer, RuleSet

GRIDS = {"age": np.arange(-1, 31) + 0.5, "debt": np.linspace(-4, 4, 81), "flag": [False, True], "bit": [0, 1]}


def tempting_rows(rng, n, n_classes):
    X = pd.DataFrame(
        {
            "age": np.where(rng.random(n) < 0.1, np.nan, rng.integers(0, 30, n)),
            "debt": rng.normal(size=n),
            "flag": rng.random(n) < 0.5,
            "bit": rng.integers(2, size=n),
            "town": rng.choice([*"abcdefgh", None], n),
        }
    )
    effects = [
        X.age.between(10, 18),
        X.age.isna(),
        X.debt.abs() > 1,
        X.debt > 1.9,
        X.flag == (X.debt > 0),
        (X.bit == 1) & (X.age > 20),
        X.town.isin([*"abcd"]),
        (X.town != "e") & X.flag,
    ]
    scores = np.array(effects, float).T @ rng.normal(0, 2, (len(effects), n_classes))
    return X, (scores - scores.mean(axis=0) + rng.gumbel(size=scores.shape)).argmax(axis=1)


def random_constraints(rng, n_classes):
    choices = {
        "max_total_conditions": int(rng.integers(3, 9)),
        "max_rules": int(rng.integers(2, 6)),
        "max_conditions": int(rng.integers(1, 3)),
        "min_rows": int(rng.integers(30, 250)),
        "max_values": int(rng.integers(1, 3)),
        "equality_only": True,
        "pos_label": 0,
        "class_weight": "balanced",
        "fixed_rules": RuleSet(
            [({"debt": {"ge": 0.777}, "town": {"not_in": ["a", "b", "c"]}}, 0), ({"age": {"lt": 7}}, 1)], 0
        ),
    }
    constraints = {name: value for name, value in choices.items() if rng.random() < 0.4}
    if n_classes == 2:
        constraints["monotonic_cst"] = {name: int(rng.integers(-1, 2)) for name in GRIDS}
    return constraints


def check(model, X):
    card, fixed = model.scorecard_, [rule for rule, _ in model.fixed_rules or ()]
    rules = [rule for rule, _ in card]
    assert rules[: len(fixed)] == fixed
    assert len(card) <= (model.max_rules or np.inf) and card.n_conditions <= (model.max_total_conditions or np.inf)
    for rule in rules[len(fixed) :]:
        assert rule.n_conditions <= (model.max_conditions or np.inf)
        assert RuleSet([(rule, True)], False).predict(X).sum() >= (model.min_rows or 1)
        for condition in rule.to_dict().values():
            named = condition.get("in", condition.get("not_in", []))
            assert len(named) <= (model.max_values or np.inf)
            assert not model.equality_only or (len(named) <= 1 and not condition.get("not_in"))
    for name, direction in (model.monotonic_cst or {}).items():
        rows = X[:60].loc[X.index[:60].repeat(len(GRIDS[name]))].assign(**{name: np.tile(GRIDS[name], 60)})
        probabilities = model.predict_proba(rows)[:, 0 if model.pos_label == 0 else 1].reshape(60, -1)
        assert (direction * np.diff(probabilities, axis=1) >= 0).all()
    return len(card) - len(fixed)


@pytest.mark.parametrize("seed", range(60))
def test_constraints_hold_in_fits_and_streams(seed):
    rng, n_classes = np.random.default_rng(seed), 3 if seed % 4 == 0 else 2
    (X, y), constraints = tempting_rows(rng, 1_200, n_classes), random_constraints(rng, n_classes)
    weights = rng.uniform(0.1, 4, len(y)) if seed % 3 == 0 else np.ones(len(y))
    model = RuleScorer(**constraints, effort=0.3, random_state=seed)
    if seed % 2:
        model.window = 700 if seed % 5 == 0 else None
        for start in range(0, 1_200, 300):
            rows = slice(start, start + 300)
            check(
                model.partial_fit(X[rows], y[rows], sample_weight=weights[rows]),
                X[: rows.stop].tail(model.window or 1_200),
            )
    else:
        check(model.fit(X, y, weights), X)
    # An empty scorecard would pass every check.
    assert len(model.scorecard_) > 0


def test_limits_may_tighten_in_a_stream():
    X, y = tempting_rows(np.random.default_rng(1), 2_000, 2)
    model = RuleScorer(random_state=0).partial_fit(X[:1_999], y[:1_999])
    assert model.scorecard_.n_conditions > 6
    model.set_params(max_total_conditions=4, min_rows=400, equality_only=True, monotonic_cst={"age": 1, "debt": -1})
    assert check(model.partial_fit(X[1_999:], y[1_999:]), X) > 0
    with pytest.raises(ValueError, match="fixed_rules"):
        model.set_params(fixed_rules=RuleSet([({"debt": {"gt": 0.4321}}, 1)], 0)).partial_fit(X, y)


def test_the_search_works_around_a_constraint():
    """Filtering the free search's rules would leave nothing of the set, or of the interval."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"town": rng.choice([*"abcdefgh"], 4_000), "age": rng.integers(0, 30, 4_000)})
    towns = X.town.isin([*"abc"])
    assert RuleScorer(equality_only=True, random_state=0).fit(X, towns).score(X, towns) == 1
    rising = RuleScorer(monotonic_cst={"age": 1}, random_state=0).fit(X, X.age.between(10, 25))
    assert (rising.predict(X) == (X.age >= 10)).all()


@pytest.mark.filterwarnings("ignore:column 'note'")
@pytest.mark.parametrize("constraint", [{"equality_only": True}, {"max_values": 2}])
def test_pooled_values_are_not_named_in_bulk(constraint):
    notes = [f"note {i}" for i in range(1_500)] + [*"abcde"] * 100
    X, y = pd.DataFrame({"note": notes}), np.arange(2_000) < 1_500
    assert check(RuleScorer(**constraint, random_state=0).fit(X, y), X) > 1
