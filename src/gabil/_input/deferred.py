"""Columns that are read whenever they are needed, so that a large table is never held in its read form."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from gabil._input.column_types import Categories, Column

# Columns are deferred in tables of at least this many cells. A smaller one takes 32 MB as floats.
FEWEST_CELLS = 2**22


def is_worth_deferring(n_rows: int, n_columns: int) -> bool:
    return n_rows * n_columns >= FEWEST_CELLS


def narrowed(column: Column) -> Column:
    return column.narrowed() if isinstance(column, Categories) else column


class Deferred:
    """A column that is read anew each time."""

    def __init__(self, read: Callable[[], Column]) -> None:
        self._read = read

    def read(self) -> Column:
        return narrowed(self._read())

    def __getitem__(self, rows: Any) -> "Deferred":
        return Deferred(partial(_rows_of, self, rows))


def in_hand(column: Column | Deferred) -> Column:
    return column.read() if isinstance(column, Deferred) else column


class DeferredColumns(Sequence[Column]):
    """A list of columns, in which to look a deferred one up is to read it."""

    def __init__(self, sources: Iterable[Column | Deferred]) -> None:
        self.sources = list(sources)

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, index: Any) -> Any:
        return in_hand(self.sources[index])

    def any_deferred(self) -> bool:
        return any(isinstance(source, Deferred) for source in self.sources)

    def of_rows(self, rows: Any) -> "DeferredColumns":
        """The copies are deferred, also those of columns that are in hand."""
        return DeferredColumns(Deferred(partial(_rows_of, source, rows)) for source in self.sources)


def _rows_of(column: Column | Deferred, rows: Any) -> Column:
    return in_hand(column)[rows]
