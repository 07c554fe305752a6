cimport cython
from libc.stdint cimport int64_t, uint64_t

from gabil._native.data.layout cimport Feature, Layout
from gabil._native.data.memory cimport Arena
from gabil._native.data.population cimport Hypothesis


@cython.final
cdef class DescriptionLength:
    cdef Layout layout
    cdef int64_t total  # the weight of all rows
    cdef Arena arena
    cdef double unit, n_rows, class_bits, label_bits
    cdef double* log_factorials
    cdef double* choice_bits  # per number of conditions: saying how many, and on which features
    cdef double* cut_bits     # per feature: one threshold

    cdef double set_bits(self, const Feature* feature, Py_ssize_t n_allowed) noexcept nogil
    cdef double interval_bits(self, const Feature* feature, Py_ssize_t n_cuts, bint missing) noexcept nogil
    cdef double condition_bits(self, const Feature* feature, const uint64_t* rule) noexcept nogil
    cdef double rule_bits(self, const uint64_t* rule) noexcept nogil
    cdef double order_bits(self, Py_ssize_t n_rules) noexcept nogil
    cdef double model_bits(self, const Hypothesis* h) noexcept nogil
    cdef double error_bits(self, int64_t errors) noexcept nogil
    cdef double error_rate(self, int64_t errors) noexcept nogil
