"""The paper's Tables 1 to 5 and its conclusions, beside our results, as Markdown."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from gabil._paper.experiments import CONCEPTS, GUIDED, NEGATED, NOISES, PUBLISHED, Cell, Result
from gabil.evaluation import significance

Results: TypeAlias = Mapping[Cell, Result]
LEVELS = (1.0, 0.9, 0.8)


def _table(title: str, head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---", *["--:"] * (len(head) - 1)], *rows]
    return f"### {title}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _accuracy(results: Results, cell: Cell) -> float:
    return 100 * results[cell].curve.accuracy


def _pair(results: Results, cell: Cell) -> list[str]:
    published = PUBLISHED[cell._replace(guided=False)]
    return [f"{published:.1f}", f"{_accuracy(results, cell):.1f} ± {100 * results[cell].curve.standard_error:.1f}"]


def _difference(results: Results, a: Cell, b: Cell) -> list[str]:
    test = significance(results[a].curve.accuracies, results[b].curve.accuracies)
    level = next((f"{level}%" for level in (95, 90, 80) if test.p_value < 1 - level / 100), "<80%")
    return [f"{PUBLISHED[a] - PUBLISHED[b]:+.1f}", f"{100 * test.difference:+.1f}", level]


def _baseline(results: Results, cell: Cell) -> str:
    return f"{100 * results[cell].baseline:.1f}"


def _tables(results: Results) -> Iterator[str]:
    tail = ["Δ paper", "Δ ours", "significance", "majority"]
    for number, noise in enumerate(NOISES, 1):
        rows = []
        for concept in CONCEPTS:
            cells = [Cell(concept, noise, level) for level in LEVELS]
            figures = [text for cell in cells for text in _pair(results, cell)]
            rows.append([concept, *figures, *_difference(results, *cells[:2]), _baseline(results, cells[0])])
        head = [f"{level:.0%} {whose}" for level in LEVELS for whose in ("paper", "ours")]
        yield _table(f"Table {number}: GABIL, {noise:.0%} noise (Δ is 100% less 90%)", ["concept", *head, *tail], rows)
    for number, noise in enumerate(NOISES, 3):
        rows = [
            [
                c.concept,
                *_pair(results, c),
                *_difference(results, c, c._replace(consistency=1.0)),
                _baseline(results, c),
            ]
            for c in (Cell(concept, noise, None) for concept in CONCEPTS)
        ]
        title = f"Table {number}: AGABIL, {noise:.0%} noise (Δ is AGABIL less 100% GABIL)"
        yield _table(title, ["concept", "paper", "ours", *tail], rows)
    rows = []
    for first in (Cell(c, noise, 1.0, negated) for noise in NOISES for c in NEGATED for negated in (False, True)):
        figures = [*_pair(results, first), *_pair(results, first._replace(consistency=0.9))]
        rows.append(["¬" * first.negated + first.concept, f"{first.noise:.0%}", *figures, _baseline(results, first)])
    yield _table("Table 5: learning the negation", ["concept", "noise", *head[:4], "majority"], rows)


def _conclusions(results: Results) -> Iterator[list[str]]:
    clean, noisy = (
        np.array([[_accuracy(results, Cell(c, noise, level)) for c in CONCEPTS] for level in (*LEVELS, None)])
        for noise in NOISES
    )
    levels = [np.mean([results[Cell(c, noise, None)].levels.mean() for c in CONCEPTS]) for noise in NOISES]
    negated = [cell for cell in PUBLISHED if cell.negated]
    gains = np.array([_accuracy(results, cell) - _accuracy(results, cell._replace(negated=False)) for cell in negated])

    def lead(table: np.ndarray) -> str:
        leads = table[3] - table[0]
        return f"{leads.mean():+.1f} points on average, from {leads.min():+.1f} to {leads.max():+.1f}"

    wins = [np.count_nonzero(table[:3].argmax(axis=0) == best) for best, table in enumerate((clean, noisy))]
    for claim, holds, evidence in (
        ("Without noise, 100% consistency wins on all concepts", wins[0] == 8, f"{wins[0]} of 8"),
        ("With noise, 90% wins on most", wins[1] > 4, f"{wins[1]} of 8"),
        ("Without noise, AGABIL averages within a point of GABIL", (clean[3] - clean[0]).mean() >= -1, lead(clean)),
        ("With noise, AGABIL beats GABIL", (noisy[3] - noisy[0]).mean() > 0, lead(noisy)),
        ("The chosen level falls with noise", levels[1] < levels[0], f"from {levels[0]:.1%} to {levels[1]:.1%}"),
        (
            "Negating 3D1C and 4D1C helps",
            gains.mean() > 0,
            f"{np.sum(gains > 0)} of 8 cells, {gains.mean():+.1f} points",
        ),
    ):
        yield [claim, "yes" if holds else "no", evidence]


def _name(cell: Cell) -> str:
    learner = "AGABIL" if cell.consistency is None else f"{cell.consistency:.0%} GABIL"
    return f"{'¬' * cell.negated}{cell.concept}, {cell.noise:.0%} noise, {learner}"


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


def _guided(results: Results) -> str:
    rows = [[c, *(t for noise in NOISES for t in _pair(results, Cell(c, noise, None, guided=True)))] for c in CONCEPTS]
    means = np.array([(PUBLISHED[cell._replace(guided=False)], _accuracy(results, cell)) for cell in GUIDED])
    rows.append(["mean", *(f"{mean:.1f}" for mean in means.reshape(2, -1, 2).mean(axis=1).flat)])
    head = [f"{noise:.0%} noise, {whose}" for noise in NOISES for whose in ("paper's AGABIL", "AGABIL()")]
    return _table("Beyond the paper: the default AGABIL()", ["concept", *head], rows)


def write(results: Results) -> str:
    n_runs = len(next(iter(results.values())).levels)
    return "\n\n".join([
        f"Per cent predicted rightly, as the mean of {n_runs} runs ± its standard error.\n"
        '"Majority" is the accuracy of always answering the commoner label.',
        *_tables(results),
        _table("The paper's conclusions", ["conclusion", "holds", "ours"], _conclusions(results)),
        "### Agreement",
        "\n".join(_agreement(results)),
        *([_guided(results)] if GUIDED[0] in results else []),
    ])  # fmt: skip
