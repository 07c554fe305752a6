cimport cython
from libc.stdint cimport uint64_t

from gabil._native.data.layout cimport Feature, Layout
from gabil._native.data.memory cimport Arena
from gabil._native.loop.language cimport Language


cdef enum:
    # What monotonic constraints ask of a rule's points: a set of these bits.
    ANY_SIGN = 0
    POSITIVE = 1
    NEGATIVE = 2
    NO_SIGN = 3


@cython.final
cdef class Grammar:
    cdef Layout layout
    cdef Arena arena
    cdef Language language
    cdef Py_ssize_t n_fixed      # every card starts with so many rules, which stay
    cdef bint* pooled            # per feature, whether its last value stands for all that have no gene
    cdef double prior_scale      # changes only between generations
    cdef double feature_bits
    cdef double* cut_bits        # per feature
    cdef double* log_factorials

    cdef double set_bits(self, const Feature* feature, Py_ssize_t n_named) noexcept nogil
    cdef double interval_bits(self, const Feature* feature, Py_ssize_t n_cuts, bint missing) noexcept nogil
    cdef double rule_bits(self, const uint64_t* rule) noexcept nogil
    cdef int interval_sign(self, const Feature* feature, Py_ssize_t low, Py_ssize_t high) noexcept nogil
    cdef int boolean_sign(self, const Feature* feature, int lean) noexcept nogil
    cdef int rule_sign(self, const uint64_t* rule) noexcept nogil
    cdef bint may_name(self, const Feature* feature, Py_ssize_t n_allowed, bint allows_last) noexcept nogil
    cdef bint allows(self, const uint64_t* rule) noexcept nogil


cdef inline bint sign_allows(int sign, double points) noexcept nogil:
    return not (sign & POSITIVE and points < 0) and not (sign & NEGATIVE and points > 0)
