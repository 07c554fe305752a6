"""Plots held-out accuracy against the time of a fit as `effort` grows, with JRip and boosting as points.

Each file's last column is the class. It uses the first of the five folds of compare.py.
"""

import argparse
from pathlib import Path

import numpy as np
from compare import read_table, split
from matplotlib.figure import Figure
from peers import LEARNERS, ours

from gabil import GABIL

EFFORTS = (0.001, 0.1, 0.3, 1, 3)


def draw(ax, path, cap):
    X, y = read_table(path)
    train, test = split(X, y)[0]

    def measure(learner):
        result = learner(X.iloc[train], y[train], X.iloc[test], cap)
        return result.seconds, np.nan if result.predicted is None else 100 * np.mean(result.predicted == y[test])

    points = [measure(ours(GABIL, effort=effort)) for effort in EFFORTS]
    ax.plot(*zip(*points, strict=True), "o-", label="GABIL, by effort")
    for effort, point in zip(EFFORTS, points, strict=True):
        ax.annotate(f"{effort:g}", point, (0, 6), textcoords="offset points", ha="center", fontsize=8)
    ax.plot(*measure(LEARNERS["JRip"]), "s", label="JRip")
    ax.plot(*measure(LEARNERS["HGB"]), "^", label="boosting")
    ax.set(title=path.stem, xscale="log", xlabel="seconds", ylabel="held-out accuracy, %")
    ax.tick_params(axis="x", which="minor", labelbottom=False)
    ax.margins(y=0.12)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--cap", type=float, default=120, help="seconds per fit of JRip")
    parser.add_argument("--output", type=Path, default=Path("effort.png"))
    options = parser.parse_args()
    figure = Figure((3.4 * len(options.files), 3.4), layout="constrained")
    for ax, path in zip(figure.subplots(1, len(options.files), squeeze=False)[0], options.files, strict=True):
        draw(ax, path, options.cap)
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(options.output)


if __name__ == "__main__":
    main()
