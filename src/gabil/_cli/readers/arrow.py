"""Arrow's file and stream formats. The first is also known as Feather."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from gabil._cli.readers.source import Source
from gabil._cli.sheet import Description, Sheet
from gabil._limits import MAX_FEATURES, check_limit

FILE_SIGNATURE = rb"ARROW1\0"
STREAM_SIGNATURE = rb"\xff\xff\xff\xff"


def as_sheets(schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> Iterator[Sheet]:
    check_limit(len(schema) - 1, MAX_FEATURES, "features")
    description = Description(is_typed=True)
    # pandas writes its index after the last column, where it would be taken for the target.
    stored_index = (schema.pandas_metadata or {}).get("index_columns", [])
    for name in schema.names:
        if name in stored_index or name.startswith("__index_level_"):
            description.left_out[name] = "it is a row index from pandas"
    for batch in batches:
        yield Sheet(schema.names, [pa.chunked_array([column]) for column in batch.columns], description)


def read_arrow(source: Source) -> Iterator[Sheet]:
    is_stream = source.starts_with(STREAM_SIGNATURE)
    with source.for_arrow() as file:
        if is_stream:
            stream = pa.ipc.open_stream(file)
            yield from as_sheets(stream.schema, stream)
        else:
            reader = pa.ipc.open_file(file)
            yield from as_sheets(reader.schema, map(reader.get_batch, range(reader.num_record_batches)))
