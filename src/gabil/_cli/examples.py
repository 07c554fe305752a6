"""Turns the command's options into typed feature columns and labels."""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass
from typing import Any

import numpy as np

from gabil._cli import cells
from gabil._cli.file_options import add_file_argument, add_reading_arguments
from gabil._cli.readers import read_sheet
from gabil._cli.sheet import as_frame
from gabil._input.columns import Column, Frame, as_categories


@dataclass
class Examples:
    columns: dict[str, Column]  # the features, in the file's order
    target: str
    labels: np.ndarray
    domains: dict[str, Any]  # of the features whose values the file declares, or that --nominal names
    classes: list[Any]  # the labels that the file declares, or else those that occur, sorted

    def frame(self, rows: Any = slice(None)) -> Frame:
        """The features of some rows, as `X` for an estimator."""
        return as_frame(self.columns, len(self.labels), rows)


def add_example_arguments(parser: ArgumentParser) -> None:
    """Adds FILE and every option that `read_examples` looks at."""
    add_file_argument(parser)
    parser.add_argument("--target", metavar="COLUMN", help="the column of labels (default: the last)")
    parser.add_argument("--ignore", action="append", default=[], metavar="COLUMN", help="leave it out")
    add_reading_arguments(parser)


def read_examples(options: Namespace, *, as_written: bool = False) -> Examples:
    """With `as_written`, a column of text stays text even if it spells numbers or dates."""
    sheet = read_sheet(options)
    ignored = {sheet.find(name) for name in options.ignore}
    names = [name for name in sheet.names if name not in ignored]
    if len(names) < 2:
        raise ValueError(f"a feature and a target are needed, but the columns are {names}; try --delimiter")
    target = names[-1] if options.target is None else sheet.find(options.target)
    nominal = {sheet.find(name) for name in options.nominal}
    is_text = not sheet.is_typed and target not in nominal
    labels = cells.read_target(target, as_categories(sheet.by_name[target]), is_text)
    columns = {name: sheet.by_name[name] for name in names if name != target}
    domains: dict[str, Any] = {name: sheet.domains[name] for name in columns if name in sheet.domains}
    if not as_written:
        for name, column in columns.items():
            if name in nominal:
                domains.setdefault(name, sorted(as_categories(column).used(), key=str))
            elif not sheet.is_typed:
                columns[name] = cells.read_feature(name, as_categories(column), options.decimal_comma)
    return Examples(columns, target, labels, domains, sheet.domains.get(target) or sorted(set(labels.tolist())))
