"""One column of a sheet as its distinct values, with the markers of missing values applied."""

import warnings
from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from gabil._cli.sheet import Sheet, clean, fold
from gabil._input.column_types import number_array, time_column
from gabil._input.columns import Categories, Column, as_categories, read_frame
from gabil._input.deferred import narrowed
from gabil._input.numbers import is_zero_padded, parse_number
from gabil._input.values import Scale, is_number, scale_of
from gabil._limits import MAX_VALUES

# These mean missing among numbers and dates. Among words they are values, such as the region NA.
_USUAL_MARKERS = frozenset(
    [
        *("?", "-", "--", "\u2013", "\u2014", ".", "na", "n/a", "n.a", "<na>", "nan", "nat", "null", "none", "missing"),
        *("\\n", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
    ]
)


def is_usual_marker(text: str) -> bool:
    return len(text) < 10 and fold(text) in _USUAL_MARKERS


def is_text(column: pa.ChunkedArray) -> bool:
    kind = column.type
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


class Markers:
    """The cells that the user, the model or the format calls missing in one column."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = {"", *map(clean, texts)}
        numbers = (self._number(text) for text in self.texts)
        self.numbers = [number for number in numbers if number is not None]

    @staticmethod
    def _number(text: str) -> int | float | None:
        """A column of floats writes the marker -999 as -999.0 or -999,00. Three decimals may be thousands."""
        if is_zero_padded(text) or text[-4:-3] == ",":
            return None
        return parse_number(text, "," if "," in text else ".")

    def __contains__(self, value: Any) -> bool:
        if isinstance(value, str):
            return value in self.texts or (bool(self.numbers) and self._number(value) in self.numbers)
        return value in self.numbers if is_number(value) else str(value) in self.texts

    def apply(self, column: Column) -> Column:
        if len(self.texts) == 1:
            return column
        if isinstance(column, np.ndarray) and column.dtype.kind == "f":
            with np.errstate(over="ignore"):  # a marker is compared at the precision of the column
                return np.where(np.isin(column, np.array(self.numbers, column.dtype)), np.nan, column)
        found = as_categories(column)
        if not any(value in self for value in found.values):
            return column
        kept = [None if value in self else value for value in found.values]
        if not isinstance(column, Categories):
            return column_of(kept, found.codes, "a column")
        order = column.order and tuple(value for value in column.order if value not in self)
        return Categories(found.codes, kept, order)


def column_of(values: list[Any], codes: np.ndarray, where: str) -> Column:
    """The column of numbers or dates whose row i holds `values[codes[i]]`."""
    scales = {scale_of(value) for value in values if value is not None}
    if scales <= {Scale.NUMBER}:
        return number_array(values).take(codes)
    if len(scales) > 1:
        first, second, *_ = (scale.value for scale in Scale if scale in scales)
        raise ValueError(f"{where} mixes {first} and {second}; write its cells in one way, or name it in --nominal")
    return time_column(values, codes, scales.pop())


def convert(column: Categories, function: Callable[[Any], Any]) -> Categories:
    """Applies a function to each value that is not missing."""
    return Categories(column.codes, [None if value is None else function(value) for value in column.values])


def _encode_text(column: pa.ChunkedArray, markers: Markers) -> Categories:
    encoded = column.dictionary_encode(null_encoding="encode")
    # All chunks share the dictionary.
    texts = [clean(text or "") for text in encoded.chunks[-1].dictionary.to_pylist()]
    codes = np.concatenate([chunk.indices.to_numpy() for chunk in encoded.chunks])
    return Categories(codes, [None if text in markers else text for text in texts])


def read_as_stored(sheet: Sheet, name: str, markers: Markers) -> Column:
    """Text stays text, and other cells keep the type that the file gives them."""
    column = sheet.cells(name)
    if is_text(column):
        return _encode_text(column, markers).narrowed()
    return narrowed(markers.apply(read_frame(pa.table({name: column})).column(0)))


class Cells:
    """A column's distinct values, which can say where each of them stands."""

    def __init__(self, sheet: Sheet, name: str, markers: Markers) -> None:
        self.sheet, self.name = sheet, name
        self.column = as_categories(read_as_stored(sheet, name, markers))
        self.texts = [value for value in dict.fromkeys(self.column.values) if isinstance(value, str)]

    def locate(self, value: Any) -> str:
        return self.sheet.locate(int(np.argmax(self.column.recode({value: 1}, np.uint8))))

    def count(self, texts: Collection[str]) -> int:
        """The number of rows that hold any of the texts."""
        return int(np.count_nonzero(self.column.recode(dict.fromkeys(texts, 1), np.uint8)))

    def sample(self) -> list[str]:
        """Some of the texts, from all over the file."""
        return self.texts[:: 1 + len(self.texts) // 500]

    def find_look_alikes(self) -> tuple[str, str] | None:
        if len(self.texts) > MAX_VALUES:  # too many for a feature
            return None
        spellings: dict[str, str] = {}
        for text in sorted(self.texts):
            if spellings.setdefault(fold(text), text) != text:
                return spellings[fold(text)], text
        return None

    def warn_about_text(self) -> None:
        if "?" in self.texts:
            warn_about_question_mark()
        if pair := self.find_look_alikes():
            message = f"column {self.name!r} has both {pair[0]!r} and {pair[1]!r}"
            warnings.warn(f"{message}, which look alike but count as two values", stacklevel=1)


def warn_about_question_mark() -> None:
    warnings.warn("'?' is read as a value; pass --missing '?' if it means missing", stacklevel=1)


def warn_about_markers(name: str, texts: Collection[str]) -> None:
    if texts:
        warnings.warn(f"column {name!r}: {', '.join(map(repr, sorted(texts)))} read as missing", stacklevel=1)
