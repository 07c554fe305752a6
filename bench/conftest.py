"""Every target is a ratio of two timings from one run. The two sides alternate, and the best of each counts."""

import ctypes
import subprocess
import time
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

FIGURES = []


@pytest.fixture
def note(request):
    return lambda text: FIGURES.append(f"{request.node.name}: {text}")


@pytest.fixture
def speedup(benchmark, note):
    """How many times as fast `ours` is as `theirs`."""

    def measure(ours, theirs, rounds=7):
        their_times = []

        def run_theirs():
            start = time.perf_counter()
            theirs()
            their_times.append(time.perf_counter() - start)

        with threadpool_limits(1):
            benchmark.pedantic(ours, setup=run_theirs, rounds=rounds)
        our_time, their_time = benchmark.stats["min"], min(their_times)
        note(f"{1e3 * our_time:,.3f} ms against {1e3 * their_time:,.3f} ms, ratio {their_time / our_time:,.2f}")
        return their_time / our_time

    return measure


@pytest.fixture
def compile_c(tmp_path):
    def build(name, *flags):
        source, library = Path(__file__).with_name(name), tmp_path / "library.so"
        subprocess.run(["cc", "-O3", "-shared", "-fPIC", *flags, "-o", library, source], check=True)
        return ctypes.CDLL(library)

    return build


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("figures")
    for line in FIGURES:
        terminalreporter.line(line)
