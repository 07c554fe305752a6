"""Reads any table as columns, each either an array of numbers or `Categories`."""

import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from scipy.sparse import issparse

from gabil._input.values import Value, is_number, plain
from gabil._limits import MAX_FEATURES, check_limit
from gabil._native.data.encoding import factorize_objects, factorize_words, mark_used, recode


@dataclass(slots=True)
class Categories:
    """Row i holds `values[codes[i]]`. The values may repeat, go unused or be None for missing."""

    codes: np.ndarray
    values: list[Value | None]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> "Categories":
        return Categories(self.codes[rows], self.values)

    def used(self) -> set[Value | None]:
        if len(self.codes) < 32:
            return {self.values[code] for code in self.codes.tolist()}
        return {self.values[code] for code in np.flatnonzero(mark_used(self.codes, len(self.values))).tolist()}

    def recode(self, index: Mapping[Any, int], dtype: type, other: int = 0) -> np.ndarray:
        new_codes: np.ndarray = np.array([index.get(value, other) for value in self.values], dtype)
        return recode(self.codes, new_codes) if dtype is np.uint16 and len(self) > 64 else new_codes.take(self.codes)


Column: TypeAlias = np.ndarray | Categories


@dataclass(slots=True)
class Frame:
    """A table whose columns are converted when they are asked for."""

    names: list[str] | None
    n_rows: int
    n_columns: int
    fetch: Callable[[int], Any]

    def name(self, index: int) -> str:
        return f"x{index}" if self.names is None else self.names[index]

    def column(self, index: int) -> Column:
        return read_column(self.fetch(index), f"column {self.name(index)!r}")


def as_categories(column: Column) -> Categories:
    if isinstance(column, Categories):
        return column
    words = column.astype(np.float64 if column.dtype.kind == "f" else np.int64, copy=False).view(np.int64)
    found = factorize_words(words)
    if found is None:
        values, codes = np.unique(column, return_inverse=True)
    else:
        codes, values = found[0], column[found[1]]
    return Categories(codes.astype(np.int32, copy=False), [plain(value, "") for value in values.tolist()])


def as_numbers(column: Column, name: str) -> np.ndarray:
    """Floats, with NaN for missing."""
    if not isinstance(column, Categories):
        return column if column.dtype in (np.float32, np.float64) else column.astype(np.float64)
    if any(isinstance(value, str) for value in column.values):
        for value in sorted(value for value in column.used() if isinstance(value, str)):
            raise ValueError(f"column {name!r} is numeric, but holds the text {value!r}")
    numbers = [np.nan if value is None or isinstance(value, str) else value for value in column.values]
    return np.array(numbers, np.float64).take(column.codes)


def concatenate(columns: Sequence[Column]) -> Column:
    columns = [column for column in columns if len(column)] or columns[:1]
    if len(columns) == 1:
        return columns[0]
    arrays = [column for column in columns if isinstance(column, np.ndarray)]
    if len(arrays) == len(columns):
        return np.concatenate(arrays)
    index: dict[Value | None, int] = {}
    pieces = [as_categories(column) for column in columns]
    for piece in pieces:
        for value in piece.values:
            index.setdefault(value, len(index))
    return Categories(np.concatenate([piece.recode(index, np.int32) for piece in pieces]), list(index))


def _read_objects(objects: np.ndarray, where: str) -> Column:
    try:
        codes, found = factorize_objects(objects)
    except TypeError as error:
        raise TypeError(
            f"{where} holds an {error}; each cell of the argument must be a string, a boolean or a number"
        ) from None
    values = [value if type(value) is str else plain(value, where) for value in found]
    if any(map(is_number, values)) and all(value is None or is_number(value) for value in values):
        exact = all(type(value) is int and abs(value) < 2**63 for value in values)
        return np.array(values, np.int64 if exact else np.float64).take(codes)
    return Categories(codes, values)


def _read_pandas(series: Any, where: str) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return read_column(series.to_numpy(), where)
    if dtype.name == "category":
        # The intervals that `pandas.cut` makes are nominal values like any other.
        found = (
            dtype.categories.astype(str)
            if dtype.categories.dtype.kind == "O" and (dtype.categories.inferred_type == "interval")
            else dtype.categories
        )
        codes = series.array.codes
    elif dtype.kind in "iuf":
        return series.to_numpy(np.float64, na_value=np.nan) if series.hasnans else np.asarray(series)
    elif len(series) == 1 and isinstance(cell := series.array[0], str):
        # Streams come a row at a time, and factorising one cell costs more than learning from it.
        return Categories(np.zeros(1, np.int32), [plain(cell, where)])
    else:
        codes, found = series.array.factorize()
    return Categories(np.add(codes, 1, dtype=np.int32), [None, *(plain(value, where) for value in found.tolist())])


