"""Turns the command's options into typed feature columns and labels."""

import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gabil._cli.file_options import add_file_argument, add_reading_arguments
from gabil._cli.memory import Expectation, Memory
from gabil._cli.sheet import Kind, Sheet, find_among
from gabil._input.columns import Column, Frame, as_categories
from gabil._input.deferred import Deferred, in_hand
from gabil._input.values import in_order


def as_frame(columns: Mapping[str, Column | Deferred], n_rows: int) -> Frame:
    return Frame(list(columns), n_rows, len(columns), list(columns.values()).__getitem__)


@dataclass
class Examples:
    columns: dict[str, Column | Deferred]  # the features, in the file's order
    target: str
    labels: np.ndarray
    weights: np.ndarray | None  # None if every row weighs 1
    domains: dict[str, Any]  # of the features whose values the file declares, or that an option names
    classes: list[Any]  # the labels that the file declares, or else those that occur, sorted
    memory: Memory  # how the file was read

    def column(self, name: str) -> Column:
        return in_hand(self.columns[name])

    def frame(self, rows: Any = slice(None)) -> Frame:
        """The features of some rows, as `X` for an estimator."""
        return as_frame({name: column[rows] for name, column in self.columns.items()}, len(self.labels[rows]))

    def find(self, name: str) -> str:
        """The file's spelling of a feature's name."""
        return str(find_among(name, list(self.columns), "the file has no feature"))


def add_example_arguments(parser: ArgumentParser) -> None:
    """Adds FILE and every option that `read_examples` looks at."""
    add_file_argument(parser)
    parser.add_argument("--target", metavar="COLUMN", help="the column of labels (default: the last)")
    parser.add_argument("--ignore", action="append", default=[], metavar="COLUMN", help="leave it out")
    add_reading_arguments(parser)


def _given_kinds(sheet: Sheet, options: Namespace) -> dict[str, Kind]:
    kinds: dict[str, Kind] = {}
    for names, kind in [(options.nominal, Kind.NOMINAL), (options.numeric, Kind.NUMERIC), (options.date, Kind.DATE)]:
        for name in map(sheet.find, names):
            if kinds.setdefault(name, kind) is not kind:
                raise ValueError(f"column {name!r} can be named in only one of --nominal, --numeric and --date")
    return kinds


def _choose_columns(sheet: Sheet, options: Namespace, others: set[str], wanted: set[str]) -> tuple[list[str], str]:
    """The features and the target. Columns in `others` are neither, and those in `wanted` stay in any case."""
    description = sheet.description
    target = description.target if options.target is None else sheet.find(options.target)
    others = others | {sheet.find(name) for name in options.ignore}
    for name, reason in description.left_out.items():
        if name not in others and name not in wanted and name != target:
            warnings.warn(f"ignored the column {name!r}: {reason}", stacklevel=1)
            others.add(name)
    names = [name for name in sheet.names if name not in others]
    if target is None and names:
        target = names[-1]
    features = [name for name in names if name != target]
    if not features or target is None:
        raise ValueError(f"a feature and a target are needed, but the columns are {names}; try --delimiter")
    return features, target


def _remember(sheet: Sheet, options: Namespace, target: str, decided: Memory) -> Memory:
    missing_in: dict[str, list[str]] = {}
    for name, text in options.missing_in:
        missing_in.setdefault(sheet.find(name), []).append(text)
    return replace(
        decided,
        target=target,
        # UTF-16 announces itself with a byte-order mark, so a later file without one is taken for UTF-8.
        encoding=None if options.encoding in ("utf-8", "utf-16-le") else options.encoding,
        sheet=sheet.description.sheet_name,
        delimiter=sheet.description.delimiter,
        skip=options.skip or 0,
        header=options.header,
        missing=options.missing,
        missing_in=missing_in,
        serial_dates=[sheet.find(name) for name in options.date],
    )


def read_examples(
    options: Namespace,
    *,
    as_written: bool = False,
    weight: str | None = None,
    typed: Sequence[str] = (),
    keep_unlabelled: bool = False,
    may_defer: bool = False,
) -> Examples:
    """With `as_written`, a column of text stays text even if it spells numbers or dates, unless `typed` names it.

    `weight` names a column of row weights. With `keep_unlabelled`, rows without a label stay, and have None.
    If it `may_defer`, the numbers and dates of a large Parquet file are read only when they are needed.
    """
    # These need the `cli` extra, which `gabil show` and `gabil paper` do without.
    from gabil._cli.column_reader import ColumnReader
    from gabil._cli.labels import keep_labelled, read_labels, read_weights
    from gabil._cli.readers import read_sheet

    sheet, reader = read_sheet(options, Expectation(), may_defer), ColumnReader(options, Memory())
    description, given = sheet.description, _given_kinds(sheet, options)
    weight = description.weight if weight is None else sheet.find(weight)
    features, target = _choose_columns(sheet, options, set() if weight is None else {weight}, set(given))
    kinds = dict.fromkeys(description.domains, Kind.NOMINAL) | description.kinds | given
    is_nominal = given.get(target) is Kind.NOMINAL or target in description.domains
    target_cells = reader.cells(sheet, target)
    labels = read_labels(target_cells, as_written=description.is_typed or is_nominal)
    reader.note_look_alikes(target_cells)
    if keep_unlabelled:
        y = np.array(labels.values, object).take(labels.codes)
    else:
        sheet, y = keep_labelled(sheet, target, labels)
    untyped = set(features).difference(map(sheet.find, typed)) if as_written else set()
    columns = reader.read_or_defer(
        sheet, {name: given.get(name, Kind.NOMINAL) if name in untyped else kinds.get(name) for name in features}
    )
    weights = read_weights(sheet, weight, reader)

    domains: dict[str, Any] = {}
    for name in features:
        if kinds.get(name) is Kind.NOMINAL and name in description.domains:
            markers = reader.markers(sheet, name)
            domains[name] = [value for value in description.domains[name] if value not in markers]
        elif given.get(name) is Kind.NOMINAL and not as_written:
            domains[name] = sorted(as_categories(in_hand(columns[name])).used(), key=str)
        elif given.get(name) is Kind.NUMERIC and not as_written:
            domains[name] = "numeric"
    classes = description.domains.get(target) or in_order(label for label in labels.used() if label is not None)
    return Examples(columns, target, y, weights, domains, classes, _remember(sheet, options, target, reader.decided))
