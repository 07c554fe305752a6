"""A short cut for a long column of plain numerals or ISO timestamps, most of which differ.

Parsing each different text in Python costs microseconds, and Arrow's cast a few nanoseconds. The cast is used only
where the number parser accepts a sample, and where it gives what the parser would give for the other cells.
"""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gabil._cli.cells import Markers, is_usual_marker
from gabil._input.columns import Column, read_column
from gabil._input.numbers import DecimalMark, parse_displayed, parse_number
from gabil._input.values import MAX_EXACT_FLOAT, parse_time

FEWEST_ROWS = 5_000
_SAMPLE_RUNS, _RUN_LENGTH = 8, 50


@dataclass
class PlainColumn:
    column: Column
    markers: list[str]  # the usual markers of missing values that occur
    decimal_mark: DecimalMark | None = None  # None if no cell has one


def sample_if_varied(column: pa.ChunkedArray, markers: Markers) -> list[str]:
    """Some cells from all over the column, or none if it is short or its values repeat often."""
    if len(column) < FEWEST_ROWS:
        return []
    starts = range(0, len(column), len(column) // _SAMPLE_RUNS)
    cells = [(cell or "").strip() for start in starts for cell in column.slice(start, _RUN_LENGTH).to_pylist()]
    cells = [cell for cell in cells if cell not in markers and not is_usual_marker(cell)]
    return cells if len(cells) >= _RUN_LENGTH and len(set(cells)) > 0.8 * len(cells) else []


def _cast(column: pa.ChunkedArray, kind: pa.DataType, markers: Markers) -> tuple[pa.ChunkedArray, list[str]] | None:
    """The column's values and the usual markers in it, or None if some other cell does not fit the type."""
    try:
        return column.cast(kind), []
    except pa.ArrowInvalid:
        column = pc.ascii_trim_whitespace(column)
    is_word = pc.invert(pc.ascii_is_decimal(pc.utf8_slice_codeunits(column, -1)))
    words = [word for word in column.filter(is_word).unique().to_pylist() if word not in markers]
    if not all(map(is_usual_marker, words)):
        return None
    try:
        return pc.if_else(is_word, None, column).cast(kind), words
    except pa.ArrowInvalid:
        return None


def _whole_numbers(column: pa.ChunkedArray, markers: Markers) -> tuple[pa.ChunkedArray, list[str]] | None:
    cast = _cast(column, pa.int64(), markers)
    if cast is None:
        return None
    # A leading zero marks a code, or for Arrow a hexadecimal number. Padding would hide it.
    has_zero = pc.starts_with(pc.ascii_ltrim_whitespace(column), "0")
    return cast if set(column.filter(has_zero).unique().to_pylist()) <= {"0"} else None


def read_numbers(
    column: pa.ChunkedArray, sample: Sequence[str], marks: Sequence[DecimalMark], markers: Markers
) -> PlainColumn | None:
    fitting = [mark for mark in marks if all(parse_displayed(text, mark) is not None for text in sample)]
    if not fitting or any(parse_number(text, fitting[0]) is None for text in sample):
        return None
    mark = fitting[0] if any(fitting[0] in text for text in sample) else None
    if mark is None:
        cast = _whole_numbers(column, markers)
    elif len(fitting) > 1 or (mark == "," and pc.any(pc.match_substring(column, ".")).as_py()):
        return None
    else:
        cast = _cast(column if mark == "." else pc.replace_substring(column, ",", "."), pa.float64(), markers)
    if cast is None:
        return None
    numbers = cast[0].to_numpy()
    if numbers.dtype.kind == "f" and np.fmax.reduce(np.abs(numbers)) >= MAX_EXACT_FLOAT:
        return None
    return PlainColumn(markers.apply(numbers), cast[1], mark)


def read_instants(column: pa.ChunkedArray, sample: Sequence[str], markers: Markers) -> PlainColumn | None:
    moments = [parse_time(text) for text in sample]
    if not all(isinstance(moment, datetime.date) and getattr(moment, "tzinfo", None) is None for moment in moments):
        return None
    cast = _cast(column, pa.timestamp("us"), markers)
    # Arrow also takes an hour without its minutes.
    if cast is None or pc.any(pc.equal(pc.binary_length(column), len("2000-01-01 00"))).as_py():
        return None
    return PlainColumn(markers.apply(read_column(cast[0].to_numpy(), "a column")), cast[1])
