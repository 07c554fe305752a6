from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from gabil._native.data.cells cimport Cells


cdef struct Entry:
    # Without weights, all the rows that have one number and one label, or some of them. With weights, one row.
    uint64_t key    # an integer that is ordered as the numbers are
    int32_t label
    int32_t weight  # without weights, the number of rows


cdef inline uint64_t key_of(double number) noexcept nogil:
    cdef uint64_t bits
    number += 0.0  # turns -0.0 into 0.0
    memcpy(&bits, &number, 8)
    return bits ^ (-(bits >> 63) | 1ULL << 63)


cdef inline double number_of(uint64_t key) noexcept nogil:
    cdef double number
    key ^= ((key >> 63) - 1) | 1ULL << 63
    memcpy(&number, &key, 8)
    return number


cdef Py_ssize_t sort_rows(const Cells* numbers, const int32_t* labels, Py_ssize_t n_classes, const int32_t* weights,
                          Entry* entries, Entry* scratch) noexcept nogil
