cimport cython


cdef enum Reason:
    # Why a search ended. The order is that of `STOP_REASONS`.
    RUNNING, EVOLVED, REPAIRED, UNATTAINABLE, CONVERGED, MAX_RULES, MAX_CONDITIONS, MAX_GENERATIONS, MAX_TIME,
    CALLBACK, INTERRUPTED, MAX_TOTAL_CONDITIONS, STALLED


@cython.final
cdef class Deadline:
    cdef double end, next_poll
    cdef unsigned long owner  # the thread that made it, which alone looks for signals
    cdef Reason reason
    cdef Deadline whole       # the deadline that this one is a part of, or None
    cdef readonly object error

    cdef bint expired(self) noexcept nogil
    cdef void poll_signals(self) noexcept nogil
