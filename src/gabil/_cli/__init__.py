"""The `gabil` command.

This module imports nothing slow at its top, so that `main` is already running if the user presses Ctrl-C early.
"""

import errno
import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any


def _say(kind: str, message: object) -> None:
    text = " ".join(str(message).splitlines())
    print(f"gabil: {kind}: {text if text.isprintable() else ascii(text)[1:-1]}", file=sys.stderr)


@contextmanager
def _holding_ctrl_c() -> Iterator[None]:
    """Python can lose a Ctrl-C that comes in the middle of an import, so it is raised after the block."""
    pressed: list[int] = []
    is_heeded = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not is_heeded or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if pressed:
        raise KeyboardInterrupt


def _is_closed_pipe(error: OSError) -> bool:
    """Windows calls a write to one an invalid argument. A bad file name is one too, but comes with the name."""
    is_invalid_write = sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or is_invalid_write


def _run(arguments: Sequence[str] | None) -> int:
    with _holding_ctrl_c():
        from gabil._cli.arguments import build_parser
        from gabil._cli.learner_options import in_terms_of_flags
        from gabil._native.hitting_sets.budget import BudgetError

    options = build_parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would otherwise change the line breaks inside quoted cells too.
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    said: set[str] = set()

    def warn(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in said:
            said.add(str(message))
            _say("warning", in_terms_of_flags(str(message)))

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = warn
            options.run(options)
        sys.stdout.flush()
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        extra = {"matplotlib": "plot", "sqlglot": "sql", "pandas": "pandas"}.get(package, "cli")
        _say("error", f"this needs {package}, which gabil's extra [{extra}] installs")
    except OSError as error:
        if _is_closed_pipe(error):
            # Python flushes once more at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        _say("error", f"{error.filename}: {error.strerror}" if error.filename else error)
    except (ValueError, TypeError, BudgetError, MemoryError) as error:
        _say("error", in_terms_of_flags(str(error)) or "out of memory")
    else:
        return 0
    return 1


def _is_interrupt(error: BaseException | None) -> bool:
    """A library may turn Ctrl-C into an error of its own, above all while it is being imported."""
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error is not None


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        return _run(arguments)
    except (KeyboardInterrupt, Exception) as error:
        if not _is_interrupt(error):
            raise
        _say("error", "interrupted")
        return 130
