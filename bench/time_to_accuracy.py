"""Measures how soon GABIL reaches a rival's held-out accuracy, with the lowest `effort` that does, and prints Markdown.

The rival is JRip, or the default fit of another version of gabil. The files and the folds are those of compare.py.
The effort is picked by the held-out accuracy, so the figures say what can be reached, not what a user can foresee.
"""

import argparse
import pickle
import subprocess
import warnings
from pathlib import Path

import numpy as np
from compare import LARGE, geometric_mean, read_table, split
from pandas import Series
from peers import LEARNERS, Result, ours

from gabil import GABIL

EFFORTS = (0.001, 0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.5, 1, 2)
SMALL = 700
# A fit that takes under this many seconds is repeated, for either side, and its best time counts.
BRIEF = 1.0
OTHER_VERSION = """
import pickle, sys, time
from gabil import GABIL
X, y, X_test = pickle.load(sys.stdin.buffer)
GABIL(random_state=0).fit(X[:200], y[:200])
start = time.perf_counter()
model = GABIL(random_state=0).fit(X, y)
pickle.dump((time.perf_counter() - start, model.predict(X_test)), sys.stdout.buffer)
"""


def other_version(python):
    def run(X, y, X_test, cap):
        answer = subprocess.check_output([python, "-I", "-c", OTHER_VERSION], input=pickle.dumps((X, y, X_test)))
        return Result(*pickle.loads(answer))

    return run


def measure(learner, X, y, folds, cap):
    """The mean seconds and accuracy. The accuracy is NaN if a fit passed the cap."""
    figures = []
    for train, test in folds:
        task = X.iloc[train], y[train], X.iloc[test], cap
        result = learner(*task)
        seconds = min([result.seconds] + [learner(*task).seconds for _ in range(2 * (result.seconds < BRIEF))])
        figures.append((seconds, np.nan if result.predicted is None else 100 * np.mean(result.predicted == y[test])))
    return np.mean(figures, axis=0)


def race(rival, X, y, folds, cap):
    """The cells of a table's line, and how many times as soon we reach the rival's accuracy: 0 if never."""
    their_seconds, their_accuracy = measure(rival, X, y, folds, cap)
    theirs = f"{their_accuracy:.2f} | {1e3 * their_seconds:,.1f}"
    for effort in EFFORTS:
        seconds, accuracy = measure(ours(GABIL, effort=effort), X, y, folds, cap)
        if accuracy >= their_accuracy - 1e-9:
            ratio = their_seconds / seconds
            return f"{theirs} | {effort:g} | {accuracy:.2f} | {1e3 * seconds:,.1f} | {ratio:,.1f}", ratio
    return f"{theirs} | none | | |", 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--small", action="store_true", help=f"the tables of under {SMALL} rows, not the large ones")
    parser.add_argument("--rival", metavar="PYTHON", help="an interpreter that has another version of gabil")
    parser.add_argument("--folds", type=int, default=5, help="run only the first few folds")
    parser.add_argument("--cap", type=float, default=900, help="seconds per fit of JRip")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "The least populated class")
    rival, ratios = other_version(options.rival) if options.rival else LEARNERS["JRip"], {}
    print("| table | rival % | rival ms | effort | GABIL % | GABIL ms | times as soon |\n|---" + "|--:" * 6 + "|")
    paths = (path for folder in options.folders for path in folder.glob("*.csv"))
    for path in sorted(paths, key=lambda path: path.name):
        X, y = read_table(path)
        if len(y) < SMALL if options.small else len(y) >= LARGE:
            cells, ratios[path.stem] = race(rival, X, y, split(X, y)[: options.folds], options.cap)
            print(f"| {path.stem} | {cells} |", flush=True)
    ratios = Series(ratios)
    print(f"\n- Reached on {(ratios > 0).sum()} of {len(ratios)} tables, and sooner on {(ratios > 1).sum()}.")
    print(f"- Geometric mean where it is reached: {geometric_mean(ratios[ratios > 0]):.1f} times as soon.")


if __name__ == "__main__":
    main()
