"""The `gabil` command."""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from gabil._cli.arguments import build_parser
from gabil._native.hitting_sets.budget import BudgetError


def _say(kind: str, message: object) -> None:
    text = " ".join(str(message).replace("Declare its values in `domains`", "Name it in --nominal").splitlines())
    print(f"gabil: {kind}: {text if text.isprintable() else ascii(text)[1:-1]}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    said: set[str] = set()

    def warn(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in said:
            said.add(str(message))
            _say("warning", message)

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = warn
            options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        _say("error", "interrupted")
        return 130
    except ModuleNotFoundError as error:
        extra = "plot" if error.name == "matplotlib" else "cli"
        _say("error", f"this needs {error.name}, which gabil's extra [{extra}] installs")
    except OSError as error:
        _say("error", f"{error.filename}: {error.strerror}" if error.filename else error)
    except (ValueError, TypeError, BudgetError, MemoryError) as error:
        _say("error", str(error) or "out of memory")
    else:
        return 0
    return 1
