import numpy as np

from gabil import datasets


def test_ndmc_concepts_have_their_known_sizes():
    assert [datasets.ndmc(n, 1)[1].sum() for n in (1, 2, 3, 4)] == [64, 112, 148, 175]
    assert [datasets.ndmc(n, 3)[1].sum() for n in (1, 2, 3, 4)] == [4, 8, 12, 16]
    assert len(set(datasets.ndmc(1, 1)[0].tolist())) == 256


def test_twenty_per_cent_noise_flips_a_tenth():
    tables = [datasets.ndmc(1, 1, noise=0.2, random_state=seed) for seed in range(100)]
    assert abs(np.mean([(X["F1"] == "v1") != y for X, y in tables]) - 0.1) < 0.006


def test_the_multiplexer_selects_a_data_bit():
    X, y = datasets.multiplexer(2, 100, random_state=0)
    assert [row[f"d{row['a0'] + 2 * row['a1']}"] for row in X] == y.tolist()


def test_known_sizes():
    assert [(len(X), y.sum()) for X, y in map(datasets.monks, (1, 2, 3))] == [(432, 216), (432, 142), (432, 228)]
    X, y = datasets.tic_tac_toe()
    assert (len(X), y.sum()) == (958, 626)
