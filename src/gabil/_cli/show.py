"""`gabil show`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gabil._cli.models import load_model_file

SUMMARY = "print a saved model"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("--sql", action="store_true", help="as a CASE expression")


def run(options: Namespace) -> None:
    rules = load_model_file(options.model)
    print(rules.to_sql() if options.sql else rules)
