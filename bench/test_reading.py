"""The command's CSV reader against polars. Both sides end with the typed columns that a fit starts from."""

import subprocess
import sys
from timeit import repeat

import numpy as np
import polars as pl
import pytest

from gabil._cli.arguments import build_parser
from gabil._cli.examples import read_examples
from gabil._input.columns import read_frame

# Prints by how many kB the peak of resident memory rises while a file is read.
PEAK = """
import re, sys
import gabil._cli.column_reader, gabil._cli.readers
from gabil._cli.arguments import build_parser
from gabil._cli.examples import read_examples
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
options, before = build_parser().parse_args(["learn", sys.argv[1]]), peak()
read_examples(options)
print(peak() - before)
"""


def write_orders(path, n_rows, quote_style="necessary"):
    random = np.random.default_rng(0)
    table = {f"text{size}": random.choice([f"item {n}" for n in range(size)], n_rows) for size in (3, 12, 50, 400)}
    table |= {f"count{size}": random.integers(0, size, n_rows) for size in (100, 1_000_000)}
    table |= {f"amount{digits}": random.lognormal(5, 1, n_rows).round(digits) for digits in (2, 6)}
    table["opened"] = np.datetime64("2020-01-01") + random.integers(0, 2_000, n_rows)
    table["label"] = random.choice(["no", "yes"], n_rows)
    pl.DataFrame(table).write_csv(path, quote_style=quote_style)
    return str(path)


@pytest.mark.parametrize("quote_style", ["necessary", "non_numeric"])
def test_a_million_rows_take_at_most_twice_as_long_as_with_polars(speedup, note, tmp_path, quote_style):
    path = write_orders(tmp_path / "orders.csv", 1_000_000, quote_style)
    options = build_parser().parse_args(["learn", path])

    def with_polars():
        frame = read_frame(pl.read_csv(path, try_parse_dates=True))
        return [frame.column(index) for index in range(frame.n_columns)]

    note(f"polars.read_csv alone takes {1e3 * min(repeat(lambda: pl.read_csv(path), number=1, repeat=3)):,.0f} ms")
    assert speedup(lambda: read_examples(options), with_polars, rounds=5) >= 0.5


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_memory_grows_in_proportion(note, tmp_path):
    def bytes_per_row(n_rows):
        path = write_orders(tmp_path / "orders.csv", n_rows)
        return 1024 * int(subprocess.check_output([sys.executable, "-c", PEAK, path])) / n_rows

    small, large = bytes_per_row(500_000), bytes_per_row(2_000_000)
    note(f"{small:.0f} bytes a row at 500,000 rows, and {large:.0f} at 2,000,000")
    assert large <= 1.1 * small
