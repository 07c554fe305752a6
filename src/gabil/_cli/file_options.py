"""The options that say how a file is read."""

import codecs
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from pathlib import Path
from typing import Any, get_args

from gabil._cli.memory import DateOrder, is_encoding


def _encoding(text: str) -> str:
    if not is_encoding(text):
        raise ArgumentTypeError(f"{text!r} is not an encoding; some are utf-8, utf-16, cp1252 and shift_jis")
    name = codecs.lookup(text).name
    # Python's own utf-16 refuses a file without a byte-order mark. A mark, if there is one, still decides.
    return "utf-16-le" if name == "utf-16" else name


def _delimiter(text: str) -> str:
    if any(character in text for character in '"\r\n'):
        raise ArgumentTypeError("it cannot hold a quote or a line end")
    return text.replace("\\t", "\t")


def _count(text: str) -> int:
    if not text.isdecimal() or len(text) > 9:
        raise ArgumentTypeError(f"{text!r} is not a number of lines; it cannot be negative")
    return int(text)


def add_file_argument(parser: ArgumentParser) -> None:
    summary = "a CSV, Excel, Parquet, Arrow, ARFF or JSON file, which may be compressed; - is standard input"
    parser.add_argument("file", type=Path, metavar="FILE", help=summary)


def add_reading_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading the file").add_argument
    repeatable: dict[str, Any] = {"action": "append", "default": []}
    mark: dict[str, Any] = {"action": "store_const", "dest": "decimal_mark"}
    add("--missing", **repeatable, metavar="TEXT", help="a marker of missing values")
    add("--nominal", **repeatable, metavar="COLUMN", help="take its cells as written")
    add("--header", action=BooleanOptionalAction, help="without one, the columns are x0, x1 and so on")
    add("--skip", type=_count, metavar="N", help="lines to skip at the top")
    add("--delimiter", type=_delimiter, metavar="TEXT", help="default: detected")
    add("--decimal-comma", **mark, const=",", help="1,5 is one and a half, and 1.234 is over a thousand")
    add("--encoding", type=_encoding, metavar="NAME", help="such as cp1252 (default: utf-8)")
    add("--decimal-point", **mark, const=".", help="1.5 is one and a half, and 1,234 is over a thousand")
    add("--date-order", choices=get_args(DateOrder), help="of day, month and year in dates such as 03/04/2023")
    add("--missing-in", **repeatable, nargs=2, metavar=("COLUMN", "TEXT"), help="a marker for one column")
    add("--numeric", **repeatable, metavar="COLUMN", help="it holds amounts, even if they look like codes")
    add("--date", **repeatable, metavar="COLUMN", help="it holds dates, even as 45000 or 20230315")
    add("--sheet", metavar="NAME", help="of a workbook, by name or number (default: the first with cells)")
