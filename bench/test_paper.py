"""The whole reproduction of the paper, at two runs a cell. It is too long for the tests."""

from gabil._cli import main


def test_the_classic_search_agrees_with_the_paper(tmp_path, note):
    assert main(["paper", "--runs", "2", "--guided", "--output", str(tmp_path)]) == 0
    text = (tmp_path / "tables.md").read_text(encoding="utf-8")
    deviation = float(text.split("72 cells: ")[1].split()[0])
    note(f"mean absolute deviation {deviation} points")
    assert text.count("±") == 1 + 72 + 8 + 16
    assert text.count("noise, 0 of ") == 2
    assert deviation < 3
