"""The paper's Figures 3 to 10."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from gabil._paper.experiments import Cell, Result
from gabil.plots import plot_learning_curves

_PANELS = [Cell(concept, noise, None) for concept in ("1D1C", "4D3C") for noise in (0.0, 0.2)]


def _panels(figure: Figure, first_number: int) -> Iterator[tuple[Axes, Cell]]:
    for number, (ax, cell) in enumerate(zip(figure.subplots(2, 2).flat, _PANELS, strict=True), first_number):
        ax.set(title=f"Figure {number}: {cell.concept}, {cell.noise:.0%} noise", xticks=range(0, 257, 64))
        yield ax, cell


def draw_learning_curves(results: Mapping[Cell, Result]) -> Figure:
    figure = Figure((9, 6), layout="constrained")
    for ax, cell in _panels(figure, 3):
        curves = {"AGABIL": results[cell].curve, "100% GABIL": results[cell._replace(consistency=1.0)].curve}
        plot_learning_curves(curves, ax=ax).set_ylim(0.5, 1.01)
    return figure


def draw_levels(results: Mapping[Cell, Result]) -> Figure:
    figure = Figure((9, 6), layout="constrained")
    for ax, cell in _panels(figure, 7):
        levels = results[cell].levels.mean(axis=0)
        # The first level is recorded after the second example.
        ax.plot(np.arange(len(levels)) + 2, levels)
        ax.set(xlabel="examples learnt", ylabel="chosen consistency", ylim=(0.8, 1.005))
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure
