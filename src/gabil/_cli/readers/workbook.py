"""Excel workbooks: `.xlsx` through openpyxl, and the older `.xls` through xlrd."""

import datetime
import io
import re
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any

from gabil._cli.memory import Expectation
from gabil._cli.readers.grid import BATCH_ROWS, HEAD_ROWS, as_table, skip_top, tidy
from gabil._cli.readers.layout import Row, find_layout
from gabil._cli.readers.source import Source
from gabil._cli.sheet import Sheet, find_among

XLS_SIGNATURE = rb"\xd0\xcf\x11\xe0"

Cell = tuple[Any, str]  # a value and its number format
# Each sheet's name, with a function that gives its rows. Hidden sheets come last.
Worksheets = dict[str, Callable[[], Iterator[Sequence[Cell]]]]


@contextmanager
def _explaining_errors() -> Iterator[None]:
    """Both libraries let through whatever error a damaged file causes in them."""
    try:
        yield
    except (ImportError, MemoryError):
        raise
    except Exception as error:
        raise ValueError(f"it is not an Excel workbook, or is damaged or has a password ({error})") from None


def _open_xlsx(source: Source) -> Worksheets:
    import openpyxl

    def rows(sheet: Any) -> Iterator[Sequence[Cell]]:
        sheet.reset_dimensions()  # some programs declare too few rows, and the rest would be lost
        return ([(cell.value, cell.number_format or "") for cell in row] for row in sheet.iter_rows())

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and other parts that hold no cells
        book = openpyxl.load_workbook(source.seekable(), read_only=True, data_only=True, keep_links=False)
    sheets = sorted(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible")
    return {sheet.title: partial(rows, sheet) for sheet in sheets}


def _open_xls(source: Source) -> Worksheets:
    import xlrd

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
            return moment.time() if cell.value < 1 else moment
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value

    def rows(sheet: Any) -> Iterator[Sequence[Cell]]:
        return ([(value(cell), formats.get(cell.xf_index, "")) for cell in row] for row in sheet.get_rows())

    content = source.stream.read()
    book = xlrd.open_workbook(file_contents=content, logfile=io.StringIO(), ragged_rows=True, formatting_info=True)
    formats = {style.xf_index: book.format_map[style.format_key].format_str or "" for style in book.xf_list}
    return {sheet.name: partial(rows, sheet) for sheet in sorted(book.sheets(), key=lambda sheet: sheet.visibility)}


def _as_text(value: Any, number_format: str, decimal_mark: str) -> str:
    """A cell as a CSV file would hold it, so that the same rules apply to both."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float):
        if re.search(r"[0#] ?%", number_format):
            return f"{100 * value:.15g}%".replace(".", decimal_mark)
        if re.fullmatch("00+", number_format) and value % 1 == 0:  # keeps the leading zeros of codes
            return f"{int(value):0{len(number_format)}}"
        return repr(value).removesuffix(".0").replace(".", decimal_mark)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, datetime.timedelta):
        return _as_text(value / datetime.timedelta(days=1), "", decimal_mark)
    return str(value)


def _text_rows(rows: Callable[[], Iterator[Sequence[Cell]]], decimal_mark: str) -> Iterator[Row]:
    with _explaining_errors():
        was_empty = False
        for number, cells in enumerate(rows()):
            # A stray cell can stand a million empty rows below the table, and one of them says as much as all.
            if was_empty and not cells and number > HEAD_ROWS:
                continue
            was_empty = not cells
            row = [_as_text(value, number_format, decimal_mark) for value, number_format in cells]
            while row and not row[-1]:
                row.pop()
            yield row


def _choose_sheet(sheets: Worksheets, options: Namespace, expected: Expectation) -> str:
    names = list(sheets)
    if options.sheet is not None:
        if options.sheet not in sheets and options.sheet in map(str, range(1, len(names) + 1)):
            return names[int(options.sheet) - 1]
        return find_among(options.sheet, names, "the workbook has no sheet")
    if expected.memory.sheet in sheets:
        return expected.memory.sheet
    filled = [name for name in names if any(islice(_text_rows(sheets[name], "."), HEAD_ROWS))]
    if not filled:
        raise ValueError("the workbook has no rows of data")
    if len(filled) > 1:
        others = ", ".join(map(repr, filled[1:6]))
        warnings.warn(f"read the sheet {filled[0]!r}; --sheet chooses another, such as {others}", stacklevel=1)
    return filled[0]


def read_workbook(source: Source, options: Namespace, expected: Expectation) -> Iterator[Sheet]:
    with _explaining_errors():
        sheets = _open_xls(source) if source.starts_with(XLS_SIGNATURE) else _open_xlsx(source)
    name = _choose_sheet(sheets, options, expected)
    chosen, decimal_mark = sheets[name], options.decimal_mark or "."
    rows = _text_rows(chosen, decimal_mark)
    skip_top(rows, [" ".join(row) for row in islice(_text_rows(chosen, "."), expected.memory.skip)], options, expected)
    head = list(islice(rows, HEAD_ROWS))
    width = max(map(len, head), default=0)

    def padded(batch: Sequence[Row]) -> list[Row]:
        return [row + [""] * (width - len(row)) for row in batch]

    layout = find_layout(padded(head), options, expected)
    layout.description.sheet_name, layout.description.decimal_mark = name, decimal_mark
    batches = chain([head[layout.start :]], iter(lambda: list(islice(rows, BATCH_ROWS)), []))
    yield from tidy((as_table(padded(batch), layout) for batch in batches), layout, expected)
