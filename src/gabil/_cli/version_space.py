"""`gabil version-space`."""

from argparse import ArgumentParser, Namespace
from itertools import islice

from gabil._cli.examples import add_example_arguments, read_examples
from gabil._cli.sheet import find_among
from gabil._estimators.version_space import VersionSpace
from gabil._input.columns import as_categories
from gabil._input.values import show
from gabil._native.hitting_sets.budget import BudgetError

SUMMARY = "print the boundaries of a version space"
MOST_GENERAL = 50  # members of G to print


def add_arguments(parser: ArgumentParser) -> None:
    add_example_arguments(parser)
    parser.add_argument("--positive", metavar="LABEL", help="default: the label that sorts last")
    parser.add_argument("--language", choices=["conjunctive", "sets"], default="conjunctive")
    view = parser.add_mutually_exclusive_group()
    view.add_argument("--trace", action="store_true", help="print S and G after each example")
    view.add_argument("--dot", action="store_true", help="print the Hasse diagram as Graphviz text")


def run(options: Namespace) -> None:
    examples = read_examples(options, as_written=True)
    positive = max(examples.labels.tolist())
    if options.positive is not None:
        positive = find_among(options.positive, examples.classes, f"the target {examples.target!r} has no label")
    domains = {
        name: [*values, *as_categories(examples.columns[name]).used().intersection([None])]
        for name, values in examples.domains.items()
    }
    space = VersionSpace(options.language, domains, positive).fit(examples.frame(), examples.labels)
    if options.trace or options.dot:
        for text in space.trace() if options.trace else [str(space.diagram())]:
            print(text)
        return
    print(f"Positive: {show(examples.target)} = {show(positive)}")
    for rule in space.specific_boundary():
        print(f"S: {rule}")
    for index, rule in enumerate(islice(space.general_boundary(), MOST_GENERAL + 1)):
        print(f"G: {rule if index < MOST_GENERAL else '... and more'}")
    try:
        print(f"Hypotheses: {space.count():,}")
    except BudgetError:
        print("Hypotheses: too hard to count exactly; add examples, or leave out columns with --ignore")
