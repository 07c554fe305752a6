"""One native search as a self-contained task, and the running of many through joblib."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random
from threading import Thread
from typing import Any, NamedTuple, Self

import numpy as np
from joblib import Parallel, delayed

from gabil._native.classic.search import Classic
from gabil._native.data.population import Population
from gabil._native.data.table import Table
from gabil._native.guided.search import Guided
from gabil._native.loop.deadline import Deadline
from gabil._search.options import Options
from gabil._search.progress import Reporter

# These describe the whole call, even if the search whose answer is kept had ended before.
CUTS = ("interrupted", "callback", "max_time")


class Outcome(NamedTuple):
    population: Population  # member 0 is the answer
    bands: Population | None
    reason: str
    history: np.ndarray
    rank: tuple


@dataclass(slots=True)
class Search:
    """The native searches read their settings from these fields. Running changes none of them."""

    table: Table
    population: Population
    n_seeded: int
    bands: Population | None
    unit: float
    default_label: int
    rule_label: int
    max_rules: int
    max_conditions: int
    max_generations: int
    consistency: float
    fitness: Callable | None
    crossover_rate: float
    mutation_rate: float
    add_alternative: float
    drop_condition: float
    parsimonies: Sequence[float] | None  # None for the classic search
    even: bool
    effort: float
    continued: bool
    n_threads: int = 1

    def run(self, seed: int, deadline: Deadline, reporter: Reporter | None) -> Outcome:
        population = self.population.copy()
        bands = None if self.bands is None else self.bands.copy()
        common = (self.table, population, self, seed, deadline, self.n_seeded)
        search: Classic | Guided
        if self.parsimonies is None:
            search = Classic(*common, bands)
        else:
            search = Guided(*common, self.parsimonies, self.unit, self.even, self.effort)
        reason = search.run(self.fitness, reporter)
        return Outcome(population, bands, reason, search.history(), search.rank())


class Call:
    """What all the searches of one call to `fit` or `partial_fit` share."""

    def __init__(self, options: Options) -> None:
        self.options, self.deadline = options, Deadline(options.max_time)
        self.cut: str | None = None  # what has ended any of the searches from outside
        self.reporter = Reporter(options.callback, options.verbose) if options.callback or options.verbose else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, *_: object) -> None:
        """Raises the Ctrl-C that a search held back until its best hypothesis was stored."""
        if self.reporter is not None:
            self.reporter.close()
        if kind is RuntimeError and "start new thread" in str(error):
            raise MemoryError("there is no room for another thread; lower n_jobs") from error
        if kind is None and self.deadline.error is not None:
            raise self.deadline.error

    def is_cut_short(self) -> bool:
        stopped = self.reporter is not None and self.reporter.stopped
        return stopped or self.deadline.error is not None or self.options.max_time is not None

    @contextmanager
    def part_of_time(self, share: float) -> Iterator[None]:
        """Holds back the rest of `max_time` for later searches."""
        whole = self.deadline
        self.deadline = Deadline(whole.remaining() * share)
        try:
            yield
        finally:
            if self.deadline.error is not None:
                whole.interrupt(self.deadline.error)
            self.deadline = whole

    def run(self, searches: Sequence[Search], random: Random) -> list[Outcome]:
        """The best of each search's restarts. Seeds are drawn here, so it does not matter where tasks run."""
        n_init, n_threads = self.options.n_init, self.options.n_threads
        tasks = [(search, random.getrandbits(64)) for search in searches for _ in range(n_init)]
        # joblib polls for results every 10 ms, which is longer than a step of a rng takes.
        brief = all(search.continued and search.table.n_rows < 4_096 for search in searches) and n_init == 1
        parallel = Parallel(self.options.n_jobs, prefer="threads") if len(tasks) > 1 and not brief else None
        if parallel is not None and parallel.n_jobs != 1:
            for search in searches:
                search.n_threads = max(1, n_threads // len(tasks))
            jobs = [delayed(search.run)(seed, self.deadline, self.reporter) for search, seed in tasks]
            outcomes = self._await(lambda: list(parallel(jobs)))
        else:
            for search in searches:
                search.n_threads = n_threads
            outcomes = [search.run(seed, self.deadline, self.reporter) for search, seed in tasks]
        reasons = {self.cut, *(outcome.reason for outcome in outcomes)}
        self.cut = next((reason for reason in CUTS if reason in reasons), None)
        if self.cut is not None:
            outcomes = [outcome._replace(reason=self.cut) for outcome in outcomes]
        if n_init == 1:
            return outcomes
        return [min(outcomes[i : i + n_init], key=lambda outcome: outcome.rank) for i in range(0, len(tasks), n_init)]

    def _await(self, work: Callable[[], list[Outcome]]) -> list[Outcome]:
        """Works in another thread, so that on Ctrl-C this one can stop the searches and collect their best."""
        future: Future[Any] = Future()

        def run() -> None:
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

        try:
            Thread(target=run, daemon=True).start()
            # Some libraries install a signal handler that never wakes an untimed wait.
            while not wait([future], 0.05).done:
                pass
            return future.result()
        except KeyboardInterrupt as error:
            self.deadline.interrupt(error)
            try:
                return future.result(timeout=0.7)
            except TimeoutError:
                # Searches in other processes cannot see the deadline.
                raise error from None
