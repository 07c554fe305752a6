"""The options that say how a file is read."""

from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path


def add_file_argument(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a CSV, TSV, Parquet or ARFF file")


def add_reading_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading the file").add_argument
    add("--missing", action="append", default=[], metavar="TEXT", help="a marker of missing values")
    add("--nominal", action="append", default=[], metavar="COLUMN", help="take its cells as written")
    add("--header", action=BooleanOptionalAction, help="without one, the columns are x0, x1 and so on")
    add("--skip", type=int, default=0, metavar="N", help="lines to skip at the top")
    add("--delimiter", metavar="TEXT", help="default: detected")
    add("--decimal-comma", action="store_true", help="1,5 is one and a half")
    add("--encoding", choices=["utf-8", "utf-16", "latin-1"], default="utf-8")
