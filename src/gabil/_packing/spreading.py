"""Shares the columns of a large table, or its blocks of rows, among threads."""

from collections.abc import Callable, Iterable
from functools import partial
from threading import RLock, Thread
from typing import Any

# A table of fewer cells is packed before a second thread has woken.
FEWEST_CELLS = 120_000


def spread_for(n_rows: int, n_columns: int, n_threads: int) -> Callable:
    """A `map`, which uses threads if the table is large enough to gain. Short columns are mostly work for Python."""
    if n_threads == 1 or n_rows < 8_192 or n_rows * n_columns < FEWEST_CELLS:
        return map
    return partial(map_with_helpers, n_threads=n_threads)


def map_with_helpers(function: Callable[[Any], Any], items: Iterable[Any], n_threads: int) -> list[Any]:
    """`map` by this thread and some helpers, for brief items. It ends only when no thread is in `function` any more.

    After an error no more items are begun. It raises the error of the earliest item, as `map` would.
    """
    pending = list(enumerate(items))[::-1]
    results: list[Any] = [None] * len(pending)
    errors: dict[int, BaseException] = {}

    def work() -> None:
        while not errors:
            try:
                index, item = pending.pop()
            except IndexError:
                return
            try:
                results[index] = function(item)
            except BaseException as error:
                errors[index if isinstance(error, Exception) else -1] = error

    def help_out(busy: RLock) -> None:
        with busy:
            work()

    # Ctrl-C in `start` can leave a thread that cannot be joined yet. If it is not busy by then, it finds no work.
    locks = [RLock() for _ in range(min(n_threads, len(results)) - 1)]
    helpers = [Thread(target=help_out, args=(busy,), daemon=True) for busy in locks]
    try:
        for helper in helpers:
            helper.start()
        work()
    except BaseException as error:
        errors[-1] = error
    while locks:
        try:
            with locks[-1]:
                locks.pop()
        except BaseException as error:
            errors[-1] = error
    for helper in helpers:
        if helper.is_alive():
            helper.join()
    if errors:
        raise errors[min(errors)]
    return results
