"""The paper's cells, their published accuracies, and the runs that reproduce them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from joblib import delayed

from gabil._estimators.agabil import AGABIL
from gabil._estimators.gabil import GABIL
from gabil._search.parallel import run_jobs
from gabil.datasets import ndmc
from gabil.evaluation import LearningCurve, predict_then_learn

CONCEPTS = ("1D1C", "1D3C", "2D1C", "2D3C", "3D1C", "3D3C", "4D1C", "4D3C")
NEGATED = ("3D1C", "4D1C")
NOISES = (0.0, 0.2)

# (noise, consistency, negated): the per cent right, per concept. A consistency of None is AGABIL.
_PUBLISHED = {
    (0.0, 1.0, False): (95.4, 96.5, 92.6, 94.1, 90.2, 91.0, 88.8, 88.4),
    (0.0, 0.9, False): (85.3, 88.1, 81.1, 88.5, 77.0, 87.8, 75.2, 86.6),
    (0.0, 0.8, False): (76.5, 79.0, 71.7, 81.5, 69.2, 79.5, 65.8, 79.3),
    (0.2, 1.0, False): (78.3, 76.5, 77.2, 75.8, 77.6, 75.1, 77.2, 73.8),
    (0.2, 0.9, False): (81.5, 83.9, 77.8, 82.8, 74.5, 80.3, 74.3, 78.9),
    (0.2, 0.8, False): (74.8, 78.7, 69.9, 78.4, 67.5, 77.4, 63.0, 77.2),
    (0.0, None, False): (94.4, 96.3, 92.1, 93.9, 89.4, 92.7, 88.1, 90.5),
    (0.2, None, False): (81.9, 83.4, 79.5, 81.7, 76.8, 81.0, 76.7, 79.2),
    (0.0, 1.0, True): (95.7, 92.2),
    (0.0, 0.9, True): (85.0, 84.0),
    (0.2, 1.0, True): (77.6, 78.4),
    (0.2, 0.9, True): (80.8, 81.6),
}


class Cell(NamedTuple):
    """One entry of the paper's tables: a learner on a concept."""

    concept: str
    noise: float
    consistency: float | None  # None for AGABIL
    negated: bool = False
    guided: bool = False  # today's default AGABIL in place of the paper's


PUBLISHED = {
    Cell(concept, noise, consistency, negated): accuracy
    for (noise, consistency, negated), accuracies in _PUBLISHED.items()
    for concept, accuracy in zip(NEGATED if negated else CONCEPTS, accuracies, strict=True)
}
GUIDED = [Cell(concept, noise, None, guided=True) for noise in NOISES for concept in CONCEPTS]


class Result(NamedTuple):
    """What one or several runs of a cell gave."""

    curve: LearningCurve
    baseline: float  # the accuracy of always answering the commoner label
    levels: np.ndarray  # [run, step]: the consistency that was aimed at
    reasons: Counter  # why the searches that needed at least one generation stopped
    n_inconsistent: int  # steps that ended below 100% consistency


def run_once(cell: Cell, seed: int) -> Result:
    """Cells share their seeds, so the learners meet the same rows in the same order."""
    n_disjuncts, n_conjuncts = int(cell.concept[0]), int(cell.concept[2])
    X, y = ndmc(n_disjuncts, n_conjuncts, noise=cell.noise, random_state=seed)
    common: dict[str, Any] = {
        "domains": [["v1", "v2", "v3", "v4"]] * 4,
        "pos_label": True,
        "random_state": seed + 2**32,  # so that the learner and the table draw different numbers
    }
    if not cell.guided:
        common |= {"search": "classic", "concept": "negation" if cell.negated else "positive"}
    model = AGABIL(**common) if cell.consistency is None else GABIL(consistency=cell.consistency, **common)
    right, levels, n_inconsistent = [], [], 0
    reasons: Counter[str] = Counter()
    for answer in predict_then_learn(model, X, y):
        right.append(answer)
        levels.append(getattr(model, "target_consistency_", cell.consistency))
        if len(model.history_) > 1:
            reasons[model.stop_reason_] += 1
        if model.consistency_ < 1:
            n_inconsistent += 1
    return Result(
        curve=LearningCurve(np.array([right])),
        baseline=max(y.mean(), 1 - y.mean()),
        levels=np.array([levels]),
        reasons=reasons,
        n_inconsistent=n_inconsistent,
    )


def _pool(runs: Sequence[Result]) -> Result:
    return Result(
        curve=LearningCurve(np.concatenate([run.curve.right for run in runs])),
        baseline=float(np.mean([run.baseline for run in runs])),
        levels=np.concatenate([run.levels for run in runs]),
        reasons=sum((run.reasons for run in runs), Counter()),
        n_inconsistent=sum(run.n_inconsistent for run in runs),
    )


def run_cells(
    cells: Sequence[Cell], n_runs: int, seed: int, n_jobs: int | None, verbose: bool = False
) -> dict[Cell, Result]:
    jobs = [delayed(run_once)(cell, seed * 10**6 + run) for cell in cells for run in range(n_runs)]
    runs = run_jobs(jobs, n_jobs, verbose)
    return {cell: _pool(runs[i * n_runs : (i + 1) * n_runs]) for i, cell in enumerate(cells)}
