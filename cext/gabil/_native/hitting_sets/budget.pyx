"""The allowance of steps for one exact answer about a version space."""
cimport cython
from cpython.exc cimport PyErr_CheckSignals


class BudgetError(RuntimeError):
    """An exact answer about a version space needs more steps or memory than it is allowed."""

    __module__ = "gabil"


@cython.final
cdef class Budget:
    def __cinit__(self, int64_t steps, str task not None):
        self.allowed, self.left, self.task = steps, steps, task

    cdef int spend(self, int64_t steps) except -1:
        self.left -= steps
        if self.left < 0:
            self.refuse()
        return PyErr_CheckSignals()

    cdef int refuse(self) except -1:
        raise BudgetError(
            f"{self.task} needs more than the budget of {self.allowed:,} steps. Raise `budget`, add examples, "
            "drop features, or use decide(), which needs no budget"
        )
