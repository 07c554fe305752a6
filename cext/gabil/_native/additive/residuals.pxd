cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t

from gabil._native.data.memory cimport Arena
from gabil._native.data.table cimport Table


cdef enum:
    ONE = 1 << 20  # a probability of 1


cdef struct Moments:
    # Of a row or a set of rows, in weight times ONE. p is the predicted probability of the class.
    int64_t residual  # y - p
    int64_t variance  # p (1 - p)


@cython.final
cdef class Residuals:
    cdef Table table
    cdef Arena arena
    cdef double unit             # the weight of one row
    cdef Py_ssize_t label
    cdef const int32_t* offsets  # per row, the ticks that the other classes take away; NULL with two classes
    cdef Moments* rows
    cdef Moments total
    cdef int64_t correct         # the weight of the rows on the right side of even odds
    cdef int64_t largest         # the largest residual of a row, without its sign
    cdef uint64_t* planes
    cdef uint64_t* scratch
    cdef int residual_shift, variance_shift, n_variance_planes

    cdef double measure(self, const uint64_t** covers, const int32_t* ticks, Py_ssize_t n_terms) noexcept nogil
    cdef void quantise(self) noexcept nogil
    cdef double residual(self, const uint64_t* rows) noexcept nogil
    cdef double variance(self, const uint64_t* a, const uint64_t* b) noexcept nogil


cdef void add_ticks(const uint64_t** covers, const int32_t* ticks, Py_ssize_t n_terms, Py_ssize_t word,
                    int32_t* totals) noexcept nogil
