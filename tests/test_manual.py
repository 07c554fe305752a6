"""Runs the examples. A `pycon` block is a doctest, and a `console` block holds shell commands with their output."""

import doctest
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib import pyplot

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(pycon|console)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def run_shell(command):
    if sys.platform == "win32":
        pytest.skip("the manual's commands are for a POSIX shell")
    script = f'gabil() {{ "$PYTHON" -m gabil "$@"; }}; {command}'
    return subprocess.check_output(script, shell=True, encoding="utf-8", env=os.environ | {"PYTHON": sys.executable})


def parse(block, names, page):
    """An empty line is part of an example's output, so that no page need show doctest's marker for one."""
    marked = re.sub(r"^\n", "<BLANKLINE>\n", block, flags=re.MULTILINE)
    return doctest.DocTestParser().get_doctest(marked, names, page.name, page.name, 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.stem
)
def test_a_page_shows_what_its_examples_print(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for kind, block in BLOCK.findall(page.read_text("utf-8")):
        if kind == "console":
            for command, output in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
                assert run_shell(command) == output
        else:
            examples = parse(block, names, page)
            runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE)
            assert not runner.run(examples, clear_globs=False).failed
            names = examples.globs
    pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_breast_cancer_example_predicts_well(capsys):
    runpy.run_path(str(ROOT / "examples" / "wdbc.py"))
    output = capsys.readouterr().out
    assert output.startswith("IF ")
    assert float(re.search(r"Held-out accuracy: ([\d.]+)%", output)[1]) > 90


@pytest.mark.slow
def test_the_nsga2_example_finds_the_multiplexer(capsys):
    runpy.run_path(str(ROOT / "examples" / "nsga2.py"))
    assert "100.0% with" in capsys.readouterr().out
