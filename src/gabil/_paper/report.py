"""The paper's Tables 1 to 5 and its conclusions, beside our results, as Markdown."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from statistics import fmean
from typing import TypeAlias

import numpy as np

from gabil._paper.experiments import CONCEPTS, NEGATED, NOISES, PUBLISHED, Cell, Result
from gabil.evaluation import significance

Results: TypeAlias = Mapping[Cell, Result]
LEVELS = (1.0, 0.9, 0.8)
CLEAN, NOISY = NOISES
_COMPARISON_HEADINGS = ("Δ paper", "Δ ours", "significance", "majority")


def _table(title: str, head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---", *["--:"] * (len(head) - 1)], *rows]
    return f"### {title}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _accuracy(results: Results, cell: Cell) -> float:
    return 100 * results[cell].curve.accuracy


def _pair(results: Results, cell: Cell) -> list[str]:
    """The paper's accuracy, and ours with its standard error."""
    published = PUBLISHED[cell._replace(guided=False)]
    return [f"{published:.1f}", f"{_accuracy(results, cell):.1f} ± {100 * results[cell].curve.standard_error:.1f}"]


def _confidence(p_value: float) -> str:
    for per_cent in (95, 90, 80):
        if p_value < 1 - per_cent / 100:
            return f"{per_cent}%"
    return "<80%"


def _difference(results: Results, a: Cell, b: Cell) -> list[str]:
    test = significance(results[a].curve.accuracies, results[b].curve.accuracies)
    return [f"{PUBLISHED[a] - PUBLISHED[b]:+.1f}", f"{100 * test.difference:+.1f}", _confidence(test.p_value)]


def _baseline(results: Results, cell: Cell) -> str:
    return f"{100 * results[cell].baseline:.1f}"


def _concept(cell: Cell) -> str:
    return f"¬{cell.concept}" if cell.negated else cell.concept


def _level_headings(levels: Sequence[float]) -> list[str]:
    return [f"{level:.0%} {whose}" for level in levels for whose in ("paper", "ours")]


def _gabil_table(results: Results, number: int, noise: float) -> str:
    rows = []
    for concept in CONCEPTS:
        full, ninety, eighty = (Cell(concept, noise, level) for level in LEVELS)
        figures = [*_pair(results, full), *_pair(results, ninety), *_pair(results, eighty)]
        rows.append([concept, *figures, *_difference(results, full, ninety), _baseline(results, full)])
    title = f"Table {number}: GABIL, {noise:.0%} noise (Δ is 100% less 90%)"
    return _table(title, ["concept", *_level_headings(LEVELS), *_COMPARISON_HEADINGS], rows)


def _agabil_table(results: Results, number: int, noise: float) -> str:
    rows = []
    for concept in CONCEPTS:
        adaptive, full = Cell(concept, noise, None), Cell(concept, noise, 1.0)
        comparison = [*_difference(results, adaptive, full), _baseline(results, adaptive)]
        rows.append([concept, *_pair(results, adaptive), *comparison])
    title = f"Table {number}: AGABIL, {noise:.0%} noise (Δ is AGABIL less 100% GABIL)"
    return _table(title, ["concept", "paper", "ours", *_COMPARISON_HEADINGS], rows)


def _negation_table(results: Results) -> str:
    rows = []
    for noise, concept, negated in product(NOISES, NEGATED, (False, True)):
        full, ninety = Cell(concept, noise, 1.0, negated), Cell(concept, noise, 0.9, negated)
        figures = [*_pair(results, full), *_pair(results, ninety)]
        rows.append([_concept(full), f"{noise:.0%}", *figures, _baseline(results, full)])
    head = ["concept", "noise", *_level_headings([1.0, 0.9]), "majority"]
    return _table("Table 5: learning the negation", head, rows)


def _by_concept(results: Results, noise: float, consistency: float | None) -> np.ndarray:
    return np.array([_accuracy(results, Cell(concept, noise, consistency)) for concept in CONCEPTS])


def _n_wins(results: Results, noise: float, level: float) -> int:
    """The number of concepts on which GABIL does best at that level of consistency."""
    best = np.argmax([_by_concept(results, noise, other) for other in LEVELS], axis=0)
    return int(np.count_nonzero(best == LEVELS.index(level)))


def _conclusion(claim: str, holds: bool, evidence: str) -> list[str]:
    return [claim, "yes" if holds else "no", evidence]


