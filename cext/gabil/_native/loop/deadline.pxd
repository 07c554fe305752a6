cimport cython


cdef enum Reason:
    # Why a search ended. The order is that of `STOP_REASONS`.
    RUNNING, EVOLVED, REPAIRED, UNATTAINABLE, CONVERGED, MAX_RULES, MAX_CONDITIONS, MAX_GENERATIONS, MAX_TIME,
    CALLBACK, INTERRUPTED


@cython.final
cdef class Deadline:
    cdef double end, next_poll
    cdef unsigned long owner
    cdef Reason reason

    cdef bint expired(self) noexcept nogil
    cdef void poll_signals(self) noexcept nogil
    cdef readonly object error
