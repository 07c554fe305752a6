"""The allowance of steps for one exact answer about a version space or two rule sets."""
cimport cython
from cpython.exc cimport PyErr_CheckSignals


class BudgetError(RuntimeError):
    """An exact answer about a version space or two rule sets needs more steps or memory than it is allowed."""

    __module__ = "gabil"


@cython.final
cdef class Budget:
    """Steps for a `task`. The error names the task, and ends with the `advice`."""

    def __cinit__(self, int64_t steps, str task not None,
                  str advice not None = "Raise `budget`, add examples, drop features, or use decide()"):
        self.allowed, self.left, self.task, self.advice = steps, steps, task, advice

    cpdef int spend(self, int64_t steps) except -1:
        self.left -= steps
        if self.left < 0:
            self.refuse()
        return PyErr_CheckSignals()

    cdef int refuse(self) except -1:
        raise BudgetError(f"{self.task} needs more than the budget of {self.allowed:,} steps. {self.advice}")

    def renew(self):
        """Gives back all the steps, for the next member of a list."""
        self.left = self.allowed
