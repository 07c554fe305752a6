from libc.stdint cimport uint16_t

from gabil._native.data.cells cimport Cells


cdef class Coding:
    cdef object array  # keeps the cells alive
    cdef Cells cells

    cdef bint fill(self, Py_ssize_t start, Py_ssize_t n, uint16_t* out) noexcept nogil
