"""What each subcommand does."""

import csv
import sys
import warnings
from argparse import Namespace
from collections import defaultdict
from itertools import islice
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from gabil._cli import cells
from gabil._cli.files import read_sheet
from gabil._cli.sheet import Sheet, as_frame, find_among
from gabil._estimators.agabil import AGABIL
from gabil._estimators.gabil import GABIL
from gabil._estimators.version_space import VersionSpace
from gabil._input.columns import Categories, Column, as_categories
from gabil._input.values import Value, show
from gabil._limits import MAX_FOLDS
from gabil._native.hitting_sets.budget import BudgetError
from gabil._parameters import whole
from gabil._rules.conditions import Interval
from gabil._rules.ruleset import RuleSet

MOST_GENERAL = 50  # members of G to print


def _split(sheet: Sheet, options: Namespace) -> tuple[dict[str, Column], str, np.ndarray]:
    """The features, the target's name and the labels."""
    ignored = {sheet.find(name) for name in options.ignore}
    names = [name for name in sheet.names if name not in ignored]
    if len(names) < 2:
        raise ValueError(f"a feature and a target are needed, but the columns are {names}; try --delimiter")
    target = names[-1] if options.target is None else sheet.find(options.target)
    is_text = not sheet.is_typed and target not in map(sheet.find, options.nominal)
    y = cells.read_target(target, as_categories(sheet.by_name[target]), is_text)
    return {name: sheet.by_name[name] for name in names if name != target}, target, y


def _domains(sheet: Sheet, columns: dict[str, Column], nominal: set[str]) -> dict[str, Any]:
    domains: dict[str, Any] = {name: sheet.domains[name] for name in columns if name in sheet.domains}
    for name in nominal.intersection(columns).difference(domains):
        domains[name] = sorted(as_categories(columns[name]).used(), key=str)
    return domains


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


def learn(options: Namespace) -> None:
    n_folds = options.folds and whole("--folds", options.folds, 2, MAX_FOLDS)
    seed, output = whole("--seed", options.seed, 0, 2**32 - 1), options.output
    sheet = read_sheet(options)
    if output and output.exists() and output.samefile(options.file):
        raise ValueError("--output names the input file, which would be lost")
    columns, target, y = _split(sheet, options)
    nominal = {sheet.find(name) for name in options.nominal}
    for name, column in columns.items():
        if not sheet.is_typed and name not in nominal:
            columns[name] = cells.read_feature(name, as_categories(column), options.decimal_comma)
    limits = {name: getattr(options, name) for name in ("max_rules", "max_conditions", "max_time")}
    learner = AGABIL if options.adaptive else GABIL
    model = learner(domains=_domains(sheet, columns, nominal), random_state=seed, **limits)
    rules = model.fit(as_frame(columns, len(y)), y).rules_
    if output:
        rules.save(output)
    n_numeric = sum(not isinstance(c, Categories) and name not in nominal for name, c in columns.items())
    print(f"Target: {show(target)}; rows: {len(y):,}; features: {len(columns):,} ({n_numeric:,} numeric)")
    print(f"\n{rules}\n\nTraining accuracy: {model.consistency_:.1%}", flush=True)
    if n_folds:
        print(_cross_validate(model, columns, y, n_folds, seed))


def _load(options: Namespace) -> RuleSet:
    try:
        return RuleSet.load(options.model)
    except ValueError as error:
        raise ValueError(f"{options.model}: {error}") from None


def _as_text(label: Value) -> Value:
    """A leading apostrophe keeps a spreadsheet from running a label as a formula."""
    risky = isinstance(label, str) and len(label) > 1 and label.lstrip().startswith(tuple("=+-@"))
    return f"'{label}" if risky and not cells.is_numeral(str(label)) else label


def predict(options: Namespace) -> None:
    rules = _load(options)
    named: dict[str, set[Value]] = defaultdict(set)
    numeric = set()
    for name, condition in (test for rule, _ in rules for test in rule._conditions.items()):
        if isinstance(condition, Interval):
            numeric.add(name)
        named[name].update(() if isinstance(condition, Interval) else condition.values)
    sheet = read_sheet(options, rules.features or list(named))
    nominal, columns = {sheet.find(name) for name in options.nominal}, {}
    for name, values in named.items():
        found = sheet.find(name)
        column = sheet.by_name[found]
        if name not in numeric:
            column = cells.read_tested_values(found, as_categories(column), values, found in nominal)
        elif isinstance(column, Categories):
            column = cells.read_tested_numbers(found, column, options.decimal_comma)
        columns[name] = column
    deciding = rules.apply(as_frame(columns or sheet.by_name, sheet.n_rows))
    lines = [[_as_text(label)] for label in rules._labels]
    csv.writer(sys.stdout, lineterminator="\n").writerows([["prediction"], *map(lines.__getitem__, deciding.tolist())])


def show_model(options: Namespace) -> None:
    rules = _load(options)
    print(rules.to_sql() if options.sql else rules)


def version_space(options: Namespace) -> None:
    sheet = read_sheet(options)
    columns, target, y = _split(sheet, options)
    labels = sorted(set(y.tolist()))
    positive = labels[-1]
    if options.positive is not None:
        known = sheet.domains.get(target, labels)
        positive = find_among(options.positive, known, f"the target {target!r} has no label")
    domains = _domains(sheet, columns, set())
    for name, values in domains.items():
        domains[name] = [*values, *as_categories(columns[name]).used().intersection([None])]
    space = VersionSpace(options.language, domains, positive).fit(as_frame(columns, len(y)), y)
    if options.trace or options.dot:
        for text in space.trace() if options.trace else [str(space.diagram())]:
            print(text)
        return
    print(f"Positive: {show(target)} = {show(positive)}")
    for rule in space.specific_boundary():
        print(f"S: {rule}")
    for index, rule in enumerate(islice(space.general_boundary(), MOST_GENERAL + 1)):
        print(f"G: {rule if index < MOST_GENERAL else '... and more'}")
    try:
        print(f"Hypotheses: {space.count():,}")
    except BudgetError:
        print("Hypotheses: too hard to count exactly; add examples, or leave out columns with --ignore")


def paper(options: Namespace) -> None:
    from gabil._paper import experiments, figures, report

    n_runs, seed = whole("--runs", options.runs, 2, 10_000), whole("--seed", options.seed, 0, 4_000)
    options.output.mkdir(parents=True, exist_ok=True)
    wanted = [*experiments.PUBLISHED, *experiments.GUIDED * options.guided]
    results = experiments.run_cells(wanted, n_runs, seed, options.jobs, verbose=True)
    text = report.write(results)
    print(text)
    (options.output / "tables.md").write_text(text + "\n", encoding="utf-8")
    figures.draw_learning_curves(results).savefig(options.output / "figures-3-6.png")
    figures.draw_levels(results).savefig(options.output / "figures-7-10.png")
