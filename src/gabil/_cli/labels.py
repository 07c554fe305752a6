"""Reads the target column and the rows' weights."""

import re
import warnings

import numpy as np

from gabil._cli.cells import Cells, convert, is_text, is_usual_marker
from gabil._cli.column_reader import ColumnReader
from gabil._cli.sheet import Kind, Sheet, fold
from gabil._input.columns import Categories, as_numbers
from gabil._input.numbers import is_numeral
from gabil._input.values import is_number

_MOST_NUMERIC_CLASSES = 20  # more numbers than this are likelier to be amounts
_WHOLE = re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII)  # these print as they were written


def is_no_label(text: str) -> bool:
    """Whether the text means missing among labels that are numbers. Some markers could name a class."""
    return is_usual_marker(text) and fold(text) not in ("none", "-")


def read_labels(cells: Cells, as_written: bool) -> Categories:
    """Labels stay as they were written, but whole numbers become ints, and dates text."""
    labels = convert(cells.column, lambda label: label if isinstance(label, str | int | float) else str(label))
    texts = [text for text in cells.texts if not is_no_label(text)]
    has_several = len(texts) > 1 or len(texts) == len(cells.texts)
    if not as_written and has_several and all(map(_WHOLE.fullmatch, texts)):
        labels = convert(labels, {text: int(text) for text in texts}.get)
    elif not as_written and len(texts) > _MOST_NUMERIC_CLASSES and all(map(is_numeral, texts)):
        message = f"the target {cells.name!r} holds continuous numbers, not classes"
        raise ValueError(f"{message}; name another with --target")
    else:
        cells.warn_about_text()
    n_numbers = sum(map(is_number, labels.used()))
    if n_numbers > _MOST_NUMERIC_CLASSES:
        message = f"each of the {n_numbers:,} numbers in the target {cells.name!r} is a class; if they are amounts"
        warnings.warn(f"{message}, name another column with --target", stacklevel=1)
    return labels


def keep_labelled(sheet: Sheet, target: str, labels: Categories) -> tuple[Sheet, np.ndarray]:
    """The rows that have a label, and their labels."""
    if None in labels.used():
        is_missing = labels.recode({None: 1}, bool)
        rows = np.flatnonzero(~is_missing)
        if not len(rows):
            raise ValueError(f"the target {target!r} is missing in every row; name another with --target")
        n_missing, first = sheet.n_rows - len(rows), sheet.locate(int(np.argmax(is_missing)))
        counted = f"{n_missing:,} rows" if n_missing > 1 else "1 row"
        warnings.warn(f"left out {counted} with no label in {target!r}; the first is {first}", stacklevel=1)
        sheet, labels = sheet.take(rows), labels[rows]
    _warn_about_totals(sheet)
    return sheet, np.array(labels.values, object).take(labels.codes)


def _warn_about_totals(sheet: Sheet) -> None:
    """A row of totals usually has no label, and is left out. One that has a label would pass for an example."""
    first_cell = sheet.cells(sheet.names[0])[-1].as_py() if is_text(sheet.columns[0]) else None
    if first_cell and re.fullmatch(r"(grand )?totals?:?|sum:?", fold(first_cell)):
        message = f"{sheet.locate(sheet.n_rows - 1)} starts with {first_cell!r}, and is taken for an example"
        warnings.warn(f"{message}; remove it if it sums up the others", stacklevel=1)


def read_weights(sheet: Sheet, name: str | None, reader: ColumnReader) -> np.ndarray | None:
    """From the named column, times any that the format gives. None if every row weighs 1."""
    weights = sheet.weights
    if name is not None:
        column = as_numbers(reader.read(sheet, {name: Kind.NUMERIC})[name], name)
        weights = column if weights is None else column * weights
    if weights is None or (weights == 1).all():
        return None
    invalid = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if len(invalid):
        raise ValueError(f"the weight of {sheet.locate(int(invalid[0]))} is missing, infinite or negative")
    return weights
