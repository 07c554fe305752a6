cimport cython
from libc.stdint cimport int64_t, uint16_t, uint64_t

from gabil._native.data.layout cimport Feature
from gabil._native.data.memory cimport Arena
from gabil._native.data.table cimport Table
from gabil._native.guided.description_length cimport DescriptionLength


cdef struct Ranked:
    double key
    int64_t value


@cython.final
cdef class ConditionScan:
    cdef Table table
    cdef DescriptionLength code
    cdef Arena arena
    cdef int64_t work        # a count of steps that is the same for every kernel
    cdef int64_t* gains      # per gene
    cdef int64_t* losses
    cdef uint64_t* proposal  # a rule that holds each feature's latest proposed condition
    cdef uint64_t* scratch
    cdef Ranked* ranking

    cdef void tally(self, const uint64_t* rows, const Feature* only, int64_t scale, uint64_t* rng,
                    int64_t* out) noexcept nogil
    cdef void tally_rows(self, const uint64_t* rows, const Feature* feature, const Feature* end, Py_ssize_t word,
                         Py_ssize_t step, int64_t scale, int64_t* out) noexcept nogil
    cdef double fit(self, const Feature* feature, double rate, double to_beat) noexcept nogil
    cdef double fit_set(self, const Feature* feature, double rate, double to_beat) noexcept nogil
    cdef double fit_interval(self, const Feature* feature, double rate, double to_beat) noexcept nogil
    cdef double specialise_set(self, const Feature* feature, Py_ssize_t seed, double base, double price,
                               double to_beat) noexcept nogil
    cdef double specialise_interval(self, const Feature* feature, Py_ssize_t seed, double base, double price,
                                    double to_beat) noexcept nogil
    cdef const Feature* specialise(self, const uint64_t* rule, const uint16_t* seed, bint may_add, double price,
                                   uint64_t* rng) noexcept nogil
