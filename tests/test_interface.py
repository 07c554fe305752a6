"""The public surface. A line of interface.txt may gain optional parameters, but never changes otherwise or goes."""

import argparse
import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import gabil
from gabil._cli.arguments import build_parser
from gabil._estimators.agabil import Candidate


def signature(function):
    bare = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values() if p.name != "self"]
    return str(inspect.Signature(bare))


def describe(name, thing):
    yield name + signature(thing)
    for member in sorted(vars_of(thing)) if inspect.isclass(thing) else ():
        value = getattr(thing, member)
        yield f"{name}.{member}{signature(value) if callable(value) else ''}"


def vars_of(kind):
    """scikit-learn's own methods, and those that it adds to subclasses, vary with its version."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("gabil")]
    return {name for base in ours for name in vars(base) if not name.startswith(("_", "set_"))}


def surface():
    names = [module.name for module in pkgutil.iter_modules(gabil.__path__) if not module.name.startswith("_")]
    for module in [gabil, *(importlib.import_module(f"gabil.{name}") for name in names)]:
        for name in module.__all__:
            thing, full = getattr(module, name), f"{module.__name__}.{name}"
            yield from [full] if thing is gabil.BudgetError else describe(full, thing)
    yield f"candidates_: {' '.join(Candidate._fields)}"
    (commands,) = (action for action in build_parser()._actions if isinstance(action, argparse._SubParsersAction))
    for name, parser in commands.choices.items():
        flags = [flag for action in parser._actions[1:] for flag in action.option_strings or [action.metavar]]
        yield f"$ gabil {name} {' '.join(flags)}"
    header = Path(gabil.get_include(), "gabil.h").read_text()
    table = header[header.index("typedef struct {") : header.index("} gabil_api;")]
    for declaration in re.sub(r"/\*.*?\*/", "", table, flags=re.DOTALL).partition("{")[2].split(";")[:-1]:
        yield f"gabil_api: {' '.join(declaration.split())}"


def test_the_public_surface_is_as_pinned():
    assert list(surface()) == Path(__file__).with_name("interface.txt").read_text().splitlines()
