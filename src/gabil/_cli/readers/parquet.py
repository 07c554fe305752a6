"""Parquet, through DuckDB."""

import re
import warnings
from typing import Any

import numpy as np

from gabil._cli.sheet import Sheet
from gabil._input.columns import read_column

_NUMERIC_TYPES = ("INT", "FLOAT", "DOUBLE", "DECIMAL")


def read_parquet(database: Any, pattern: str) -> Sheet:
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
