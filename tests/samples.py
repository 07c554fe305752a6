"""Seeded random rules and tables with awkward names and values."""

import numpy as np
import pandas as pd

from gabil import RuleSet

TEXTS = ["a,b", "?", "*", "it's", "é", "NA", "01", "1", "AND", "", '"', "}", "x\ny", "missing", "plain", "\\"]
CUTS = [-1e300, -2.5, 0, 0.1, 0.30000000000000004, 3, 1e22]
NOMINAL = {"class": TEXTS[:6], 'a"b': TEXTS[6:], "flag": [False, True], "grade": [1, 2, 7]}
NUMERIC = ["2 w (kg)=?", "x"]


def random_rule(random):
    rule = {}
    for name in random.sample([*NOMINAL, *NUMERIC], random.choice([0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3])):
        if random.random() < 0.1:
            rule[name] = {"missing": random.random() < 0.5}
            continue
        if name in NOMINAL:
            spec = {random.choice(["in", "not_in"]): random.sample(NOMINAL[name], random.randint(0, 2))}
        else:
            spec = {key: random.choice(CUTS) for key in random.choice([["gt"], ["le"], ["gt", "le"]])}
        rule[name] = {**spec, "missing": random.random() < 0.3}
    return rule


def random_pairs(random, most=6):
    labels = random.choice([["no", "o'k", "ELSE"], [-1, 2, 7], [False, True]])
    return [(random_rule(random), random.choice(labels)) for _ in range(random.randint(0, most))], labels[0]


def random_rows(random, n_rows):
    """With missing and unseen values, and numbers on and just above each threshold."""
    numbers = [None, np.inf, -np.inf, *map(float, CUTS), *np.nextafter(CUTS, np.inf).tolist()]
    unseen = {"flag": [], "grade": [9]}
    pools = {name: [*values, None, *unseen.get(name, ["unseen"])] for name, values in NOMINAL.items()}
    pools |= dict.fromkeys(NUMERIC, numbers)
    return [{name: random.choice(pool) for name, pool in pools.items()} for _ in range(n_rows)]


def random_case(random):
    pairs, default = random_pairs(random)
    rows = random_rows(random, 80)
    return pairs, default, RuleSet(pairs, default), rows, pd.DataFrame(rows, dtype=object)


def mixed_table(seed, n_rows=300, noise=0.05, n_classes=2):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({
        "age": random.integers(18, 80, n_rows),
        "score": random.normal(size=n_rows),
        "town": random.choice(list("pqrst"), n_rows),
        "flag": random.random(n_rows) < 0.5,
    })  # fmt: skip
    y = ((X.age > 50) & X.town.isin(["p", "q"]) | (X.score > 0.8) & X.flag).to_numpy().astype(int)
    y = np.where((n_classes > 2) & (X.town == "t"), 2, y)
    y = np.where(random.random(n_rows) < noise, random.integers(n_classes, size=n_rows), y)
    X.loc[random.random(n_rows) < 0.05, "score"] = np.nan
    X.loc[random.random(n_rows) < 0.05, "town"] = None
    return X, y


def noise_table(n_rows, n_features):
    random = np.random.default_rng(0)
    return random.integers(4, size=(n_rows, n_features)), random.integers(2, size=n_rows)
