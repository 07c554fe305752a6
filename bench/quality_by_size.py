"""Draws the README's picture: held-out quality against model size, beside the peers.

It takes folders of CSV files, in which the last column is the class and an empty cell is missing. The folds are
StratifiedKFold(5, shuffle=True, random_state=0), of which a table of 2,000 rows or more uses the first. A model's size
is the number of values and thresholds that it names, which for a tree is its splits. Each point is a mean over the
tables, under one limit on size. For AUC, gabil's list is that of objective="log_loss".
"""

import argparse
import sys
import warnings
from functools import cache, partial
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import peers
import risk
from joblib import Memory
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, ShuffleSplit, StratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from gabil import GABIL, RuleScorer

LIMITS = (3, 6, 12, 25, 50, None)
TREE_SIZES = (1, 3, 6, 12, 25, 50, 100, 200)
MANY_ROWS = 2_000
JRIP_SECONDS = 600
OURS = {
    "accuracy": {"gabil list": GABIL},
    "roc_auc": {"gabil scorecard": RuleScorer, "gabil list": partial(GABIL, objective="log_loss")},
}
TITLES = {"accuracy": "Held-out accuracy, mean of {} tables", "roc_auc": "Held-out AUC, mean of {} skewed tables"}
COLOURS = {
    "gabil list": "#0072b2",
    "gabil scorecard": "#d55e00",
    "decision tree": "#009e73",
    "RIPPER (JRip)": "#000000",
    "gradient boosting": "#666666",
    "logistic regression": "#aa88aa",
}


def ours(measure, train, test):
    for name, learner in OURS[measure].items():
        for limit in LIMITS:
            model = learner(max_total_conditions=limit, random_state=0).fit(*train)
            yield name, limit, risk.count_size(model)[1], get_scorer(measure)(model, *test)


def trees(measure, train, test):
    """gabil may stop short of a limit, so a tree may too: rows held out of its training rows choose its size."""
    (X, X_test), y = risk.one_hot(train[0], test[0]), train[1]
    inner = (
        KFold(3, shuffle=True, random_state=0)
        if len(y) < MANY_ROWS
        else ShuffleSplit(1, test_size=0.25, random_state=0)
    )

    def tree(n_splits):
        if measure == "roc_auc":
            return risk.tree(n_splits)
        return DecisionTreeClassifier(max_leaf_nodes=n_splits + 1, min_samples_leaf=2, random_state=0)

    scores = {size: cross_val_score(tree(size), X, y, cv=inner, scoring=measure).mean() for size in TREE_SIZES}
    fitted = cache(lambda size: tree(size).fit(X, y))
    for limit in LIMITS:
        model = fitted(max((size for size in TREE_SIZES if limit is None or size <= limit), key=scores.get))
        yield "decision tree", limit, model.get_n_leaves() - 1, get_scorer(measure)(model, X_test, test[1])


def accuracy_peers(train, test):
    for name, peer in {"RIPPER (JRip)": "JRip", "gradient boosting": "HGB"}.items():
        result = peers.LEARNERS[peer](*train, test[0], JRIP_SECONDS)
        if result.predicted is None:
            raise SystemExit(f"JRip did not finish in {JRIP_SECONDS} seconds")
        yield name, None, result.named, np.mean(result.predicted == test[1])


def auc_peers(train, test):
    for name, peer in {"gradient boosting": "boosting", "logistic regression": "logistic"}.items():
        encode, make = risk.LEARNERS[peer]
        X, X_test = encode(train[0], test[0])
        yield name, None, np.nan, get_scorer("roc_auc")(make().fit(X, train[1]), X_test, test[1])


def folds(path):
    X = pd.read_csv(path, keep_default_na=False, na_values=[""])
    y = pd.factorize(X.pop(X.columns[-1]), sort=True)[0]
    X = X.dropna(axis=1, how="all")
    splits = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
    return [[(X.iloc[rows], y[rows]) for rows in split] for split in splits[: 1 if len(y) >= MANY_ROWS else None]]


def measure_peers(measure, path):
    others = accuracy_peers if measure == "accuracy" else auc_peers
    return [trial for fold in folds(path) for trial in chain(trees(measure, *fold), others(*fold))]


def measure_tables(measure, paths, memory):
    for path in paths:
        print(path.stem, file=sys.stderr)
        trials = [trial for fold in folds(path) for trial in ours(measure, *fold)]
        for learner, limit, size, score in trials + memory.cache(measure_peers)(measure, path):
            yield measure, path.stem, learner, limit or np.inf, size, score


def draw_panel(ax, means, title):
    limits = (0.9 * means["size"].min(), 1.15 * means["size"].max())
    for learner, points in means.groupby("learner", sort=False):
        style = {"color": COLOURS[learner], "label": learner}
        if points["size"].isna().all():
            ax.plot(limits, [points.score.item()] * 2, "--", linewidth=1.2, **style)
        elif len(points) == 1:
            ax.plot(points["size"], points.score, "D", markersize=7, **style)
        else:
            ax.plot(points["size"], points.score, "o-", markersize=4, **style)
    ax.set(title=title, xlabel="Values and thresholds in the model", xscale="log", xlim=limits)
    ax.xaxis.set(major_locator=LogLocator(subs=(1, 2, 3, 5)), major_formatter="{x:g}", minor_locator=NullLocator())
    ax.spines[["top", "right"]].set_visible(False)


def draw(means, n_tables, path):
    figure, panels = Figure(figsize=(9.5, 3.3), layout="constrained"), means.groupby("measure", sort=False)
    for ax, (measure, rows) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        draw_panel(ax, rows, TITLES[measure].format(n_tables[measure]))
    lines = {line.get_label(): line for ax in figure.axes for line in ax.lines}
    handles = [lines[name] for name in COLOURS if name in lines]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles), frameon=False, fontsize=9)
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--accuracy", nargs="+", type=Path, default=[], metavar="FOLDER", help="for the left panel")
    parser.add_argument("--auc", nargs="+", type=Path, default=[], metavar="FOLDER", help="two classes, for the right")
    parser.add_argument("--max-rows", type=int, default=10_000, help="leaves out longer tables")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the peers' results by file name, for a rerun")
    parser.add_argument("--output", type=Path, default=Path("quality-by-size.png"))
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "The least populated class")
    results, memory = [], Memory(options.cache, verbose=0)
    for measure, folders in {"accuracy": options.accuracy, "roc_auc": options.auc}.items():
        paths = [path for folder in folders for path in sorted(folder.glob("*.csv"))]
        paths = [path for path in paths if len(pd.read_csv(path, usecols=[0])) <= options.max_rows]
        with threadpool_limits(1):
            results += measure_tables(measure, paths, memory)
    if not results:
        parser.error("name a folder of CSV files with --accuracy or --auc")
    trials = pd.DataFrame(results, columns=["measure", "table", "learner", "limit", "size", "score"])
    by_table = trials.groupby(["measure", "learner", "limit", "table"], sort=False).mean()
    means = by_table.groupby(["measure", "learner", "limit"], sort=False).mean().reset_index()
    draw(means, trials.groupby("measure").table.nunique(), options.output)
    print(means.round({"size": 1, "score": 3}).to_string(index=False))


if __name__ == "__main__":
    main()
