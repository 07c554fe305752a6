"""The ways in which a column of text can be read as numbers or as dates."""

import shlex
from dataclasses import dataclass
from typing import Any

from gabil._cli.cells import Cells, column_of
from gabil._input.columns import Column


@dataclass
class Readings:
    """For each decimal mark or order of dates that fits every cell, the value of each text."""

    cells: Cells
    values: dict[Any, dict[str, Any]]
    markers: list[str]  # the usual markers of missing values that occur
    unit: str = ""

    def in_doubt(self) -> str | None:
        """A text whose value depends on the choice."""
        first, *others = self.values.values()
        return next((text for other in others for text in first if first[text] != other[text]), None)

    def column(self, choice: Any) -> Column:
        categories = self.cells.column
        values = [self.values[choice].get(text) for text in categories.values]  # type: ignore[arg-type]
        return column_of(values, categories.codes, f"column {self.cells.name!r}")


def odd_cell(cells: Cells, text: str, kind: str, fix: str, could_be_text: bool) -> ValueError:
    """The error for a cell that does not fit its column. An empty `fix` suggests calling it missing."""
    fix = fix or f"pass --missing={shlex.quote(text)} if it means missing"
    if could_be_text:
        fix += f", or pass --nominal {shlex.quote(cells.name)} to treat the column as text"
    return ValueError(f"column {cells.name!r} {kind}, but {cells.locate(text)} has {text!r}; {fix}")
