cimport cython
from libc.stdint cimport int32_t, int64_t

from gabil._native.data.memory cimport Arena
from gabil._native.data.table cimport Table


@cython.final
cdef class Groups:
    cdef readonly int64_t ceiling  # the most weight that any hypothesis can predict rightly
    cdef Py_ssize_t n_rows
    cdef int32_t* leaders          # per row, the first row of its group
    cdef int32_t* successors       # per row, the next row of its group, or -1
    cdef int32_t* majorities       # per leader, the group's heaviest class
    cdef Arena arena

    cdef int build(self, Table table) except -1 nogil
