"""The learners under comparison, each with its default settings and one thread.

A peer's time leaves out the encoding that it needs. Ours includes it.
"""

import multiprocessing
import os
import select
import subprocess
import tempfile
import time
import warnings
from pathlib import Path
from typing import NamedTuple

import arff
import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

import gabil


class Result(NamedTuple):
    seconds: float
    predicted: np.ndarray | None = None  # None if the time cap cut in, which makes `seconds` a lower bound
    rules: float = np.nan
    conditions: float = np.nan
    named: float = np.nan  # values and thresholds


def is_nominal(column):
    return column.dtype.kind not in "iuf"


def as_categories(*frames):
    both = pd.concat(frames)
    kinds = {name: pd.CategoricalDtype(both[name].dropna().unique()) for name in both if is_nominal(both[name])}
    return [frame.astype(kinds) for frame in frames]


def count_named(rules):
    specs = [spec for rule, _ in rules for spec in rule.to_dict().values()]
    return sum(len(value) if isinstance(value, list) else 1 for spec in specs for value in spec.values())


def ours(learner, **parameters):
    def run(X, y, X_test, cap):
        start = time.perf_counter()
        model = learner(random_state=0, **parameters).fit(X, y)
        seconds, rules = time.perf_counter() - start, model.rules_
        return Result(seconds, model.predict(X_test), len(rules), rules.n_conditions, count_named(rules))

    return run


def boosting(X, y, X_test, cap):
    # It cannot bin a column that has no value at all.
    X, X_test = as_categories(*(frame.loc[:, X.notna().any()] for frame in (X, X_test)))
    # Its early stopping, on past 10,000 rows, splits by class and fails on a class of one row.
    kept = np.bincount(y)[y] > (len(y) > 10_000)
    with threadpool_limits(1):
        start = time.perf_counter()
        model = HistGradientBoostingClassifier(random_state=0).fit(X[kept], y[kept])
        return Result(time.perf_counter() - start, model.predict(X_test))


def _wittgenstein(X, y, X_test):
    """It learns two classes, so more take one model each."""
    import wittgenstein

    warnings.simplefilter("ignore")
    X, X_test = (frame.astype({c: object for c in frame if is_nominal(frame[c])}) for frame in (X, X_test))
    classes, counts = np.unique(y, return_counts=True)
    wanted = classes if len(classes) > 2 else classes[[counts.argmin()]]
    predicted, seconds, rules = np.full(len(X_test), classes[counts.argsort(kind="stable")[-1]]), 0.0, []
    for label in sorted(wanted, key=lambda label: -np.count_nonzero(y == label)):
        model, start = wittgenstein.RIPPER(random_state=0), time.perf_counter()
        model.fit(X.copy(), y == label, pos_class=True)
        seconds += time.perf_counter() - start
        predicted[np.array(model.predict(X_test.copy()), bool)] = label
        rules += model.ruleset_.rules
    conditions = sum(len(rule.conds) for rule in rules)
    return Result(seconds, predicted, len(rules), conditions, conditions)


def wittgenstein_ripper(X, y, X_test, cap):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            # The slack covers importing and predicting, so that the cap is a true lower bound on fitting.
            return pool.apply_async(_wittgenstein, (X, y, X_test)).get(1.1 * cap + 1)
        except multiprocessing.TimeoutError:
            return Result(cap)


class JRip:
    """Weka's RIPPER, timed inside one JVM that has been warmed up on a made-up table."""

    def __init__(self):
        self.process = None

    def start(self):
        jar, source = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"), Path(__file__).with_name("Ripper.java")
        if not Path(jar).exists():
            raise SystemExit(f"{jar} is missing: install Debian's weka, or set WEKA_JAR")
        command = ["java", "-XX:+UseSerialGC", "-cp", jar, str(source)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        random = np.random.default_rng(0)
        X = pd.DataFrame({"a": random.random(3000), "b": random.random(3000), "c": random.choice(list("pqr"), 3000)})
        y = ((X.a + X.b > 1) ^ (X.c == "p") ^ (random.random(3000) < 0.05)).to_numpy().astype(int)
        for _ in range(10):
            self(X, y, X, 60)

    def __call__(self, X, y, X_test, cap):
        if self.process is None:
            self.start()
        with tempfile.TemporaryDirectory() as folder:
            for name, frame, labels in zip("ab", as_categories(X, X_test), (y, [0] * len(X_test)), strict=True):
                write_arff(Path(folder, name), frame, labels, y.max() + 1)
                print(Path(folder, name), file=self.process.stdin, flush=True)
            if not select.select([self.process.stdout], [], [], cap + 3)[0]:
                self.process.kill()
                self.process.wait()
                self.process = None
                return Result(cap)
            seconds, rules, conditions, *predicted = map(float, self.process.stdout.readline().split())
        return Result(seconds, np.array(predicted, int), rules, conditions, conditions)


def write_arff(path, frame, labels, n_classes):
    attributes, columns = [], []
    for index, (_, column) in enumerate(frame.items()):
        nominal = column.dtype == "category"
        attributes.append((f"x{index}", [*map(str, range(len(column.cat.categories)))] if nominal else "NUMERIC"))
        cells = column.cat.codes.astype(str) if nominal else column
        columns.append(cells.astype(object).where(column.notna(), None))
    attributes.append(("y", [*map(str, range(n_classes))]))
    rows = list(zip(*columns, map(str, labels), strict=True))
    path.write_text(arff.dumps({"relation": "rows", "attributes": attributes, "data": rows}))


LEARNERS = {
    "GABIL": ours(gabil.GABIL),
    "GABIL-2": ours(gabil.GABIL, n_jobs=2),
    "AGABIL": ours(gabil.AGABIL),
    "JRip": JRip(),
    "HGB": boosting,
    "wittgenstein": wittgenstein_ripper,
}