def is_pandas(data: Any, kind: str) -> bool:
    return "pandas" in sys.modules and isinstance(data, getattr(sys.modules["pandas"], kind))


def read_column(data: Any, where: str) -> Column:
    if isinstance(data, Categories):
        return data
    if isinstance(data, nw.Series):
        if data.dtype.is_integer() or data.dtype.is_float():
            return read_column(data.to_numpy(), where)
        return _read_objects(np.fromiter(data.to_list(), object, len(data)), where)
    if not isinstance(data, np.ndarray):
        return _read_pandas(data, where)
    if isinstance(data, np.ma.MaskedArray):
        return _read_objects(np.fromiter(data.tolist(), object, len(data)), where)
    if data.dtype.kind in "iuf":
        return data
    if data.dtype.kind == "b":
        return Categories(data.astype(np.int32), [False, True])
    if data.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {where} is complex")
    if data.dtype.kind in "mM":
        raise TypeError(f"{where} holds dates or times; convert it to numbers or strings")
    return _read_objects(data.astype(object, copy=False), where)


def _names(labels: list[Any]) -> list[str] | None:
    if not any(isinstance(label, str) for label in labels):
        return None
    if not all(isinstance(label, str) for label in labels):
        raise TypeError("the column names mix strings with other types; use X.columns = X.columns.astype(str)")
    if len(set(labels)) < len(labels):
        raise ValueError(f"the column name {Counter(labels).most_common(1)[0][0]!r} occurs more than once")
    return [str(label) for label in labels]


def _read_array(X: Any) -> Frame:
    if not isinstance(X, np.ndarray | list | tuple) and issparse(X):
        raise TypeError("sparse input is not supported; pass X.toarray()")
    array = np.array(X, object) if isinstance(X, list | tuple) else np.asanyarray(X)
    if isinstance(array, np.matrix):
        array = np.asarray(array)
    if array.dtype.names and array.ndim == 1:
        fields = list(array.dtype.names)
        return Frame(fields, len(array), len(fields), lambda index: array[fields[index]])
    if array.shape == (0,):
        raise ValueError("X is empty: it has no rows")
    if array.ndim == 1 and isinstance(array[0], list | tuple | np.ndarray):
        raise ValueError("the rows of X do not all have the same length")
    if array.ndim == 1 and isinstance(array[0], dict):
        raise TypeError("the rows of X are dicts; make a table of them first, as with pandas.DataFrame(X)")
    if array.ndim != 2:
        raise ValueError(
            f"X must be a table of rows and columns, but has {array.ndim} dimension(s). Reshape your data: "
            "[row] for one row, or [[value] for value in X] for one column"
        )
    return Frame(None, array.shape[0], array.shape[1], lambda index: array[:, index])


def read_frame(X: Any) -> Frame:
    if isinstance(X, Frame):
        return X
    if isinstance(X, np.ndarray | list | tuple):
        frame = _read_array(X)
    elif is_pandas(X, "DataFrame"):
        names = _names(X.columns.tolist())
        frame = Frame(names, len(X), X.shape[1], lambda index: X.iloc[:, index] if names is None else X[names[index]])
    elif isinstance(table := nw.from_native(X, pass_through=True), nw.DataFrame):
        frame = Frame(_names(table.columns), *table.shape, lambda index: table[:, index])
    elif isinstance(table, nw.LazyFrame):
        raise TypeError("X is a lazy frame; collect it first")
    else:
        frame = _read_array(X)
    if not frame.n_columns:
        raise ValueError(f"X is empty: 0 feature(s) (shape=({frame.n_rows}, 0)) while a minimum of 1 is required.")
    check_limit(frame.n_columns, MAX_FEATURES, "features")
    return frame


def column_state(column: Column) -> dict[str, Any]:
    """The column as built-in types and arrays, for a pickle."""
    if isinstance(column, Categories):
        return {"kind": "categories", "codes": column.codes, "values": column.values}
    return {"kind": "numbers", "numbers": column}


def restore_column(state: dict[str, Any]) -> Column:
    return Categories(state["codes"], state["values"]) if state["kind"] == "categories" else state["numbers"]
