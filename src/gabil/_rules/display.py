"""A rule set as text, HTML and a data frame, and the explanation of single rows."""

from collections.abc import Mapping, Sequence
from html import escape
from math import floor, isnan, nan
from typing import Any, NamedTuple

import numpy as np

from gabil._input.columns import Frame, as_categories
from gabil._input.values import Value, show
from gabil._rules.conditions import to_text as condition_text
from gabil._rules.rule import Rule


class Line(NamedTuple):
    rule: Rule | None  # None for the default
    label: Value
    rows: float  # NaN if unknown, as `right` may be
    right: float

    @property
    def conditions(self) -> str:
        return "ELSE" if self.rule is None else str(self.rule)

    @property
    def precision(self) -> float:
        return self.right / self.rows if self.rows else nan

    def show_rows(self) -> str:
        return "" if isnan(self.rows) else f"{self.rows:.2f}".rstrip("0").removesuffix(".")

    def show_precision(self) -> str:
        """Rounded down near the top, so that 100% means every row."""
        if isnan(self.precision):
            return ""
        return f"{min(floor(100 * self.precision + 0.5), 99 + (self.precision >= 1))}%"


def to_text(lines: Sequence[Line]) -> str:
    if len(lines) == 1:
        return f"ALWAYS {show(lines[0].label)}  (the model has no rules)"
    texts = []
    for line in lines[:-1]:
        rows, precision = line.show_rows(), line.show_precision()
        note = f"{rows} row{'s' * (rows != '1')}" + (f", {precision} right" if precision else "")
        texts.append(f"IF {line.rule} THEN {show(line.label)}" + (f"  ({note})" if rows else ""))
    return "\nELSE ".join([*texts, show(lines[-1].label)])


def to_html(lines: Sequence[Line]) -> str:
    def row(tag: str, *cells: str) -> str:
        return "".join(f'<{tag} style="text-align:left">{escape(cell)}</{tag}>' for cell in cells)

    head = row("th", "rule", "conditions", "class", "rows", "precision")
    body = "".join(
        f"<tr>{row('td', str(i), line.conditions, str(line.label), line.show_rows(), line.show_precision())}</tr>"
        for i, line in enumerate(lines)
    )
    # The classes keep MathJax from typesetting a value that holds dollar signs.
    return f'<table class="tex2jax_ignore mathjax_ignore"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'


def to_frame(lines: Sequence[Line]) -> Any:
    import pandas as pd

    whole = all(float(line.rows).is_integer() for line in lines)
    rows = [(line.conditions, line.label, int(line.rows) if whole else line.rows, line.precision) for line in lines]
    return pd.DataFrame(rows, columns=["conditions", "class", "rows", "precision"]).rename_axis("rule")


def _explain_row(lines: Sequence[Line], cells: Mapping[str, Value | None]) -> str:
    def cell(name: str) -> str:
        value = cells[name]
        return f"{show(name)} is {'missing' if value is None else show(value)}"

    texts = []
    for index, line in enumerate(lines[:-1]):
        assert line.rule is not None
        name, test = next(item for item in line.rule._conditions.items() if not item[1].accepts(cells[item[0]]))
        needs = "can match nothing" if line.rule.is_empty else f"needs {condition_text(test, name)}, but {cell(name)}"
        texts.append(f"rule {index} {needs}")
    rule, label = lines[-1].rule, show(lines[-1].label)
    if rule is None:
        return "\n".join([f"{label}, by default: no rule matches", *texts])
    because = " and ".join(map(cell, rule._conditions)) or "it matches every row"
    return "\n".join([f"{label}, by rule {len(texts)} ({rule}): {because}", *texts])


def explain(lines: Sequence[Line], frame: Frame, positions: Mapping[str, int], deciding: np.ndarray) -> list[str]:
    names = {name for line in lines if line.rule is not None for name in line.rule._conditions}
    columns = {name: as_categories(frame.column(positions[name])) for name in names}
    return [
        _explain_row(lines[: rule + 1], {name: c.values[c.codes[row]] for name, c in columns.items()})
        for row, rule in enumerate(deciding.tolist())
    ]
