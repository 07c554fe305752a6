"""`gabil evaluate` gives the library's report for the rows of a file."""

from pathlib import Path

import pytest

from gabil import RuleSet

TRAINING = "sold;price;note\n" + "1;0,5;a\n0;2.000;b\n" * 20
LATER = "note;price;sold\nb;1,5;1\nb;1.500;1.0\na;9.000;0\na;7;NA\n"
X, Y = [[1.5], [1500], [9000]], [1, 1, 0]


@pytest.fixture
def rules(command):
    command("learn FILE --target sold --ignore note --folds 0 --output model", TRAINING, "training.csv")
    return RuleSet.load("model")


def test_the_report_is_the_librarys(command, rules):
    result = command("evaluate model FILE", LATER)
    assert result.out == f"{rules.report(X, Y)}\n"
    assert "left out 1 row with no label" in result.err


def test_a_baseline_an_earlier_model_and_the_page(command, rules):
    earlier = RuleSet([({"price": {"gt": 5}}, 0)], 1, features=["price"])
    earlier.save("earlier")
    report = rules.report(X, Y, baseline=([[0.5], [2000]] * 20, [1, 0] * 20), previous=earlier, label=1)
    line = "evaluate model FILE --baseline training.csv --previous earlier --positive 1"
    assert command(line, LATER).out == f"{report}\n"
    assert command(f"{line} --output page.html").out == ""
    assert "model on table.csv" in Path("page.html").read_text(encoding="utf-8")
    assert "would be lost" in command(f"{line} --output earlier").err


def test_weights_and_files_without_labels(command, rules):
    content = "price;n;sold\n1,5;2;1\n1.500;3;1\n9.000;4;0\n"
    assert command("evaluate model FILE --weight n", content).out == f"{rules.report(X, Y, [2, 3, 4])}\n"
    unlabelled = command("evaluate model FILE", content.replace("sold", "other"))
    assert unlabelled.out == f"{rules.report(X)}\n"
    assert "has no labels" in unlabelled.err
    assert "none of the model's classes" in command("evaluate model FILE --target n").err
