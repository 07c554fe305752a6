"""The native steps from a column's cells to its codes, each against plain Python."""

import numpy as np
import pyarrow as pa
import pytest

from gabil._native.data.coding import Binning, Coding, Recoding
from gabil._native.data.cuts import choose_cuts
from gabil._native.data.encoding import survey
from gabil._native.data.strings import factorize_strings

TYPES = [*"bhilqBHILQfd", np.dtype("f8").newbyteorder().newbyteorder()]


def random_numbers(random, dtype, n_rows):
    """Small numbers and the extremes of the type, at a negative stride."""
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        numbers, special = random.normal(0, 40, n_rows).round(1), [np.nan, np.inf, -np.inf, -0.0]
    else:
        numbers = random.integers(-100 * (dtype.kind == "i"), 100, n_rows)
        special = [np.iinfo(dtype).min, np.iinfo(dtype).max]
    return np.concatenate([numbers.astype(dtype), np.array(special, dtype)]).astype(dtype)[::-1]


@pytest.mark.parametrize("dtype", TYPES)
def test_binning_counts_the_cuts_below(dtype):
    random = np.random.default_rng(0)
    for n_cuts in (0, 1, 2, 3, 7, 8, 39, 63, 130):
        cuts, numbers = np.unique(random.integers(-180, 180, n_cuts) / 2), random_numbers(random, dtype, 700)
        expected = np.where(numbers == numbers, (cuts < numbers.astype(float)[:, None]).sum(axis=1), len(cuts) + 1)
        assert Binning(numbers, cuts).codes().tolist() == expected.tolist()


