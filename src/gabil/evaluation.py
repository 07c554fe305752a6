"""Predict-then-learn evaluation, for any classifier that has `partial_fit`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from joblib import delayed
from scipy import stats
from sklearn.base import clone
from sklearn.utils import shuffle

from gabil._parameters import new_random, whole
from gabil._search.parallel import run_jobs

__all__ = ["LearningCurve", "Significance", "learning_curve", "predict_then_learn", "significance"]


def predict_then_learn(classifier: Any, X: Any, y: Any) -> Iterator[bool]:
    """Predicts each row and then learns it, and yields whether the prediction was right.

    The first row is only learnt, so there is one answer fewer than there are rows. `classifier` is trained in
    place, and has learnt a row by the time that its answer is yielded.
    """
    y, rows = np.asarray(y), getattr(X, "iloc", X)
    n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
    if n_rows != len(y) or n_rows < 2:
        raise ValueError(f"X and y need the same number of rows, at least two, but have {n_rows} and {len(y)}")
    classifier.partial_fit(rows[:1], y[:1], classes=np.unique(y))
    for index in range(1, n_rows):
        row = rows[index : index + 1]
        right = bool(classifier.predict(row)[0] == y[index])
        classifier.partial_fit(row, y[index : index + 1])
        yield right


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """``right[run, i]`` says whether that run predicted a row rightly after learning i + 1 others."""

    right: np.ndarray

    @property
    def accuracies(self) -> np.ndarray:
        """Each run's accuracy over all its predictions."""
        return self.right.mean(axis=1)

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    @property
    def standard_error(self) -> float:
        """Of `accuracy`, over the runs."""
        return float(stats.sem(self.accuracies)) if len(self.right) > 1 else np.nan

    def smoothed(self, window: int = 10) -> np.ndarray:
        """At each step, the accuracy of all runs over their last `window` predictions."""
        sums = np.r_[0, self.right.mean(axis=0).cumsum()]
        stops = np.arange(1, len(sums))
        starts = np.maximum(stops - whole("window", window, 1, 10**9), 0)
        return (sums[stops] - sums[starts]) / (stops - starts)


def _run(classifier: Any, data: Any, seed: int) -> list[bool]:
    seeds = {name: seed for name in classifier.get_params() if name.rpartition("__")[2] == "random_state"}
    X, y = data(seed) if callable(data) else shuffle(*data, random_state=seed)
    return list(predict_then_learn(clone(classifier).set_params(**seeds), X, y))


def learning_curve(
    classifier: Any,
    data: tuple[Any, Any] | Callable[[int], tuple[Any, Any]],
    *,
    n_runs: int = 10,
    random_state: Any = None,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> LearningCurve:
    """Runs `predict_then_learn` on fresh, differently seeded clones of the classifier.

    `data` is ``(X, y)``, which each run shuffles, or a function from a run's seed to ``(X, y)``.
    """
    random, n_runs = new_random(random_state), whole("n_runs", n_runs, 1, 10**6)
    jobs = [delayed(_run)(classifier, data, random.getrandbits(31)) for _ in range(n_runs)]
    return LearningCurve(np.array(run_jobs(jobs, n_jobs, bool(verbose))))


class Significance(NamedTuple):
    difference: float
    p_value: float
    equal_variances: bool


def significance(a: Sequence[float] | np.ndarray, b: Sequence[float] | np.ndarray) -> Significance:
    """A two-tailed t-test on ``mean(a) - mean(b)``; Welch's where an F-test finds unequal variances at 5%."""
    a, b = np.asarray(a, float), np.asarray(b, float)
    if a.ndim != 1 or b.ndim != 1 or min(len(a), len(b)) < 2 or not np.isfinite([*a, *b]).all():
        raise ValueError("each sample must be a list of at least two finite numbers")
    difference, spreads = float(a.mean() - b.mean()), [x.std(ddof=1) if np.ptp(x) else 0.0 for x in (a, b)]
    if not any(spreads):
        return Significance(difference, float(a[0] == b[0]), True)
    below = stats.f.cdf((spreads[0] / spreads[1]) ** 2, len(a) - 1, len(b) - 1) if spreads[1] else 1.0
    equal = bool(0.025 < below < 0.975)
    test = stats.ttest_ind_from_stats(a.mean(), spreads[0], len(a), b.mean(), spreads[1], len(b), equal_var=equal)
    return Significance(difference, float(test.pvalue), equal)
