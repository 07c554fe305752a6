"""The named columns of a file."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize

import numpy as np

from gabil._input.columns import Categories, Column, Frame


def fold(text: str) -> str:
    """What is left of a text without the differences that people overlook."""
    return " ".join(normalize("NFKC", text).split()).casefold().removesuffix(".") or text


def convert(column: Categories, function: Callable[[Any], Any]) -> Categories:
    """Applies a function to each value that is not missing."""
    return Categories(column.codes, [None if value is None else function(value) for value in column.values])


def locate(column: Categories, value: Any) -> str:
    return f"data row {np.argmax(column.recode({value: 1}, np.uint8)) + 1:,}"


def as_frame(columns: dict[str, Column], n_rows: int, rows: Any = slice(None)) -> Frame:
    chosen = [column[rows] for column in columns.values()]
    return Frame(list(columns), len(np.arange(n_rows)[rows]), len(chosen), chosen.__getitem__)


@dataclass
class Sheet:
    names: list[str]
    columns: list[Column]
    is_typed: bool  # otherwise every cell is text or missing
    domains: dict[str, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.columns or not self.n_rows:
            raise ValueError("the file has no rows of data")
        name, count = Counter(self.names).most_common(1)[0]
        if count > 1:
            raise ValueError(f"the column name {name!r} occurs more than once")
        self.by_name = dict(zip(self.names, self.columns, strict=True))

    @property
    def n_rows(self) -> int:
        return len(self.columns[0])

    def find(self, name: str) -> str:
        """The column of this name, or else the only one that differs from it in case or spacing."""
        return name if name in self.by_name else find_among(name, self.names, "the file has no column")


def find_among(text: str, known: Sequence[Any], complaint: str) -> Any:
    found = [k for k in known if str(k) == text] or [k for k in known if fold(str(k)) == fold(text)]
    if len(found) != 1:
        listed = ", ".join(map(repr, known[:12])) + ", ..." * (len(known) > 12)
        raise ValueError(f"{complaint} {text!r}; it has {listed}")
    return found[0]
