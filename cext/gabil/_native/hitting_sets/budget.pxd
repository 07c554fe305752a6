cimport cython
from libc.stdint cimport int64_t

cdef enum:
    # A step takes about as long as reading this many words or cells.
    READS_A_STEP = 32


@cython.final
cdef class Budget:
    cdef int64_t allowed, left
    cdef str task, advice

    cpdef int spend(self, int64_t steps) except -1
    cdef int refuse(self) except -1