def _conclusions(results: Results) -> Iterator[list[str]]:
    def describe(leads: np.ndarray) -> str:
        return f"{leads.mean():+.1f} points on average, from {leads.min():+.1f} to {leads.max():+.1f}"

    n_wins = _n_wins(results, CLEAN, 1.0)
    yield _conclusion("Without noise, 100% consistency wins on all concepts", n_wins == 8, f"{n_wins} of 8")
    n_wins = _n_wins(results, NOISY, 0.9)
    yield _conclusion("With noise, 90% wins on most", n_wins > 4, f"{n_wins} of 8")

    leads = _by_concept(results, CLEAN, None) - _by_concept(results, CLEAN, 1.0)
    yield _conclusion("Without noise, AGABIL averages within a point of GABIL", leads.mean() >= -1, describe(leads))
    leads = _by_concept(results, NOISY, None) - _by_concept(results, NOISY, 1.0)
    yield _conclusion("With noise, AGABIL beats GABIL", leads.mean() > 0, describe(leads))

    clean, noisy = (fmean(results[Cell(c, noise, None)].levels.mean() for c in CONCEPTS) for noise in NOISES)
    yield _conclusion("The chosen level falls with noise", noisy < clean, f"from {clean:.1%} to {noisy:.1%}")

    negated = [cell for cell in PUBLISHED if cell.negated]
    gains = np.array([_accuracy(results, cell) - _accuracy(results, cell._replace(negated=False)) for cell in negated])
    evidence = f"{np.count_nonzero(gains > 0)} of 8 cells, {gains.mean():+.1f} points"
    yield _conclusion("Negating 3D1C and 4D1C helps", gains.mean() > 0, evidence)


def _name(cell: Cell) -> str:
    learner = "AGABIL" if cell.consistency is None else f"{cell.consistency:.0%} GABIL"
    return f"{_concept(cell)}, {cell.noise:.0%} noise, {learner}"


def _agreement(results: Results) -> Iterator[str]:
    deviations = {cell: _accuracy(results, cell) - published for cell, published in PUBLISHED.items()}
    far = [f"{_name(cell)} ({deviation:+.1f})" for cell, deviation in deviations.items() if abs(deviation) > 5]
    mean = np.abs([*deviations.values()]).mean()
    yield f"- Mean absolute deviation over the {len(deviations)} cells: {mean:.2f} points."
    yield f"- Cells more than 5 points off: {'; '.join(far) or 'none'}."
    for noise in NOISES:
        perfect = [results[cell] for cell in PUBLISHED if cell.consistency == 1 and cell.noise == noise]
        n_repaired, n_searches = sum(r.reasons["repaired"] for r in perfect), sum(r.reasons.total() for r in perfect)
        yield (
            f"- With {noise:.0%} noise, {sum(r.n_inconsistent for r in perfect):,} of {n_searches:,} searches for 100% "
            f"consistency fell short of it, and {n_repaired:,} ({n_repaired / n_searches:.1%}) took a repair."
        )


def _guided_table(results: Results) -> str:
    rows = []
    for concept in CONCEPTS:
        clean, noisy = (Cell(concept, noise, None, guided=True) for noise in NOISES)
        rows.append([concept, *_pair(results, clean), *_pair(results, noisy)])
    means = []
    for noise in NOISES:
        means.append(fmean(PUBLISHED[Cell(concept, noise, None)] for concept in CONCEPTS))
        means.append(fmean(_accuracy(results, Cell(concept, noise, None, guided=True)) for concept in CONCEPTS))
    rows.append(["mean", *(f"{mean:.1f}" for mean in means)])
    head = [f"{noise:.0%} noise, {whose}" for noise in NOISES for whose in ("paper's AGABIL", "AGABIL()")]
    return _table("Beyond the paper: the default AGABIL()", ["concept", *head], rows)


def write(results: Results) -> str:
    n_runs = len(next(iter(results.values())).levels)
    sections = [
        f"Per cent predicted rightly, as the mean of {n_runs} runs ± its standard error.\n"
        '"Majority" is the accuracy of always answering the commoner label.',
        _gabil_table(results, 1, CLEAN),
        _gabil_table(results, 2, NOISY),
        _agabil_table(results, 3, CLEAN),
        _agabil_table(results, 4, NOISY),
        _negation_table(results),
        _table("The paper's conclusions", ["conclusion", "holds", "ours"], _conclusions(results)),
        "### Agreement",
        "\n".join(_agreement(results)),
    ]
    if any(cell.guided for cell in results):
        sections.append(_guided_table(results))
    return "\n\n".join(sections)
