"""What ends a call early: its time limit, Ctrl-C, and an error in any of its searches."""
cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.time cimport perf_counter as now
from libc.math cimport INFINITY

import time


cdef extern from "pythread.h" nogil:
    unsigned long PyThread_get_thread_ident()


STOP_REASONS = (
    None, "evolved", "repaired", "unattainable", "converged", "max_rules", "max_conditions", "max_generations",
    "max_time", "callback", "interrupted", "max_total_conditions", "stalled",
)


@cython.final
cdef class Deadline:
    """Shared by all the searches and threads of one call. A pickled copy keeps the deadline."""

    def __cinit__(self, seconds=None):
        self.end = INFINITY if seconds is None else now() + seconds
        self.next_poll = now() + 0.05
        self.owner = PyThread_get_thread_ident()

    def __reduce__(self):
        return Deadline, (), time.time() + self.end - now()

    def __setstate__(self, wall_clock_deadline):
        self.end = now() + wall_clock_deadline - time.time()

    def part(self, double share):
        """A deadline after this share of the time that is left. Interrupting either interrupts both."""
        cdef Deadline part = Deadline((self.end - now()) * share)
        part.whole, part.owner = self, self.owner
        return part

    def has_expired(self):
        return self.expired()

    def interrupt(self, error):
        """Stops every search under this deadline. The first `error` is kept for the caller to raise."""
        if self.whole is not None:
            self.whole.interrupt(error)
        if self.error is None:
            self.error = error
        self.reason = INTERRUPTED

    cdef bint expired(self) noexcept nogil:
        if self.whole is not None and self.whole.expired():
            self.reason = self.whole.reason
        if self.reason != RUNNING:
            return True
        cdef double moment = now()
        if moment >= self.end:
            self.reason = MAX_TIME
        elif moment >= self.next_poll and PyThread_get_thread_ident() == self.owner:
            self.next_poll = moment + 0.05
            self.poll_signals()
        return self.reason != RUNNING

    cdef void poll_signals(self) noexcept nogil:
        with gil:
            try:
                PyErr_CheckSignals()
            except BaseException as error:
                self.interrupt(error)
