"""`gabil predict`."""

import csv
import sys
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from pathlib import Path

from gabil._cli import cells
from gabil._cli.file_options import add_file_argument, add_reading_arguments
from gabil._cli.models import load_model_file
from gabil._cli.readers import read_sheet
from gabil._cli.sheet import as_frame
from gabil._input.columns import Categories, as_categories
from gabil._input.values import Value
from gabil._rules.conditions import Interval

SUMMARY = "write a saved model's predictions as CSV"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    add_file_argument(parser)
    add_reading_arguments(parser)


def _as_text(label: Value) -> Value:
    """A leading apostrophe keeps a spreadsheet from running a label as a formula."""
    risky = isinstance(label, str) and len(label) > 1 and label.lstrip().startswith(tuple("=+-@"))
    return f"'{label}" if risky and not cells.is_numeral(str(label)) else label


def run(options: Namespace) -> None:
    rules = load_model_file(options.model)
    named: dict[str, set[Value]] = defaultdict(set)
    numeric = set()
    for name, condition in (test for rule, _ in rules for test in rule._conditions.items()):
        if isinstance(condition, Interval):
            numeric.add(name)
        named[name].update(() if isinstance(condition, Interval) else condition.values)
    sheet = read_sheet(options, rules.features or list(named))
    nominal, columns = {sheet.find(name) for name in options.nominal}, {}
    for name, values in named.items():
        found = sheet.find(name)
        column = sheet.by_name[found]
        if name not in numeric:
            column = cells.read_tested_values(found, as_categories(column), values, found in nominal)
        elif isinstance(column, Categories):
            column = cells.read_tested_numbers(found, column, options.decimal_comma)
        columns[name] = column
    deciding = rules.apply(as_frame(columns or sheet.by_name, sheet.n_rows))
    lines = [[_as_text(label)] for label in rules._labels]
    csv.writer(sys.stdout, lineterminator="\n").writerows([["prediction"], *map(lines.__getitem__, deciding.tolist())])
