"""Reads a file into named columns. Each format has a module."""

import glob
import re
from argparse import Namespace
from collections.abc import Sequence

import numpy as np

from gabil._cli.readers.arff import read_arff
from gabil._cli.readers.delimited import cause, read_cells
from gabil._cli.readers.header import find_table
from gabil._cli.readers.parquet import read_parquet
from gabil._cli.sheet import Sheet, convert
from gabil._input.columns import Categories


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
        sheet = read_arff(options)
    else:
        import duckdb

        try:
            with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
                database.execute("SET enable_progress_bar = false")
                pattern = glob.escape(str(path.resolve()))
                if suffix in (".parquet", ".pq"):
                    sheet = read_parquet(database, pattern)
                else:
                    sheet = find_table(read_cells(database, pattern, options), options.header, expected)
        except duckdb.Error as error:
            raise ValueError(f"{path}: {cause(str(error))}") from None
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
