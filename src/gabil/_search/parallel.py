"""Work spread over threads, or over wherever joblib sends it."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from threading import Event
from typing import Any

from joblib import Parallel
from joblib.parallel import get_active_backend
from tqdm.auto import tqdm


def map_in_threads(
    function: Callable[[Any], Any],
    items: Iterable[Any],
    n_threads: int,
    hurry: Callable[[BaseException], None] | None = None,
) -> list[Any]:
    """`map`, which returns or raises only when no thread is in `function` any more.

    After an error no more items are begun. `hurry` is told of every error, so that it can cut short the items in
    hand. If it is given, it also takes over a Ctrl-C: the items are then finished, and nothing is raised here.
    """
    pending = list(enumerate(items))[::-1]
    results: list[Any] = [None] * len(pending)
    errors: list[BaseException] = []
    all_started = Event()

    def fail(error: BaseException) -> None:
        errors.append(error)
        if hurry is not None:
            hurry(error)

    def work() -> None:
        # Ctrl-C while a thread is being started leaves one that nobody waits for. It must find the error first.
        all_started.wait()
        while not errors:
            try:
                index, item = pending.pop()
            except IndexError:
                return
            try:
                results[index] = function(item)
            except BaseException as error:
                fail(error)

    workers: list[Future] = []
    with ThreadPoolExecutor(n_threads) as pool:
        try:
            workers.extend(pool.submit(work) for _ in range(min(n_threads, len(results))))
        except BaseException as error:
            fail(error)
        finally:
            all_started.set()
        while not all(worker.done() for worker in workers):
            try:
                # Some libraries install a signal handler that never wakes an untimed wait.
                wait(workers, 0.05)
            except KeyboardInterrupt as error:
                (hurry or fail)(error)
            except BaseException as error:
                fail(error)
    if errors:
        raise errors[0]
    return results


def run_jobs(jobs: Sequence[Any], n_jobs: int | None, verbose: bool) -> list[Any]:
    """The results of joblib's delayed calls, with a progress bar if the backend hands them over as they come."""
    if not verbose or not get_active_backend()[0].supports_return_generator:
        return list(Parallel(n_jobs)(jobs))
    return list(tqdm(Parallel(n_jobs, return_as="generator")(jobs), total=len(jobs), unit=" runs"))
