"""Lists the public surface.

``python tests/surface.py`` rewrites interface-next.txt, with the lines that no release has.
``python tests/surface.py --release`` first pins the whole surface as that of the present version.
"""

import argparse
import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import gabil
from gabil._cli.arguments import build_parser
from gabil._estimators.agabil import Candidate
from gabil._search.progress import Progress
from gabil.datasets import monks
from gabil.evaluation import size_curve
from gabil.river import RiverClassifier

FOLDER = Path(__file__).parent
NEXT = FOLDER / "interface-next.txt"


def releases():
    """The lines of each release, by file name. interface.txt is that of 1.0."""
    paths = [FOLDER / "interface.txt", *sorted(FOLDER.glob("interface-[0-9]*.txt"))]
    return {path.name: path.read_text("utf-8").splitlines() for path in paths}


def own_members(kind):
    """scikit-learn's own methods, and the `set_*_request` that it adds to subclasses, vary with its version."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("gabil")]
    return sorted({name for base in ours for name in vars(base) if not re.fullmatch(r"_.*|set_.*_request", name)})


def public_objects():
    """Every public function, class, method and property, under its full name."""
    names = [module.name for module in pkgutil.iter_modules(gabil.__path__) if not module.name.startswith("_")]
    objects = {}
    for module in [gabil, *(importlib.import_module(f"gabil.{name}") for name in names)]:
        for name in module.__all__:
            thing, full_name = getattr(module, name), f"{module.__name__}.{name}"
            objects[full_name] = thing
            if inspect.isclass(thing):
                objects |= {f"{full_name}.{member}": getattr(thing, member) for member in own_members(thing)}
    return objects


def signature(thing):
    """Without annotations. Properties and exceptions have none."""
    if not callable(thing) or (inspect.isclass(thing) and issubclass(thing, Exception)):
        return ""
    parameters = inspect.signature(thing).parameters.values()
    return str(inspect.Signature([p.replace(annotation=p.empty) for p in parameters if p.name != "self"]))


def names_in_results():
    """What no signature shows: the attributes that a fit sets, and the fields and columns of results."""
    X, y = monks(3)
    fitted = [kind(random_state=0).fit(X, y) for kind in (gabil.GABIL, gabil.AGABIL, gabil.RuleScorer)]
    rules, candidate, card = fitted[0].rules_, fitted[1].candidates_[0], fitted[2].scorecard_
    others = [gabil.RuleFeatures(rules).fit(X), gabil.VersionSpace().fit(X[y], y[y]), RiverClassifier()]
    names = {
        type(thing).__name__: sorted(name for name in vars(thing) if name.endswith("_")) for thing in fitted + others
    }
    names |= {
        "a candidate": [name for name in dir(candidate) if not name.startswith("_") and not hasattr(tuple, name)],
        "a callback's argument": Progress._fields,
        "history_": fitted[0].history_.dtype.names,
        "size_curve()": size_curve(fitted[0], X, y, sizes=[1]),
        "RuleSet.table()": rules.table(X, y),
        "Scorecard.table()": card.table(X, y),
        "Scorecard.cutoffs()": card.cutoffs(X, y),
    }
    for model in rules, card:
        report = model.report(X, y, baseline=(X, y), previous=model.remove(0))
        for table in "rules", "bands", "drift", "changed_rules", "changed_rows":
            names[f"{type(model).__name__}.report().{table}"] = getattr(report, table)
    return [f"names in {owner}: {' '.join(words)}" for owner, words in names.items()]


def subcommands():
    (commands,) = (action for action in build_parser()._actions if isinstance(action, argparse._SubParsersAction))
    for name, parser in commands.choices.items():
        actions = [action for action in parser._actions if action.dest != "help"]
        words = [word for action in actions for word in action.option_strings or [action.metavar]]
        yield f"$ gabil {name} {' '.join(words)}"
        for action in actions:
            if action.choices:
                yield f"names in gabil {name} {action.option_strings[-1]}: {' '.join(action.choices)}"


def c_table():
    header = Path(gabil.get_include(), "gabil.h").read_text("utf-8")
    table = header[header.index("typedef struct {") : header.index("} gabil_api;")]
    for declaration in re.sub(r"/\*.*?\*/", "", table, flags=re.DOTALL).partition("{")[2].split(";")[:-1]:
        yield f"gabil_api: {' '.join(declaration.split())}"


def surface():
    return [
        *(name + signature(thing) for name, thing in public_objects().items()),
        f"candidates_: {' '.join(Candidate._fields)}",
        *names_in_results(),
        *subcommands(),
        *c_table(),
    ]


def unreleased(lines):
    released = {line for release in releases().values() for line in release}
    return [line for line in lines if line not in released]


def write(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", action="store_true")
    if parser.parse_args().release:
        write(FOLDER / f"interface-{gabil.__version__.rpartition('.')[0]}.txt", surface())
    write(NEXT, unreleased(surface()))
