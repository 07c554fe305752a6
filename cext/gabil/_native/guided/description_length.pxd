cimport cython
from libc.math cimport M_LOG2E, M_PI, log2
from libc.stdint cimport int64_t, uint64_t

from gabil._native.data.layout cimport Feature, Layout
from gabil._native.data.memory cimport Arena
from gabil._native.data.population cimport Hypothesis


cdef inline double log_factorial(double n) noexcept nogil:
    """Gosper's form of Stirling's series, in bits; within 0.04 of the truth from 0 on."""
    return n * (log2(n) - M_LOG2E) + 0.5 * log2((2 * n + 1.0 / 3) * M_PI) if n > 0 else 0


@cython.final
cdef class DescriptionLength:
    cdef Layout layout
    cdef int64_t total  # the weight of all rows
    cdef Arena arena
    cdef double unit, n_rows, class_bits
    cdef double* log_factorials
    cdef double* choice_bits  # per number of conditions: saying how many, and on which features
    cdef double* cut_bits     # per gene of a bin: the threshold just above it

    cdef double set_bits(self, const Feature* feature, Py_ssize_t n_allowed) noexcept nogil
    cdef double interval_bits(self, const Feature* feature, Py_ssize_t low, Py_ssize_t high,
                              bint missing) noexcept nogil
    cdef double condition_bits(self, const Feature* feature, const uint64_t* rule) noexcept nogil
    cdef double rule_bits(self, const uint64_t* rule) noexcept nogil
    cdef double order_bits(self, Py_ssize_t n_rules) noexcept nogil
    cdef double model_bits(self, const Hypothesis* h) noexcept nogil
    cdef double error_bits(self, int64_t errors) noexcept nogil
    cdef double error_rate(self, int64_t errors) noexcept nogil
