"""The stated limits, running out of memory, and leaks."""

import subprocess
import sys

import numpy as np
import pytest

from gabil import GABIL, Rule, RuleSet, VersionSpace

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc and uses glibc's allocator")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: GABIL().fit(np.zeros((2, 100_001)), [0, 1]), "100,001 features"),
        (lambda: GABIL().fit(np.zeros((4097, 1)), np.arange(4097)), "4,097 classes"),
        (lambda: GABIL(domains=[range(65_536)]).fit([[0], [1]], [0, 1]), "65,536 declared values of 'x0'"),
        (lambda: VersionSpace().fit(np.arange(65_536)[:, None], np.ones(65_536)), "65,536 distinct values"),
        (lambda: RuleSet([(Rule(), 1)] * 100_001, 0), "100,001 rules"),
        (lambda: RuleSet.from_json(b" " * (2**26 + 1)), "limit of 67,108,864 bytes"),
    ],
)
def test_input_past_a_limit_is_refused(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def run(code):
    start = "import gc, resource, numpy as np; from gabil import *; from gabil import datasets\n"
    return subprocess.check_output([sys.executable, "-c", start + code], text=True, timeout=300).split()


@on_linux
@pytest.mark.slow
def test_under_a_memory_cap_a_fit_raises_memory_error():
    outcomes = run("""
X = np.random.default_rng(0).random((200_000, 12))
y = X[:, 0] + X[:, 1] > 1
for search in ("guided", "classic"):
    for room in (0, 2, 4, 6, 8, 10, 12, 14, 16, 20, 24, 32, 48, 2000):
        size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (size + room * 2**20, -1))
        try:
            GABIL(search=search, max_generations=2, n_jobs=1 + (room == 2)).fit(X, y)
            outcome = "fitted"
        except MemoryError:
            outcome = "refused"
        resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
        print(outcome)
""")
    assert (outcomes[0], outcomes[-1]) == ("refused", "fitted")


@on_linux
@pytest.mark.slow
def test_a_thousand_fits_and_ten_thousand_steps_leak_nothing():
    # One smallest allocation lost per fit would be 32,000 bytes or 1,000 blocks.
    max_bytes, max_blocks = 30_000, 500
    n_bytes, n_blocks = run(f"""
import ctypes, sys
LIMITS = [{max_bytes}, {max_blocks}]
class Info(ctypes.Structure):
    _fields_ = [(name, ctypes.c_size_t) for name in "a b c d mapped f g used i j".split()]
mallinfo = ctypes.CDLL(None).mallinfo2
mallinfo.restype = Info
X, y = datasets.ndmc(2, 1, noise=0.1, random_state=0)

def work(n):
    for i in range(n):
        (GABIL, AGABIL)[i % 2](search=("guided", "classic")[i // 2 % 2], max_generations=2).fit(X[:60], y[:60])
    model = GABIL(random_state=0)
    for i in range(10 * n):
        model.partial_fit(X[i % 256 : i % 256 + 1], y[i % 256 : i % 256 + 1])

def held():
    gc.collect()
    return np.array([mallinfo().used + mallinfo().mapped, sys.getallocatedblocks()])

def growth(n):
    before = held()
    work(n)
    return held() - before

work(100)
least = growth(1000)
# A leak shows in every round, and a cache that fills shows in only one.
if (least >= LIMITS).any():
    least = np.minimum(least, growth(1000))
print(*least)
""")
    assert int(n_bytes) < max_bytes
    assert int(n_blocks) < max_blocks
