"""Reads a file into named columns, whole or some rows at a time. Each format has a module."""

import re
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from gabil._cli.memory import Expectation
from gabil._cli.readers import arrow, parquet
from gabil._cli.readers.arff import is_arff, read_arff
from gabil._cli.readers.delimited import read_delimited
from gabil._cli.readers.grid import HEAD_ROWS
from gabil._cli.readers.json_records import read_json
from gabil._cli.readers.source import Source, naming_errors, open_source
from gabil._cli.readers.text import Text
from gabil._cli.readers.workbook import XLS_SIGNATURE, read_workbook
from gabil._cli.sheet import Sheet
from gabil._limits import check_limit
from gabil._native.data.table import MOST_ROWS

_PART_BYTES = 8 * 2**20
_FOREIGN_SUFFIXES = (".ods", ".xlsb", ".tar", ".tgz", ".7z", ".rds", ".rdata", ".sav", ".dta", ".pkl", ".pdf")


def _read_text(source: Source, options: Namespace, expected: Expectation) -> Iterator[Sheet]:
    text = Text(source.chunks(), options.encoding or expected.memory.encoding or "utf-8")
    if source.suffix == ".arff" or is_arff(text.peek_lines(HEAD_ROWS)):
        return read_arff(text)
    if source.suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*\[?\s*\{\s*"', text.peek_block()[:1_000]):
        return read_json(text, options.decimal_mark or ".")
    return read_delimited(text, source.suffix, options, expected)


def _read_format(source: Source, options: Namespace, expected: Expectation, may_defer: bool) -> Iterator[Sheet]:
    """Standard input has no name, so each format is also known by how it starts."""
    if source.suffix in _FOREIGN_SUFFIXES:
        raise ValueError(f"gabil does not read {source.suffix} files; save the table as CSV, Excel or Parquet")
    if source.suffix in (".xlsx", ".xlsm") or source.starts_with(XLS_SIGNATURE):
        return read_workbook(source, options, expected)
    if options.sheet is not None:
        raise ValueError("--sheet is for Excel workbooks, and this is none")
    if source.suffix in (".parquet", ".pq") or source.starts_with(parquet.SIGNATURE):
        return parquet.read_parquet(source, options.file, may_defer)
    is_arrow = source.starts_with(arrow.FILE_SIGNATURE) or source.starts_with(arrow.STREAM_SIGNATURE)
    if source.suffix in (".arrow", ".feather") or is_arrow:
        return arrow.read_arrow(source)
    return _read_text(source, options, expected)


def _read_batches(options: Namespace, expected: Expectation, may_defer: bool = False) -> Iterator[Sheet]:
    """The rows of `options.file` in order. There is at least one batch, and none is empty."""
    n_rows = 0
    with naming_errors(options.file), open_source(options.file) as source:
        for sheet in _read_format(source, options, expected, may_defer):
            check_limit(n_rows + sheet.n_rows, MOST_ROWS, "rows")
            if sheet.n_rows:
                sheet.n_rows_before = n_rows
                n_rows += sheet.n_rows
                yield sheet
        if not n_rows:
            raise ValueError("the file has no rows of data")


def _join(batches: list[Sheet]) -> Sheet:
    """Consecutive batches as one, without copying their cells."""
    last = batches[-1]
    columns = []
    for name, last_column in last.by_name.items():
        # A key of JSON records may first occur in a later batch.
        chunks = [
            chunk
            for batch in batches
            for chunk in (batch.by_name[name].chunks if name in batch.by_name else [pa.nulls(batch.n_rows, "string")])
        ]
        columns.append(pa.chunked_array(chunks, last_column.type))
    weights = [batch.weights for batch in batches if batch.weights is not None]
    return replace(
        last,
        columns=columns,
        weights=np.concatenate(weights) if weights else None,
        n_rows_before=batches[0].n_rows_before,
    )


def read_sheet(options: Namespace, expected: Expectation, may_defer: bool = False) -> Sheet:
    """All rows of `options.file`. If it `may_defer`, the columns of a large Parquet file stay in the file."""
    batches = list(_read_batches(options, expected, may_defer))
    return batches[0] if batches[0].is_in_file else _join(batches)


def read_in_parts(options: Namespace, expected: Expectation) -> Iterator[Sheet]:
    """The rows of `options.file` in bounded memory. A file of a few megabytes is one part."""
    batches, n_bytes = [], 0
    for batch in _read_batches(options, expected):
        batches.append(batch)
        n_bytes += sum(column.nbytes for column in batch.columns)
        if n_bytes >= _PART_BYTES:
            yield _join(batches)
            batches, n_bytes = [], 0
    if batches:
        yield _join(batches)
