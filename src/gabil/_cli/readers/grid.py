"""Turns the rows of a delimited file or a worksheet into named columns of text."""

import warnings
from argparse import Namespace
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gabil._cli.memory import Expectation
from gabil._cli.readers.layout import Layout, Row, quote_row, ragged_row
from gabil._cli.sheet import Sheet, clean

HEAD_ROWS = 1_000  # from which the dialect and the layout are found
BATCH_ROWS = 50_000  # held as Python objects at one time


def skip_top(lines: Iterator[object], top: Sequence[str], options: Namespace, expected: Expectation) -> None:
    """Passes over the lines that --skip names, or else those that the model's own file had above its table."""
    n_lines = options.skip or 0
    if options.skip is None and options.header is None and expected.memory.skip > 0:
        has_its_header = any(map(expected.is_mentioned_in, top[: expected.memory.skip]))
        n_lines = 0 if has_its_header else expected.memory.skip
        if n_lines and expected.memory.header is False:
            warnings.warn(f"skipped {n_lines} line(s), as in the model's file; --skip 0 keeps them", stacklevel=1)
    deque(islice(lines, n_lines), maxlen=0)


def as_table(rows: Iterable[Row], layout: Layout) -> pa.Table:
    """Raises for a row that lacks a named column, or has a cell past the last."""
    width = layout.width
    n_needed = max(position for position, name in enumerate(layout.names) if name) + 1
    blank, fitted = [""] * width, []
    for row in rows:
        if len(row) != width:
            cells = [clean(cell) for cell in row]
            if not any(cells) or cells == ["```"]:  # which ends a table that was copied from Markdown
                row = blank
            elif cells == layout.header:
                row = [*blank, *row][-width:] if len(row) < n_needed else row
            elif len(row) < n_needed or any(cells[width:]):
                raise ragged_row(row, width)
            row = [*row, *blank][:width]
        fitted.append(row)
    columns = zip(*fitted, strict=True) if fitted else [()] * width
    return pa.table([pa.array(column, pa.string()) for column in columns], names=[str(n) for n in range(width)])


def _rows_equal_to(table: pa.Table, cells: Row, first: int) -> np.ndarray:
    """Few rows match in the column at `first`, so the others are looked at for those rows only."""
    matches = pc.equal(pc.utf8_trim(table.column(first), " \t\xa0\0\x1a\ufeff"), cells[first])
    rows = np.flatnonzero(matches.to_numpy())
    for column, cell in zip(table.columns, cells, strict=True):
        if not len(rows):
            break
        encoded = column.take(rows).combine_chunks().dictionary_encode()
        is_equal = np.array([clean(text) == cell for text in encoded.dictionary.to_pylist()])
        rows = rows[is_equal[encoded.indices.to_numpy()]]
    return rows


def _check_unnamed_columns(table: pa.Table, layout: Layout) -> None:
    for position, name in enumerate(layout.names):
        if not name and any(map(clean, table.column(position).unique().to_pylist())):
            if layout.header is None:
                raise ValueError(f"column {position + 1} is empty at first, and has cells later; add a header")
            raise ValueError(
                f"column {position + 1} has no name in the header {quote_row(layout.header)}; name it, "
                "or pass --skip if that row is a title"
            )


def _row(table: pa.Table, index: int) -> Row:
    return [column[index].as_py() for column in table.columns]


def tidy(tables: Iterable[pa.Table], layout: Layout, expected: Expectation) -> Iterator[Sheet]:
    """Drops empty rows, empty columns and rows that repeat the header."""
    named = [position for position, name in enumerate(layout.names) if name]
    left_out = layout.description.left_out
    header = ["" if name in left_out and name not in (layout.header or ()) else name for name in layout.names]
    last_row: Row = layout.header or []
    before_gap: Row | None = None  # the row above the first empty one
    # A caller that pairs rows with predictions must hear of an empty row, unless it only trails the table.
    must_report_gap = bool(expected.features)
    for table in tables:
        keeps = np.ones(table.num_rows, bool)
        empty = _rows_equal_to(table, [""] * layout.width, named[0])
        keeps[empty] = False
        if must_report_gap and table.num_rows:
            first_empty = -1 if before_gap is not None else int(empty.min(initial=table.num_rows))
            if 0 <= first_empty < table.num_rows:
                before_gap = _row(table, first_empty - 1) if first_empty else last_row
            if before_gap is not None and keeps[first_empty + 1 :].any():
                after = quote_row(before_gap)
                warnings.warn(f"empty rows get no prediction; the first comes after the row {after}", stacklevel=1)
                must_report_gap = False
            last_row = _row(table, -1)
        if layout.header is not None:
            repeats = _rows_equal_to(table, header, named[-1])
            if len(repeats):
                warnings.warn("skipped the rows that repeat the header", stacklevel=1)
            keeps[repeats] = False
        if not keeps.all():
            table = table.filter(keeps)
        _check_unnamed_columns(table, layout)
        yield Sheet([layout.names[at] for at in named], [table.column(at) for at in named], layout.description)
