"""The rows that each rule decides."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from gabil._input.values import show
from gabil._plots.axes import get_axes, literal
from gabil._rules.ruleset import RuleSet

_MOST_BARS = 40


def plot_coverage(rules: RuleSet, X: Any = None, y: Any = None, *, ax: Axes | None = None) -> Axes:
    """The rows that each rule decides rightly and wrongly, in training or in `X` and `y`.

    Of a long list, the 40 rules that decide the most rows are drawn.
    """
    if not isinstance(rules, RuleSet):
        raise TypeError(f"expected a RuleSet, such as model.rules_, not {rules!r}")
    lines = (rules if X is None else rules._counted_on(X, y, None))._lines()
    rows, right = np.array([(line.rows, line.right) for line in lines]).T
    if np.isnan(rows).any():
        raise ValueError("these rules have no counts; pass X and y")
    shown = np.sort(np.argsort(-rows, kind="stable")[:_MOST_BARS])
    ax, places = get_axes(ax, (10, 1.2 + 0.4 * len(shown))), np.arange(len(shown))
    ax.barh(places, right[shown], label="right")
    ax.barh(places, (rows - right)[shown], left=right[shown], color="C3", label="wrong")
    texts = (textwrap.fill(f"{i}: {lines[i].conditions}", 64, max_lines=2, placeholder=" ...") for i in shown)
    labels = [literal(f"{text} → {show(lines[i].label)[:24]}") for i, text in zip(shown, texts, strict=True)]
    ax.set_yticks(places, labels, fontsize=8)
    ax.set(xlabel="rows decided", ylim=(len(shown) - 0.5, -0.5))
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False)
    return ax
