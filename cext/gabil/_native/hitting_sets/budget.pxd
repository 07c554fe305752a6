cimport cython
from libc.stdint cimport int64_t


@cython.final
cdef class Budget:
    cdef int64_t allowed, left
    cdef str task

    cdef int spend(self, int64_t steps) except -1
    cdef int refuse(self) except -1
