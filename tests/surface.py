"""Lists the public surface. Run this file to rewrite interface-next.txt."""

import argparse
import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import gabil
from gabil._cli.arguments import build_parser
from gabil._estimators.agabil import Candidate

RELEASED = Path(__file__).with_name("interface.txt")
NEXT = Path(__file__).with_name("interface-next.txt")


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


def subcommands():
    (commands,) = (action for action in build_parser()._actions if isinstance(action, argparse._SubParsersAction))
    for name, parser in commands.choices.items():
        actions = [action for action in parser._actions if action.dest != "help"]
        words = [word for action in actions for word in action.option_strings or [action.metavar]]
        yield f"$ gabil {name} {' '.join(words)}"


def c_table():
    header = Path(gabil.get_include(), "gabil.h").read_text("utf-8")
    table = header[header.index("typedef struct {") : header.index("} gabil_api;")]
    for declaration in re.sub(r"/\*.*?\*/", "", table, flags=re.DOTALL).partition("{")[2].split(";")[:-1]:
        yield f"gabil_api: {' '.join(declaration.split())}"


def surface():
    return [
        *(name + signature(thing) for name, thing in public_objects().items()),
        f"candidates_: {' '.join(Candidate._fields)}",
        *subcommands(),
        *c_table(),
    ]


if __name__ == "__main__":
    NEXT.write_text("\n".join(surface()) + "\n", "utf-8")
