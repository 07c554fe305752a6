import matplotlib.pyplot as plt
import numpy as np
import pytest
from samples import mixed_table

from gabil import AGABIL, RuleSet, plots
from gabil.evaluation import LearningCurve


@pytest.fixture(autouse=True)
def render():
    yield
    plt.gcf().canvas.draw()
    plt.close("all")


@pytest.fixture(scope="module")
def model():
    return AGABIL(random_state=0).fit(*mixed_table(0))


def test_progress(model):
    assert (plots.plot_progress(model).lines[0].get_ydata() == model.history_["consistency"]).all()


def test_size_against_accuracy(model):
    chosen = next(candidate for candidate in model.candidates_ if candidate.chosen)
    marked = plots.plot_size_against_accuracy(model).lines[-1].get_xydata()
    assert marked.tolist() == [[chosen.n_conditions, chosen.held_out_accuracy]]


def test_learning_curves():
    ax = plots.plot_learning_curves({"a": LearningCurve(np.array([[0, 1, 1]]))}, window=2)
    assert ax.lines[0].get_xydata().tolist() == [[1, 0], [2, 0.5], [3, 1]]


def test_coverage_shows_a_long_rule_whole():
    names = [f"a_rather_long_name_{index}" for index in range(12)]
    rules = RuleSet(
        [({name: {"gt": 0} for name in names}, "y" * 40), ({names[0]: {"gt": 5}}, "b")], "no", features=names
    )
    ax = plots.plot_coverage(rules, [[1] * 12], ["no"])
    long, short, _ = ax.get_yticklabels()
    assert long.get_text().replace("\n", " ") == f"0: {rules[0][0]} → {'y' * 40}"
    ax.figure.canvas.draw()
    assert not long.get_window_extent().overlaps(short.get_window_extent())


def test_coverage_with_dollar_signs_as_text():
    rules = RuleSet([({"x0": {"in": ["$^$"]}}, "yes")], "no")
    ax = plots.plot_coverage(rules, [["$^$"]] * 3 + [["a"]], ["yes", "yes", "no", "no"])
    assert [bar.get_width() for bar in ax.patches] == [2, 1, 1, 0]
    with pytest.raises(ValueError, match="no counts"):
        plots.plot_coverage(rules)
