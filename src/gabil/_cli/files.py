"""Reads CSV, TSV and Parquet through DuckDB, and ARFF through liac-arff."""

import glob
import re
import warnings
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gabil._cli.header import find_table
from gabil._cli.sheet import Sheet, convert
from gabil._input.columns import Categories, as_categories, read_column
from gabil._limits import MAX_FEATURES, check_limit

_NUMERIC_TYPES = ("INT", "FLOAT", "DOUBLE", "DECIMAL")


def read_sheet(options: Namespace, expected: Sequence[str] = ()) -> Sheet:
    """`expected` are the features of a model, which help to find the header."""
    path, suffix = options.file, options.file.suffix.lower()
    if not path.is_file():
        raise ValueError(f"{path}: {'it is not a regular file' if path.exists() else 'there is no such file'}")
    if suffix in (".xls", ".xlsx", ".ods", ".json", ".zip", ".gz", ".bz2", ".xz", ".zst"):
        raise ValueError(f"{path}: gabil reads uncompressed CSV, TSV, Parquet and ARFF; save the table as one of them")
    if not path.stat().st_size:
        raise ValueError(f"{path}: the file is empty")
    if suffix == ".arff":
        sheet = _read_arff(options)
    else:
        import duckdb

        try:
            with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
                database.execute("SET enable_progress_bar = false")
                pattern = glob.escape(str(path.resolve()))
                if suffix in (".parquet", ".pq"):
                    sheet = _read_parquet(database, pattern)
                else:
                    sheet = find_table(_read_cells(database, pattern, options), options.header, expected)
        except duckdb.Error as error:
            raise ValueError(f"{path}: {_cause(str(error))}") from None
    if options.missing:
        _mark_missing(sheet, options.missing)
    return sheet


def _mark_missing(sheet: Sheet, markers: Sequence[str]) -> None:
    def bare(cell: object) -> str:
        """A column of floats writes the marker -999 as -999.0."""
        return re.sub(r"^(-?\d+)(\.0+|,0{1,2})$", r"\1", str(cell))

    texts = set(map(bare, markers))
    numbers = [float(text) for text in texts if re.fullmatch(r"-?\d*\.?\d+", text)]
    for column in sheet.columns:
        if isinstance(column, Categories):
            column.values = convert(column, lambda cell: None if bare(cell) in texts else cell).values
        else:
            column[np.isin(column, numbers)] = np.nan


def _cause(message: str) -> str:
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


def _read_cells(database: Any, pattern: str, options: Namespace) -> list[Categories]:
    """All rows as text. An empty cell is '', and None stands for one past the end of a short row."""
    if options.skip < 0:
        raise ValueError("--skip cannot be negative")
    given = {"skip": options.skip, "encoding": options.encoding, "nullstr": "\x01"}
    given |= _dialect(options.file, options.delimiter)
    query = f"""FROM read_csv($path, auto_detect = false, header = false, null_padding = true, parallel = false,
        hive_partitioning = false, {", ".join(f'"{key}" = ${key}' for key in given)})"""
    columns = database.execute(query, {"path": pattern, **given}).fetchnumpy().values()
    return [convert(as_categories(read_column(column, "a column")), str.strip) for column in columns]


def _read_parquet(database: Any, pattern: str) -> Sheet:
    table = database.read_parquet(pattern, hive_partitioning=False)
    names, casts = [], []
    for position, (name, kind) in enumerate(zip(table.columns, map(str, table.types), strict=True), 1):
        if re.fullmatch(r"__index_level_\d+__", name) and len(table.columns) > 1:
            warnings.warn(f"ignored the column {name!r}, which is a row index from pandas", stacklevel=1)
            continue
        names.append(name)
        is_number = any(word in kind for word in _NUMERIC_TYPES) and kind != "INTERVAL" and "[" not in kind
        is_number &= not kind.startswith(("STRUCT", "MAP", "ENUM", "UNION"))
        casts.append(f"#{position}::{'DOUBLE' if is_number else kind if kind == 'BOOLEAN' else 'VARCHAR'}")
    columns = [
        np.ma.filled(cells, np.nan).copy() if cells.dtype.kind == "f" else read_column(cells, "a column")
        for cells in table.project(", ".join(casts)).fetchnumpy().values()
    ]
    return Sheet(names, columns, is_typed=True)


def _read_arff(options: Namespace) -> Sheet:
    import arff

    try:
        with open(options.file, encoding=options.encoding.replace("utf-8", "utf-8-sig")) as file:
            content = arff.load(file)
    except UnicodeError as error:
        raise ValueError(f"{options.file}: {_cause(type(error).__name__)}") from None
    except (arff.ArffException, ValueError) as error:
        raise ValueError(f"{options.file}: it is not valid ARFF: {error}") from None
    attributes = content["attributes"]
    cells = np.array(content["data"], object).reshape(-1, len(attributes))
    columns = [
        column.astype(float) if kind in ("NUMERIC", "REAL", "INTEGER") else read_column(column, name)
        for column, (name, kind) in zip(cells.T, attributes, strict=True)
    ]
    domains = {name: kind for name, kind in attributes if isinstance(kind, list)}
    return Sheet([name for name, _ in attributes], columns, is_typed=True, domains=domains)
