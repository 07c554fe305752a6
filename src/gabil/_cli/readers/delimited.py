"""CSV and TSV, through DuckDB."""

import re
from argparse import Namespace
from collections import Counter
from pathlib import Path
from typing import Any

from gabil._cli.sheet import convert
from gabil._input.columns import Categories, as_categories, read_column
from gabil._limits import MAX_FEATURES, check_limit


def cause(message: str) -> str:
    """DuckDB's first lines say what is wrong, and the rest suggest options of its own."""
    if "state machine" in message:
        return "it mixes line endings; save it with one kind of line ending"
    if "unicode" in message.lower():
        return "the text is not in the expected encoding; save it as UTF-8, or pass --encoding"
    return " ".join(line[:200] for line in message.split("Possible")[0].splitlines()[:3]).strip()


def _dialect(path: Path, delimiter: str | None) -> dict[str, Any]:
    """DuckDB's own detection takes a title or a ragged row for the shape of the whole table."""
    content = path.read_bytes().replace(b"\0", b"")
    head = content[: 2**21]
    lines = re.sub(rb'"[^"]*"', b"", head).splitlines()[:1_000]

    def agreement(delimiter: str) -> tuple[int, int]:
        counts = Counter(filter(None, (line.count(delimiter.encode()) for line in lines)))
        return max(((n_lines, count * (delimiter != ",")) for count, n_lines in counts.items()), default=(0, 0))

    delimiter = (delimiter or max(",\t;|", key=agreement)).replace("\\t", "\t")
    mark = delimiter.encode()
    width = 2 + max(line.count(mark) for line in [b"", *lines, *head.splitlines()[:1_000]])
    check_limit(width - 2, MAX_FEATURES, "features")
    single = re.compile(rb"(^|%s) ?'[^']*'(%s|$)" % (re.escape(mark), re.escape(mark)))
    quote = "'" if 2 * sum(bool(single.search(line)) for line in lines) > len(lines) else '"'
    # DuckDB drops the rest of a file without a word if a quote is still open at its end.
    before = content[: content.rfind(quote.encode())].rstrip(b" ")
    if content.count(quote.encode()) % 2 and before.endswith((mark, b"\n")):
        line = before.count(b"\n") + 1
        raise ValueError(f"{path}: line {line:,} opens a quote that is never closed")
    return {"delim": delimiter, "quote": quote, "escape": quote, "columns": {f"c{i}": "VARCHAR" for i in range(width)}}


def read_cells(database: Any, pattern: str, options: Namespace) -> list[Categories]:
    """All rows as text. An empty cell is '', and None stands for one past the end of a short row."""
    if options.skip < 0:
        raise ValueError("--skip cannot be negative")
    given = {"skip": options.skip, "encoding": options.encoding, "nullstr": "\x01"}
    given |= _dialect(options.file, options.delimiter)
    query = f"""FROM read_csv($path, auto_detect = false, header = false, null_padding = true, parallel = false,
        hive_partitioning = false, {", ".join(f'"{key}" = ${key}' for key in given)})"""
    columns = database.execute(query, {"path": pattern, **given}).fetchnumpy().values()
    return [convert(as_categories(read_column(column, "a column")), str.strip) for column in columns]
