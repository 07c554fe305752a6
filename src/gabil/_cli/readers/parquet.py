"""Parquet, through Arrow."""

from collections.abc import Iterator

from pyarrow import parquet

from gabil._cli.readers.arrow import as_sheets
from gabil._cli.readers.source import Source
from gabil._cli.sheet import Sheet
from gabil._limits import check_limit
from gabil._native.data.table import MOST_ROWS

SIGNATURE = rb"PAR1\x15"


def read_parquet(source: Source) -> Iterator[Sheet]:
    with source.for_arrow() as file:
        reader = parquet.ParquetFile(file)
        check_limit(reader.metadata.num_rows, MOST_ROWS, "rows")
        yield from as_sheets(reader.schema_arrow, reader.iter_batches(batch_size=2**17))
