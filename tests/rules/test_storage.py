import json
import os
from pathlib import Path
from random import Random

import numpy as np
import pytest

from gabil import RuleSet

FORMAT_1 = Path(__file__).parents[1] / "models" / "format-1.json"
TEXT = FORMAT_1.read_text()


def test_format_1_opens_whole():
    rules = RuleSet.load(FORMAT_1)
    rows = [[60.5, "é", False], [30, None, True], [None, "q", True], [61, "p", False]]
    assert rules.predict(rows).tolist() == ["yes", "maybe", "yes", "no"]
    assert np.allclose(rules.predict_proba(rows)[0], [1 / 20, 2 / 20, 17 / 20])
    assert rules.table()["rows"].tolist() == [9, 4.5, 2, 17]
    assert rules.to_json() == TEXT


def test_every_truncation_is_an_error():
    for length in range(len(TEXT) - 1):
        with pytest.raises(ValueError, match="truncated"):
            RuleSet.from_json(TEXT[:length])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"trees": []}', "not a gabil model"),
        (b"\x80\x04\x95", "not a gabil model"),
        ("[" * 100_000, "not a gabil model"),
        (TEXT.replace('"version": 1', '"version": 3'), "version 3, newer"),
        (TEXT.replace('"gt"', '"gte"'), "damaged.*'gte'"),
        (TEXT.replace('"then": "maybe"', '"then": "other"'), "damaged.*classes"),
        (TEXT.replace('"flag"]', '"flog"]'), "damaged.*'flag'"),
        (TEXT.replace("4.5", "-4.5"), "damaged.*counts"),
        (TEXT.replace('"le"', '"gt"'), "'gt' occurs twice"),
    ],
    ids=range(9),
)
def test_a_bad_model_is_named(text, cause):
    with pytest.raises(ValueError, match=cause):
        RuleSet.from_json(text)


def test_any_damaged_field_is_a_value_error_or_a_working_model():
    random, n_refused = Random(0), 0
    for _ in range(1500):
        node = document = json.loads(TEXT)
        while True:
            key = random.choice(list(node) if isinstance(node, dict) else range(len(node)))
            if not isinstance(node[key], dict | list) or random.random() < 0.3:
                break
            node = node[key]
        node[key] = random.choice([None, True, -1, 1.5, 10**400, "x", [], [[]], {}, {"a": 1}, float("nan")])
        try:
            rules = RuleSet.from_json(json.dumps(document))
        except ValueError:
            n_refused += 1
        else:
            assert RuleSet.from_json(rules.to_json()) == rules
    assert n_refused > 1000


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def fail(_):
        raise OSError("the disk is full")

    path = tmp_path / "model.json"
    RuleSet.load(FORMAT_1).save(path)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="full"):
        RuleSet([], "no").save(path)
    assert path.read_text() == TEXT
    assert list(tmp_path.iterdir()) == [path]
