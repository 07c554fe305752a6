"""`gabil learn`."""

import warnings
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from gabil._cli.examples import add_example_arguments, read_examples
from gabil._cli.sheet import as_frame
from gabil._estimators.agabil import AGABIL
from gabil._estimators.gabil import GABIL
from gabil._input.columns import Categories, Column
from gabil._input.values import show
from gabil._limits import MAX_FOLDS
from gabil._parameters import whole

SUMMARY = "print the rules of a table and their cross-validated accuracy"


def add_arguments(parser: ArgumentParser) -> None:
    add_example_arguments(parser)
    parser.add_argument("--output", type=Path, metavar="MODEL", help="save the rules as JSON")
    parser.add_argument("--adaptive", action="store_true", help="use AGABIL in place of GABIL")
    parser.add_argument("--max-rules", type=int, metavar="N")
    parser.add_argument("--max-conditions", type=int, metavar="N", help="per rule")
    parser.add_argument("--max-time", type=float, metavar="SECONDS", help="per fit")
    parser.add_argument("--folds", type=int, default=5, metavar="N", help="default: 5; 0 skips the accuracy")
    parser.add_argument("--seed", type=int, default=0, metavar="N")


def _cross_validate(model: Any, columns: dict[str, Column], y: np.ndarray, n_folds: int, seed: int) -> str:
    codes = np.unique(y, return_inverse=True)[1]
    n_folds, n_right = min(n_folds, int(np.bincount(codes).max())), 0
    if n_folds < 2:
        return "No cross-validated accuracy: every class has only one row."
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        for train, test in StratifiedKFold(n_folds, shuffle=True, random_state=seed).split(codes, codes):
            fitted = clone(model).fit(as_frame(columns, len(y), train), y[train])
            n_right += int(np.count_nonzero(fitted.predict(as_frame(columns, len(y), test)) == y[test]))
    accuracy, majority = n_right / len(y), np.bincount(codes).max() / len(y)
    return f"Cross-validated accuracy: {accuracy:.1%} ({n_folds} folds; the commonest class has {majority:.1%})"


def run(options: Namespace) -> None:
    n_folds = options.folds and whole("--folds", options.folds, 2, MAX_FOLDS)
    seed, output = whole("--seed", options.seed, 0, 2**32 - 1), options.output
    examples = read_examples(options)
    if output and output.exists() and output.samefile(options.file):
        raise ValueError("--output names the input file, which would be lost")
    columns, target, y = examples.columns, examples.target, examples.labels
    limits = {name: getattr(options, name) for name in ("max_rules", "max_conditions", "max_time")}
    learner = AGABIL if options.adaptive else GABIL
    model = learner(domains=examples.domains, random_state=seed, **limits)
    rules = model.fit(as_frame(columns, len(y)), y).rules_
    if output:
        rules.save(output)
    n_numeric = sum(not isinstance(c, Categories) and name not in examples.domains for name, c in columns.items())
    print(f"Target: {show(target)}; rows: {len(y):,}; features: {len(columns):,} ({n_numeric:,} numeric)")
    print(f"\n{rules}\n\nTraining accuracy: {model.consistency_:.1%}", flush=True)
    if n_folds:
        print(_cross_validate(model, columns, y, n_folds, seed))
