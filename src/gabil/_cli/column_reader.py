"""Reads a sheet's columns as numbers, dates or text, and keeps what it decided for the model's memory."""

import warnings
from argparse import Namespace
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from gabil._cli import amounts, dates, plain_columns
from gabil._cli.cells import Cells, Markers, is_text, read_as_stored, warn_about_markers
from gabil._cli.memory import Memory
from gabil._cli.plain_columns import PlainColumn
from gabil._cli.readings import Readings
from gabil._cli.sheet import Kind, Sheet, fold
from gabil._input.columns import Column, as_categories
from gabil._input.deferred import Deferred
from gabil._input.numbers import is_numeral


class ColumnReader:
    """For one file, which may come in batches. A decimal mark or order of dates holds once it is chosen.

    `remembered` comes from the model, if there is one. `decided` collects what a new model should remember.
    """

    def __init__(self, options: Namespace, remembered: Memory) -> None:
        self._options = options
        self._remembered = remembered
        self.decided = Memory()

    def markers(self, sheet: Sheet, name: str) -> Markers:
        texts = [*self._options.missing, *self._remembered.missing, *sheet.description.markers]
        texts += [text for column, text in self._options.missing_in if sheet.find(column) == name]
        return Markers([*texts, *(_recall(self._remembered.missing_in, name) or ())])

    def cells(self, sheet: Sheet, name: str) -> Cells:
        return Cells(sheet, name, self.markers(sheet, name))

    def read(self, sheet: Sheet, kinds: Mapping[str, Kind | None]) -> dict[str, Column]:
        """The named columns. A kind of None is found from the cells, or else taken from the file."""
        columns: dict[str, Column] = {}
        numeric: dict[str, Readings] = {}
        dated: dict[str, Readings] = {}
        for name, first in zip(kinds, self._look_at_all(sheet, kinds), strict=True):
            if isinstance(first, PlainColumn):
                columns[name] = first.column
                warn_about_markers(name, first.markers)
                if isinstance(first.column, np.ndarray):
                    self._decide_mark(name, first.decimal_mark)
                    self._check_unit(name, "", first.column)
            elif not isinstance(first, Cells):
                columns[name] = first
            elif (kind := kinds[name]) is Kind.NUMERIC:
                numeric[name] = self._read_numbers(first, self._unit_word(first), could_be_text=False)
            elif kind is Kind.DATE:
                dated[name] = self._read_dates(first, could_be_text=False)
            elif kind is None and dates.holds_dates(first):
                dated[name] = self._read_dates(first, could_be_text=True)
            elif kind is None and not sheet.description.is_typed and amounts.holds_numbers(first):
                numeric[name] = self._read_numbers(first, self._unit_word(first), could_be_text=True)
            else:
                columns[name] = self._read_text(first, kind)
        # A column that fits only one reading can settle the others, so those come first.
        for name in sorted(numeric, key=lambda name: len(numeric[name].values)):
            columns[name] = self.markers(sheet, name).apply(numeric[name].column(self._choose_mark(numeric[name])))
            self._check_unit(name, numeric[name].unit, columns[name])
        for name in sorted(dated, key=lambda name: len(dated[name].values)):
            columns[name] = dated[name].column(self._choose_order(dated[name]))
        for name, readings in (numeric | dated).items():
            warn_about_markers(name, readings.markers)
        for name, kind in kinds.items():
            if kind is None and not sheet.description.is_typed:
                dates.warn_about_serials(name, columns[name])
        return {name: columns[name] for name in kinds}

    def read_or_defer(self, sheet: Sheet, kinds: Mapping[str, Kind | None]) -> dict[str, Column | Deferred]:
        """As `read`, but numbers and dates that are still in their file stay there. They leave nothing to decide."""
        deferred = {
            name: Deferred(partial(read_as_stored, sheet, name, self.markers(sheet, name)))
            for name, kind in kinds.items()
            if sheet.is_in_file and kind in (None, Kind.NUMERIC) and _is_number_or_date(sheet.by_name[name].type)
        }
        columns = self.read(sheet, {name: kind for name, kind in kinds.items() if name not in deferred})
        return {name: deferred[name] if name in deferred else columns[name] for name in kinds}

    def _look_at_all(self, sheet: Sheet, kinds: Mapping[str, Kind | None]) -> list[Column | PlainColumn | Cells]:
        """This step touches every row. It runs in Arrow, which lets other threads work meanwhile."""
        if sheet.n_rows < plain_columns.FEWEST_ROWS or sheet.is_in_file:
            return [self._look_at(sheet, name, kind) for name, kind in kinds.items()]
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            return list(pool.map(lambda name: self._look_at(sheet, name, kinds[name]), kinds))

    def _look_at(self, sheet: Sheet, name: str, kind: Kind | None) -> Column | PlainColumn | Cells:
        stored, markers = sheet.by_name[name], self.markers(sheet, name)
        if not is_text(stored):
            column = read_as_stored(sheet, name, markers)
            if kind is Kind.DATE and isinstance(column, np.ndarray):
                return Cells(_as_text(sheet, name), name, markers)
            is_category_of_text = pa.types.is_dictionary(stored.type) and kind in (Kind.NUMERIC, Kind.DATE)
            return Cells(_as_text(sheet, name), name, markers) if is_category_of_text else column
        plain = None
        if kind is not Kind.NOMINAL and not sheet.description.is_typed:
            sample = plain_columns.sample_if_varied(stored, markers)
            if sample and kind is not Kind.DATE:
                plain = plain_columns.read_numbers(stored, sample, self._marks(name), markers)
            if sample and kind is not Kind.NUMERIC and plain is None:
                plain = plain_columns.read_instants(stored, sample, markers)
        return plain or Cells(sheet, name, markers)

    def _read_text(self, cells: Cells, kind: Kind | None) -> Column:
        if kind is None:
            cells.warn_about_text()
        self.note_look_alikes(cells)
        return cells.column

    def note_look_alikes(self, cells: Cells) -> None:
        if cells.find_look_alikes():
            self.decided.look_alikes.append(cells.name)

    def _marks(self, name: str) -> tuple[Any, ...]:
        mark = self._options.decimal_mark or self.decided.decimal_marks.get(name)
        return (mark,) if mark else amounts.MARKS

    def _unit_word(self, cells: Cells) -> str:
        remembered = _recall(self._remembered.units, cells.name) or ""
        return amounts.common_unit_word(cells) or ("" if is_numeral("1" + remembered) else remembered)

    def _read_numbers(self, cells: Cells, unit_word: str, could_be_text: bool) -> Readings:
        return amounts.read_numbers(cells, self._marks(cells.name), unit_word, could_be_text)

    def _read_dates(self, cells: Cells, could_be_text: bool) -> Readings:
        order = self._options.date_order or self.decided.date_orders.get(cells.name)
        serial_dates = {*map(fold, self._options.date), *map(fold, self._remembered.serial_dates)}
        takes_serials = fold(cells.name) in serial_dates
        return dates.read_dates(cells, (order,) if order else dates.ORDERS, takes_serials, could_be_text)

    def _decide_mark(self, name: str, mark: Any) -> None:
        self.decided.decimal_marks[name] = mark or self._options.decimal_mark or self.decided.decimal_marks.get(name)

    def _choose_mark(self, readings: Readings) -> Any:
        name, description = readings.cells.name, readings.cells.sheet.description
        mark, doubtful = next(iter(readings.values)), readings.in_doubt()
        if doubtful is not None:
            in_this_file = set(filter(None, self.decided.decimal_marks.values()))
            # Another delimiter shows that another program wrote this file, so the model's mark may not hold.
            is_like_before = description.delimiter in (None, self._remembered.delimiter)
            remembered = _recall(self._remembered.decimal_marks, name) if is_like_before else None
            known = description.decimal_mark or (in_this_file.pop() if len(in_this_file) == 1 else remembered)
            mark = known or amounts.choose_mark(readings, doubtful)
        elif list(readings.values) == [","] and description.delimiter == "," and len(self._marks(name)) > 1:
            message = f"column {name!r} is read as numbers with a decimal comma"
            warnings.warn(f"{message}; name it in --nominal if its cells are lists", stacklevel=1)
        self._decide_mark(name, mark if doubtful is not None or len(readings.values) == 1 else None)
        return mark

    def _choose_order(self, readings: Readings) -> Any:
        name = readings.cells.name
        order, doubtful = next(iter(readings.values)), readings.in_doubt()
        if doubtful is not None:
            in_this_file = set(self.decided.date_orders.values())
            order = in_this_file.pop() if len(in_this_file) == 1 else _recall(self._remembered.date_orders, name)
            if order not in readings.values:
                raise dates.order_is_in_doubt(readings, doubtful)
        if doubtful is not None or len(readings.values) == 1:
            self.decided.date_orders[name] = order
        return order

    def _check_unit(self, name: str, unit: str, column: Column) -> None:
        before = self.decided.units.get(name) or _recall(self._remembered.units, name)
        if unit and before and unit != before:
            raise ValueError(f"column {name!r} is in {unit!r}, but its thresholds are in {before!r}; convert it")
        if unit:
            self.decided.units[name] = unit
        elif before == "%" and all(abs(n) <= 1 for n in as_categories(column).used() if isinstance(n, int | float)):
            message = f"column {name!r} was in per cent when the model was learnt, and is now read as per cent too"
            warnings.warn(f"{message}; if it holds fractions, multiply it by 100", stacklevel=1)


def _recall(by_column: Mapping[str, Any], name: str) -> Any:
    """What is remembered of a column, whose name this file may spell a little differently."""
    if name in by_column or not by_column:
        return by_column.get(name)
    return next((value for known, value in by_column.items() if fold(known) == fold(name)), None)


def _is_number_or_date(kind: pa.DataType) -> bool:
    types = pa.types
    return bool(types.is_integer(kind) or types.is_floating(kind) or types.is_timestamp(kind) or types.is_date(kind))


def _as_text(sheet: Sheet, name: str) -> Sheet:
    return replace(sheet, names=[name], columns=[sheet.cells(name).cast(pa.string())])
