import numpy as np
import pytest
from scipy import stats
from sklearn.base import BaseEstimator
from sklearn.naive_bayes import BernoulliNB

from gabil import GABIL, datasets
from gabil.evaluation import LearningCurve, learning_curve, predict_then_learn, significance


class Parrot(BaseEstimator):
    def partial_fit(self, X, y, classes=None):
        self.last = y

    def predict(self, X):
        return self.last


def test_each_row_is_predicted_before_it_is_learnt():
    assert list(predict_then_learn(Parrot(), [[0]] * 5, [0, 0, 1, 1, 0])) == [True, False, True, False]


def test_curves_of_any_incremental_classifier():
    X = np.random.default_rng(0).integers(2, size=(60, 3))
    curve = learning_curve(BernoulliNB(), (X, X[:, 0]), n_runs=3, random_state=0)
    assert curve.right.shape == (3, 59)
    assert curve.smoothed()[-1] == pytest.approx(1)


@pytest.mark.slow
def test_runs_differ_but_do_not_depend_on_the_workers():
    X, y = datasets.monks(1)
    one, other = (learning_curve(GABIL(), (X[::5], y[::5]), n_runs=2, random_state=0, n_jobs=n) for n in (1, 2))
    assert (one.right == other.right).all()
    assert (one.right[0] != one.right[1]).any()


def test_summaries():
    curve = LearningCurve(np.array([[0, 1, 1, 1], [0, 0, 1, 0]], bool))
    assert (curve.accuracy, curve.standard_error) == (0.5, pytest.approx(0.25))
    assert curve.smoothed(2).tolist() == [0, 0.25, 0.75, 0.75]


@pytest.mark.parametrize(("spread", "equal"), [(1, True), (10, False)])
def test_significance(spread, equal):
    random = np.random.default_rng(0)
    a, b = random.normal(1, 1, 10), random.normal(0, spread, 14)
    expected = a.mean() - b.mean(), stats.ttest_ind(a, b, equal_var=equal).pvalue
    assert significance(a, b)[:2] == pytest.approx(expected)
    assert significance(a, b).equal_variances == equal
    assert significance([1, 1], [1, 1]).p_value == 1
