import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from gabil import datasets
from gabil.core import Table, generality


@pytest.mark.slow
def test_an_outside_package_compiles_and_agrees(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parents[1] / "examples" / "consumer", tmp_path, dirs_exist_ok=True)
    build = [sys.executable, "setup.py", "-q", "build_ext", "--inplace"]
    subprocess.run(build, cwd=tmp_path, env=os.environ | {"CFLAGS": "-O0 -g0"}, check=True)
    monkeypatch.syspath_prepend(tmp_path)
    right, walk = map(importlib.import_module, ("right", "walk"))
    table = Table(*datasets.monks(1))
    start, one, other = (table.random_population(20, random_state=0) for _ in range(3))
    for population in (one, other):
        walk.vary(population, np.random.PCG64(0), 5, 0.01)
    assert list(start) != list(one) == list(other)
    assert right.count(table, one) == table.confusion(one).trace(axis1=1, axis2=2).tolist()
    covers, order = walk.examine(table, one)
    assert (covers == table.covers(one)).all()
    assert (order == generality(one)).all()
    with pytest.raises(ValueError, match="status 1"):
        walk.vary(one, np.random.PCG64(0), 1, 2.0)
    with pytest.raises(TypeError, match="Table"):
        right.count(one, one)
