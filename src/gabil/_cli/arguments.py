"""The command's options."""

from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path
from typing import Any, NoReturn

from gabil import __version__
from gabil._cli import commands


class _Parser(ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today would turn ambiguous with the next new option.
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"gabil: error: {message} (see {self.prog} --help)\n")


def _add_file(parser: ArgumentParser, has_target: bool = True) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a CSV, TSV, Parquet or ARFF file")
    if has_target:
        parser.add_argument("--target", metavar="COLUMN", help="the column of labels (default: the last)")
        parser.add_argument("--ignore", action="append", default=[], metavar="COLUMN", help="leave it out")
    add = parser.add_argument_group("reading the file").add_argument
    add("--missing", action="append", default=[], metavar="TEXT", help="a marker of missing values")
    add("--nominal", action="append", default=[], metavar="COLUMN", help="take its cells as written")
    add("--header", action=BooleanOptionalAction, help="without one, the columns are x0, x1 and so on")
    add("--skip", type=int, default=0, metavar="N", help="lines to skip at the top")
    add("--delimiter", metavar="TEXT", help="default: detected")
    add("--decimal-comma", action="store_true", help="1,5 is one and a half")
    add("--encoding", choices=["utf-8", "utf-16", "latin-1"], default="utf-8")


def build_parser() -> ArgumentParser:
    parser = _Parser(prog="gabil", description="Learns small, readable rule sets from tables.")
    parser.add_argument("--version", action="version", version=f"gabil {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Any, summary: str) -> ArgumentParser:
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(run=run)
        return subparser

    learn = command("learn", commands.learn, "print the rules of a table and their cross-validated accuracy")
    _add_file(learn)
    learn.add_argument("--output", type=Path, metavar="MODEL", help="save the rules as JSON")
    learn.add_argument("--adaptive", action="store_true", help="use AGABIL in place of GABIL")
    learn.add_argument("--max-rules", type=int, metavar="N")
    learn.add_argument("--max-conditions", type=int, metavar="N", help="per rule")
    learn.add_argument("--max-time", type=float, metavar="SECONDS", help="per fit")
    learn.add_argument("--folds", type=int, default=5, metavar="N", help="default: 5; 0 skips the accuracy")
    learn.add_argument("--seed", type=int, default=0, metavar="N")

    predict = command("predict", commands.predict, "write a saved model's predictions as CSV")
    predict.add_argument("model", type=Path, metavar="MODEL")
    _add_file(predict, has_target=False)

    show = command("show", commands.show_model, "print a saved model")
    show.add_argument("model", type=Path, metavar="MODEL")
    show.add_argument("--sql", action="store_true", help="as a CASE expression")

    space = command("version-space", commands.version_space, "print the boundaries of a version space")
    _add_file(space)
    space.add_argument("--positive", metavar="LABEL", help="default: the label that sorts last")
    space.add_argument("--language", choices=["conjunctive", "sets"], default="conjunctive")
    view = space.add_mutually_exclusive_group()
    view.add_argument("--trace", action="store_true", help="print S and G after each example")
    view.add_argument("--dot", action="store_true", help="print the Hasse diagram as Graphviz text")

    paper = command("paper", commands.paper, 'reproduce the tables and figures of "Is Consistency Harmful?"')
    paper.add_argument("--runs", type=int, default=10, metavar="N", help="per cell (default: 10)")
    paper.add_argument("--output", type=Path, default=Path("paper"), metavar="FOLDER", help="default: paper")
    paper.add_argument("--guided", action="store_true", help="also run the default AGABIL()")
    paper.add_argument("--jobs", type=int, default=-1, metavar="N", help="processes (default: one per core)")
    paper.add_argument("--seed", type=int, default=0, metavar="N")
    return parser
