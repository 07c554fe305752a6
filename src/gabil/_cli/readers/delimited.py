"""CSV, TSV and other delimited text.

Python's `csv` defines what the rows are. Arrow reads a block many times faster, and its result is taken where
each line is one whole row, because the two then agree and no row can have been lost.
"""

import csv
import re
import warnings
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from gabil._cli.memory import Expectation
from gabil._cli.readers import orange
from gabil._cli.readers.dialect import Dialect, find_dialect
from gabil._cli.readers.grid import BATCH_ROWS, HEAD_ROWS, as_table, skip_top, tidy
from gabil._cli.readers.layout import Layout, find_layout
from gabil._cli.readers.text import MAX_LINE_LENGTH, Text
from gabil._cli.sheet import Sheet

# Both parsers want a delimiter of one ASCII character, so this one stands in for any other.
_UNIT_SEPARATOR = "\x1f"


def _split_rows(text: Text, dialect: Dialect) -> Iterator[list[str]]:
    lines: list[str] = []  # of the current row

    def recorded() -> Iterator[str]:
        for line in text:
            lines.append(line)
            # `csv` does not tell which cells were quoted. Padding marks them, and is later dropped like any other.
            yield re.sub(r'"NA"(?!")', '"NA "', line) if dialect.has_bare_na else line

    def reader(source: Iterator[str], strict: bool) -> Iterator[list[str]]:
        return csv.reader(
            source,
            delimiter=dialect.delimiter,
            quotechar=dialect.quote,
            skipinitialspace=dialect.skips_spaces,
            strict=strict,
        )

    csv.field_size_limit(MAX_LINE_LENGTH)
    try:
        for row in reader(recorded(), strict=False):
            if len(lines) > 1:
                # A stray quote swallows the rows below it, so a row of several lines must be flawless.
                next(reader(iter(lines), strict=True))
                _warn_if_rows_are_joined(lines, len(row), dialect, text.n_lines_read)
            lines.clear()
            yield ["" if cell == "NA" else cell for cell in row] if dialect.has_bare_na else row
    except csv.Error:
        first_line = text.n_lines_read - len(lines) + 1
        raise ValueError(f"line {first_line:,} opens a quote that is not closed at the end of a cell") from None


def _warn_if_rows_are_joined(lines: list[str], width: int, dialect: Dialect, last_line: int) -> None:
    if width > 1 and all(line.count(dialect.delimiter) == width - 1 for line in lines):
        warnings.warn(
            f"lines {last_line - len(lines) + 1:,} to {last_line:,} are read as one row, because a quote opens in "
            "the first and closes in the last; if they are separate rows, remove those quotes",
            stacklevel=1,
        )


def _count_pairs(content: np.ndarray, pair: str) -> int:
    """Several times as fast as `str.count`, where one of the two characters is frequent."""
    return int(np.count_nonzero((content[:-1] == ord(pair[0])) & (content[1:] == ord(pair[1]))))


def _count_lines(block: str, content: np.ndarray) -> int:
    n_ends = int(np.count_nonzero(content == ord("\n")))
    if "\r" in block:
        n_ends += int(np.count_nonzero(content == ord("\r"))) - _count_pairs(content, "\r\n")
    return n_ends if block.endswith(("\n", "\r")) else n_ends + 1


def _read_whole_lines(block: str, dialect: Dialect, width: int) -> pa.Table | None:
    """The block's rows, or None unless each line is a row of `width` cells."""
    content, has_quotes = np.frombuffer(block.encode(), np.uint8), dialect.quote in block
    # Arrow skips no spaces, and would take a quote after one for part of the cell.
    if dialect.delimiter == " ":
        if block.startswith(" ") or any(_count_pairs(content, pair) for pair in ("  ", "\n ")):
            return None
    elif has_quotes and _count_pairs(content, " " + dialect.quote):
        return None
    names = [str(position) for position in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(content)),
            arrow_csv.ReadOptions(column_names=names),
            arrow_csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char=dialect.quote,
                ignore_empty_lines=False,
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=["NA"],
                strings_can_be_null=dialect.has_bare_na,
                quoted_strings_can_be_null=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if dialect.has_bare_na:
        table = pa.table([column.fill_null("") if column.null_count else column for column in table.columns], names)
    if has_quotes:
        is_still_open = table.columns[-1][-1].as_py().endswith(("\n", "\r"))
        if table.num_rows != _count_lines(block, content) or is_still_open:
            return None
    return table


def _rest_of_block(text: Text, rows: Iterator[list[str]], limit: int) -> list[list[str]]:
    taken = []
    for row in islice(rows, limit):
        taken.append(row)
        if not text.is_within_block:
            break
    return taken


def _read_body(text: Text, rows: Iterator[list[str]], dialect: Dialect, layout: Layout) -> Iterator[pa.Table]:
    while block := text.peek_block():
        table = _read_whole_lines(block, dialect, layout.width)
        if table is None:
            table = as_table(_rest_of_block(text, rows, BATCH_ROWS), layout)
        else:
            text.drop_block(table.num_rows)
        yield table


def _make_standard(text: Text, dialect: Dialect) -> Dialect:
    """Rewrites what the parsers do not know, and gives the dialect of the result."""
    if dialect.has_backslash_escapes:
        text.rewrite(lambda block: block.replace('\\"', '""'))
    if len(dialect.delimiter) == 1 and dialect.delimiter.isascii():
        return dialect
    text.rewrite(lambda block: block.replace(dialect.delimiter, _UNIT_SEPARATOR))
    return replace(dialect, delimiter=_UNIT_SEPARATOR)


def _restore_delimiter(table: pa.Table, delimiter: str) -> pa.Table:
    """Undoes `_make_standard` within quoted cells."""
    columns = [pc.replace_substring(column, _UNIT_SEPARATOR, delimiter) for column in table.columns]
    return pa.table(columns, names=table.column_names)


def read_delimited(text: Text, suffix: str, options: Namespace, expected: Expectation) -> Iterator[Sheet]:
    skip_top(text, text.peek_lines(HEAD_ROWS), options, expected)
    delimiter = options.delimiter
    if declared := re.fullmatch(r'"?sep=(.)"?', text.peek_lines(1)[0]):  # Excel's way to name the delimiter
        delimiter = delimiter or declared[1]
        next(text)
    dialect = find_dialect(text.peek_lines(HEAD_ROWS), delimiter, expected)
    standard = _make_standard(text, dialect)
    rows = _split_rows(text, standard)
    head = _rest_of_block(text, rows, HEAD_ROWS)
    layout = orange.find_layout(head, suffix) if options.header is not False else None
    layout = layout or find_layout(head, options, expected)
    layout.names = [name.replace(standard.delimiter, dialect.delimiter) for name in layout.names]
    layout.description.delimiter = dialect.delimiter if layout.width > 1 else None
    tables: Iterator[pa.Table] = chain(
        [as_table(head[layout.start :], layout)], _read_body(text, rows, standard, layout)
    )
    if standard.delimiter != dialect.delimiter:
        tables = (_restore_delimiter(table, dialect.delimiter) for table in tables)
    yield from tidy(tables, layout, expected)
