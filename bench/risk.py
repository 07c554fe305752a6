"""Compares the learners of risk on every two-class CSV file in a folder, and prints Markdown.

The last column is the class, and an empty cell is missing. The rarer class is the positive one. The folds are
StratifiedKFold(5, shuffle=True). Every learner has one thread. A peer's time leaves out the encoding that it needs,
and ours includes it.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from compare import geometric_mean
from imodels import FIGSClassifier
from peers import as_categories, is_nominal
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from gabil import GABIL, RuleScorer


def raw(X, X_test):
    return X, X_test


def one_hot(X, X_test):
    nominal = [name for name in X if is_nominal(X[name])]
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), nominal),
        remainder=make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler()),
    )
    return encoder.fit_transform(X), encoder.transform(X_test)


def tree(n_splits):
    return DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=n_splits + 1, min_samples_leaf=20, random_state=0)


# By name: the encoding, and a function that makes the learner.
LEARNERS = {
    "scorecard-7": (raw, lambda: RuleScorer(max_total_conditions=7, random_state=0)),
    "scorecard-15": (raw, lambda: RuleScorer(max_total_conditions=15, random_state=0)),
    "scorecard": (raw, lambda: RuleScorer(random_state=0)),
    "list-15": (raw, lambda: GABIL(objective="log_loss", max_total_conditions=15, random_state=0)),
    "tree-7": (one_hot, lambda: tree(7)),
    "tree-15": (one_hot, lambda: tree(15)),
    "FIGS-7": (one_hot, lambda: FIGSClassifier(max_rules=7, random_state=0)),
    "FIGS-15": (one_hot, lambda: FIGSClassifier(max_rules=15, random_state=0)),
    "logistic": (one_hot, lambda: LogisticRegression(max_iter=1_000)),
    "boosting": (
        as_categories,
        lambda: HistGradientBoostingClassifier(max_leaf_nodes=8, max_iter=500, early_stopping=True, random_state=0),
    ),
}


def count_size(model):
    """The conditions or splits, and the values and thresholds that they name."""
    if isinstance(model, RuleScorer | GABIL):
        rules = model.scorecard_ if isinstance(model, RuleScorer) else model.rules_
        specs = [spec for rule, _ in rules for spec in rule.to_dict().values()]
        named = [value for spec in specs for key, value in spec.items() if key != "order"]
        return rules.n_conditions, sum(len(value) if isinstance(value, list) else 1 for value in named)
    if isinstance(model, DecisionTreeClassifier):
        return (model.get_n_leaves() - 1,) * 2
    return (getattr(model, "complexity_", np.nan),) * 2


def calibration_error(y, risks):
    """The mean gap between predicted and observed rates in ten groups of about equal size, tied risks together."""
    groups = np.searchsorted(np.quantile(risks, np.linspace(0.1, 0.9, 9)), risks)
    return abs(np.bincount(groups, risks - y)).sum() / len(y)


def measure(X, y, learner, seed):
    encode, make = LEARNERS[learner]
    held_out, folds = np.empty(len(y)), []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=seed).split(X, y):
        (X_train, X_test), model = encode(X.iloc[train], X.iloc[test]), make()
        start = time.perf_counter()
        model.fit(X_train, y[train])
        seconds = time.perf_counter() - start
        # Without this option FIGS passes its leaves' rates through a softmax.
        options = {"use_clipped_prediction": True} if isinstance(model, FIGSClassifier) else {}
        held_out[test] = risks = model.predict_proba(X_test, **options)[:, 1]
        loss = log_loss(y[test], risks.clip(0.001, 0.999))
        folds.append((roc_auc_score(y[test], risks), loss, *count_size(model), seconds))
    means = pd.DataFrame(folds, columns=["auc", "log_loss", "conditions", "named", "seconds"]).mean()
    return {"learner": learner, **means, "calibration": calibration_error(y, held_out)}


def print_markdown(corner, frame):
    print(f"| {corner} |", " | ".join(frame.columns), "|")
    print("|---" + "|--:" * frame.shape[1] + "|")
    for name, row in frame.iterrows():
        print(f"| {name} |", " | ".join(cell.replace("nan", "") for cell in row), "|")
    print()


def print_summary(results):
    by_learner = results.groupby("learner", sort=False)
    summary = {
        "AUC": by_learner.auc.mean().map("{:.4f}".format),
        "log-loss": by_learner.log_loss.mean().map("{:.4f}".format),
        "calibration error": by_learner.calibration.mean().map("{:.3f}".format),
        "conditions": by_learner.conditions.mean().map("{:.1f}".format),
        "values and thresholds": by_learner.named.mean().map("{:.1f}".format),
        "fit, ms": (1_000 * by_learner.seconds.agg(geometric_mean)).map("{:.0f}".format),
    }
    print_markdown("learner", pd.DataFrame(summary))
    by_table = results.pivot(index="table", columns="learner")
    print_markdown("AUC", by_table.auc[results.learner.unique()].map("{:.3f}".format))
    if {"scorecard-15", "FIGS-15"} <= set(results.learner):
        ahead = by_table.auc["scorecard-15"] > by_table.auc["FIGS-15"]
        speed = geometric_mean(by_table.seconds["FIGS-15"] / by_table.seconds["scorecard-15"])
        print(f"At 15 conditions the scorecard's AUC is above that of FIGS on {ahead.sum()} of {len(ahead)} tables.")
        print(f"It fits {speed:.1f} times as fast, in the geometric mean.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--learners", nargs="+", choices=LEARNERS, default=list(LEARNERS))
    parser.add_argument("--seed", type=int, default=0, help="shuffles the folds")
    parser.add_argument("--save", type=Path, help="also write every table's figures as CSV")
    options = parser.parse_args()
    results = []
    for path in sorted(options.folder.glob("*.csv")):
        X = pd.read_csv(path, keep_default_na=False, na_values=[""])
        labels = X.pop(X.columns[-1])
        if labels.nunique() != 2:
            print(f"{path.stem}: skipped, because it has {labels.nunique()} classes", file=sys.stderr)
            continue
        print(path.stem, file=sys.stderr)
        X, y = X.dropna(axis=1, how="all"), (labels == labels.value_counts().idxmin()).to_numpy(int)
        with threadpool_limits(1):
            results += [{"table": path.stem, **measure(X, y, name, options.seed)} for name in options.learners]
    if not results:
        raise SystemExit(f"there are no two-class CSV files in {options.folder}")
    if options.save:
        pd.DataFrame(results).to_csv(options.save, index=False)
    print_summary(pd.DataFrame(results))


if __name__ == "__main__":
    main()
