"""`gabil paper`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gabil._parameters import whole

SUMMARY = 'reproduce the tables and figures of "Is Consistency Harmful?"'


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, default=10, metavar="N", help="per cell (default: 10)")
    parser.add_argument("--output", type=Path, default=Path("paper"), metavar="FOLDER", help="default: paper")
    parser.add_argument("--guided", action="store_true", help="also run the default AGABIL()")
    parser.add_argument("--jobs", type=int, default=-1, metavar="N", help="processes (default: one per core)")
    parser.add_argument("--seed", type=int, default=0, metavar="N")


def run(options: Namespace) -> None:
    from gabil._paper import experiments, figures, report

    n_runs, seed = whole("--runs", options.runs, 2, 10_000), whole("--seed", options.seed, 0, 4_000)
    options.output.mkdir(parents=True, exist_ok=True)
    wanted = [*experiments.PUBLISHED, *experiments.GUIDED * options.guided]
    results = experiments.run_cells(wanted, n_runs, seed, options.jobs, verbose=True)
    text = report.write(results)
    print(text)
    (options.output / "tables.md").write_text(text + "\n", encoding="utf-8")
    figures.draw_learning_curves(results).savefig(options.output / "figures-3-6.png")
    figures.draw_levels(results).savefig(options.output / "figures-7-10.png")
