"""The one owner of running searches. No search outlives the call that started it, whatever ends the call."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from random import Random
from typing import NamedTuple, Self

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

from gabil._native.loop.deadline import Deadline
from gabil._search.options import Options
from gabil._search.parallel import map_in_threads
from gabil._search.progress import Reporter
from gabil._search.task import CUTS, Outcome, Plan, Run


class _Restart(NamedTuple):
    plan: Plan
    run: Run
    is_first: bool  # a plan's first restart runs however late it is, so that every plan has an outcome


def _run_restart(restart: _Restart) -> Outcome | None:
    run = restart.run
    was_stopped = isinstance(run.callback, Reporter) and run.callback.stopped
    if not restart.is_first and (was_stopped or run.deadline.has_expired()):
        return None
    return restart.plan.run(run)


class Runner:
    """Runs the searches of one call to `fit` or `partial_fit`, under one deadline."""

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

    def may_be_cut_short(self) -> bool:
        return self.cut is not None or self.deadline.error is not None or self.options.max_time is not None

    @contextmanager
    def part_of_time(self, share: float) -> Iterator[None]:
        """Holds back the rest of `max_time` for later searches."""
        whole, self.deadline = self.deadline, self.deadline.part(share)
        try:
            yield
        finally:
            self.deadline = whole

    def run(self, plans: Sequence[Plan], random: Random) -> list[Outcome]:
        """The best of each plan's restarts. Seeds are drawn here, so it does not matter where they run."""
        n_init = self.options.n_init
        restarts = [
            _Restart(plan, Run(random.getrandbits(64), self.deadline, self.reporter), number == 0)
            for plan in plans
            for number in range(n_init)
        ]
        is_brief = n_init == 1 and all(plan.is_brief for plan in plans)
        outcomes = self._run_here(restarts) if len(restarts) == 1 or is_brief else self._run_apart(restarts)
        reasons = {self.cut, *(self._reason_to_skip() if outcome is None else outcome.reason for outcome in outcomes)}
        self.cut = next((reason for reason in CUTS if reason in reasons), None)
        best = [
            min(filter(None, outcomes[start : start + n_init]), key=lambda outcome: outcome.rank)
            for start in range(0, len(outcomes), n_init)
        ]
        return best if self.cut is None else [outcome._replace(reason=self.cut) for outcome in best]

    def _reason_to_skip(self) -> str:
        if self.deadline.error is not None:
            return "interrupted"
        return "callback" if self.reporter is not None and self.reporter.stopped else "max_time"

    def _run_here(self, restarts: list[_Restart]) -> list[Outcome | None]:
        return [_run_restart(restart) for restart in _with_threads(restarts, self.options.n_threads)]

    def _run_apart(self, restarts: list[_Restart]) -> list[Outcome | None]:
        """On joblib's backend, unless that is threads: joblib leaves its threads running after an error."""
        parallel = Parallel(self.options.n_jobs, prefer="threads")
        backend = get_active_backend(prefer="threads")[0]
        n_workers = 1 if parallel.n_jobs == 1 else backend.effective_n_jobs(parallel.n_jobs)
        if n_workers == 1:
            return self._run_here(restarts)
        restarts = _with_threads(restarts, max(1, self.options.n_threads // len(restarts)))
        if getattr(backend, "supports_sharedmem", False):
            return map_in_threads(_run_restart, restarts, min(n_workers, 64), hurry=self.deadline.interrupt)
        return parallel(delayed(_run_restart)(restart) for restart in restarts)


def _with_threads(restarts: list[_Restart], n_threads: int) -> list[_Restart]:
    if n_threads == 1:
        return restarts
    return [restart._replace(run=restart.run._replace(n_threads=n_threads)) for restart in restarts]
