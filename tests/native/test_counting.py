import numpy as np
import pytest

from gabil._native.match.counting import add_points, weigh_matches


@pytest.mark.parametrize("n_rows", [0, 1, 7, 63, 64, 65, 200])
@pytest.mark.parametrize("n_rules", [0, 1, 5])
def test_the_sums_agree_with_matrix_products(n_rows, n_rules):
    random = np.random.default_rng([n_rows, n_rules])
    # The bits past the last row must be ignored.
    bits = random.random((n_rules, n_rows + 20)) < 0.5
    packed, matches = np.packbits(bits, axis=1, bitorder="little"), bits[:, :n_rows]
    points, labels = random.integers(-2, 3, (n_rules, 3)), random.integers(3, size=n_rows, dtype=np.int16)
    weights = random.integers(100, size=n_rows) / 4
    for start in range(0, n_rows + 1, 8):
        assert np.array_equal(add_points(packed, points, start, n_rows), matches.T[start:] @ points)
    assert np.array_equal(weigh_matches(packed, labels, weights, 3), matches * weights @ np.eye(3)[labels])


def test_arrays_that_do_not_fit_are_refused():
    packed = np.zeros((2, 2), np.uint8)
    for n_rules, start, stop in (1, 0, 8), (2, 1, 8), (2, -8, 8), (2, 8, 0), (2, 0, 17):
        with pytest.raises(ValueError, match="expected points"):
            add_points(packed, np.zeros((n_rules, 1), np.int64), start, stop)
    for labels, n_weights in ([0] * 17, 17), ([0], 2), ([2], 1), ([-1], 1):
        with pytest.raises(ValueError, match=r"expected a weight|outside the classes"):
            weigh_matches(packed, np.array(labels, np.int16), np.ones(n_weights), 2)