@pytest.mark.parametrize("scale", [1e-320, 1e-3, 1, 1e307])
@pytest.mark.parametrize("n_cuts", [4, 7, 39, 63, 300])
def test_a_long_column_is_binned_exactly_at_and_beside_each_cut(n_cuts, scale):
    random = np.random.default_rng(n_cuts)
    cuts = np.unique(random.uniform(-9, 9, n_cuts // 2) * scale)
    # Pairs of cuts share a step of the grid, and three leave the column to the search.
    for crowded in (cuts, np.union1d(cuts, cuts * (1 + 1e-9)), np.unique(np.outer(cuts, [1, 1 + 1e-9, 1 + 2e-9]))):
        edges = [crowded, np.nextafter(crowded, np.inf), np.nextafter(crowded, -np.inf), [np.inf, -np.inf, np.nan]]
        numbers = np.concatenate([random.uniform(-12, 12, 5_000) * scale, *edges])
        expected = np.where(numbers == numbers, np.searchsorted(crowded, numbers), len(crowded) + 1)
        assert Binning(numbers, crowded).codes().tolist() == expected.tolist()


@pytest.mark.parametrize("dtype", TYPES)
def test_a_survey_finds_the_range_the_gaps_and_the_fractions(dtype):
    random = np.random.default_rng(1)
    for n_rows in (0, 1, 5, 511, 1_030):
        numbers = random_numbers(random, dtype, n_rows)
        for column in (numbers, numbers[4:], numbers[4:] // 1):
            present = [float(number) for number in column.tolist() if number == number]
            whole = all(abs(number) <= 2**53 and number.is_integer() for number in present)
            ends = min(present, default=np.inf), max(present, default=-np.inf)
            assert survey(column) == (*ends, len(column) - len(present), whole)


def test_cells_that_a_native_loop_cannot_read_are_refused():
    misaligned = np.zeros(81, np.uint8)[1:].view(np.float64)
    swapped = np.zeros(4, np.dtype("f8").newbyteorder())
    for column in (misaligned, swapped, np.zeros(4, np.float16), np.zeros((2, 2)), np.zeros(4, object)):
        with pytest.raises(ValueError, match="aligned integers or floats"):
            Binning(column, np.zeros(1))
    with pytest.raises(ValueError, match="uint8 or uint16"):
        Coding(np.zeros(4, np.int32))


@pytest.mark.parametrize("step", [1, 2])
@pytest.mark.parametrize("dtype", [np.uint8, np.int32])
def test_recoding_looks_each_code_up(dtype, step):
    random = np.random.default_rng(2)
    codes, new_codes = random.integers(200, size=2_100).astype(dtype)[::step], random.integers(2**16, size=200).tolist()
    assert Recoding(codes, new_codes).codes().tolist() == [new_codes[code] for code in codes]
    for wrong in (200, -1):
        codes[900] = np.array(wrong).astype(dtype)
        with pytest.raises(ValueError, match="outside the values"):
            Recoding(codes, new_codes).codes()


@pytest.mark.parametrize("seed", range(12))
def test_cuts_depend_on_neither_the_order_of_the_rows_nor_on_whether_alike_rows_are_merged(seed):
    """With weights of one, every row is sorted on its own."""
    random, n_rows = np.random.default_rng(seed), [30, 600, 3_000, 20_000][seed % 4]
    numbers = [random.normal(size=n_rows), random.poisson(30, n_rows), random.lognormal(0, 9, n_rows).round(2)][
        seed % 3
    ]
    labels = ((numbers > np.median(numbers)) + random.integers(1 + seed % 5, size=n_rows)).astype(np.int32)
    order = np.argsort(numbers)
    expected = choose_cuts(numbers[order].astype(float), labels[order], np.ones(n_rows, np.int32), 10, 40)
    assert choose_cuts(numbers, labels, None, 10, 40).tolist() == expected.tolist()
    with_gaps = np.insert(numbers.astype(float), [0, 9], np.nan), np.insert(labels, [0, 9], 0)
    assert choose_cuts(*with_gaps, None, 10, 40).tolist() == expected.tolist()
    assert len(set(np.searchsorted(expected, numbers))) == len(expected) + 1 == min(40, len(set(numbers)))


@pytest.mark.parametrize("seed", range(12))
def test_two_classes_are_cut_as_if_there_were_an_empty_third(seed):
    """With a third, every split is tried."""
    random = np.random.default_rng(seed)
    for n_rows in (2, 33, 34, 500, 6_000):
        numbers = random.normal(size=n_rows).round(1 + seed % 4)
        labels = (np.sin(numbers * seed) * (seed % 3) > random.normal(size=n_rows)).astype(np.int32)
        for weights in (None, random.integers(1, 1_025, n_rows, np.int32)):
            expected = choose_cuts(numbers, 2 * labels, weights, 10, 40)
            assert choose_cuts(numbers, labels, weights, 10, 40).tolist() == expected.tolist()


@pytest.mark.parametrize("lowest", [0, -7, 10**6, 2**53, -(2**63), 2**63 - 3_000])
def test_integers_are_cut_as_their_floats_are(lowest):
    random = np.random.default_rng(4)
    for n_values, n_classes in [(1, 2), (12, 2), (100, 26), (3_000, 2), (12, 9_000)]:
        numbers = lowest + random.integers(n_values, size=2_000)[::-1]
        labels = random.integers(n_classes, size=2_000, dtype=np.int32)
        expected = choose_cuts(numbers.astype(float), labels, None, 10, 40)
        assert choose_cuts(numbers, labels, None, 10, 40).tolist() == expected.tolist()


@pytest.mark.parametrize("spread", [1e-13, 1e-7, 1, 1e200])
def test_a_class_cut_parts_a_threshold_concept_however_close_the_numbers_lie(spread):
    """Two outliers leave the leading bits of all the other numbers tied in the radix sort."""
    random = np.random.default_rng(3)
    numbers = np.r_[1 + random.random(5_000) * spread, -1e300, 1e300]
    labels = numbers > np.quantile(numbers, 0.37)
    (cut,) = choose_cuts(numbers, labels.astype(np.int32), None, 2, 2)
    assert np.array_equal(numbers > cut, labels)


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
@pytest.mark.parametrize("seed", range(6))
def test_arrow_strings_get_one_code_each(seed, kind):
    random = np.random.default_rng(seed)
    # Texts of each length that differ in one place, wherever it is.
    texts = [None, "", "\0", "é"] + ["a" * at + "b" + "a" * after for at in range(20) for after in range(20)]
    texts = texts[: [3, 30, None][seed % 3]] if seed < 5 else [str(n) for n in range(3_000)]
    cells = [texts[n] for n in random.integers(len(texts), size=6_000)]
    whole = pa.array(cells, kind)
    chunks = [whole[3:700], whole[:0], pa.array(cells[700:701], kind), whole[701:]]
    codes, values = factorize_strings(chunks, kind == pa.large_string())
    assert values == list(dict.fromkeys(cells[3:]))
    assert [values[code] for code in codes.tolist()] == cells[3:]


@pytest.mark.parametrize("longest", [7, 8, 15, 16, 31, 32])
def test_short_arrow_strings_are_told_apart_by_any_byte_their_length_and_being_missing(longest):
    random = np.random.default_rng(longest)
    texts = ["\0" * at + "b" * n + "\0" * after for n in (0, 1) for at in range(33) for after in range(33)]
    texts = [text for text in texts if len(text) <= longest]
    cells, is_present = [texts[n] for n in random.integers(len(texts), size=6_000)], random.random(6_000) > 0.1
    # The missing cells keep their bytes.
    buffers = [pa.array(is_present).buffers()[1], *pa.array(cells).buffers()[1:]]
    codes, values = factorize_strings([pa.Array.from_buffers(pa.string(), 6_000, buffers)[5:]], False)
    expected = [cell if present else None for cell, present in zip(cells, is_present, strict=True)][5:]
    assert values == list(dict.fromkeys(expected))
    assert [values[code] for code in codes.tolist()] == expected


@pytest.mark.parametrize("offsets", [[0, 9_000, 3], [0, 5, 3], [0, -1, 3], [0, 20, 40, 60, 80, 100, 120, 3]])
def test_arrow_strings_with_offsets_outside_their_data_are_refused(offsets):
    buffers = [None, pa.py_buffer(np.array(offsets, np.int32)), pa.py_buffer(b"abc" * 30)]
    damaged = pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)
    with pytest.raises(ValueError, match="damaged"):
        factorize_strings([damaged], False)
