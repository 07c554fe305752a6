cimport cython
from libc.stdint cimport int64_t, uint16_t, uint64_t

from gabil._native.data.layout cimport Feature
from gabil._native.data.memory cimport Arena
from gabil._native.data.table cimport Table
from gabil._native.guided.description_length cimport DescriptionLength
from gabil._native.loop.language cimport Language


cdef struct Ranked:
    double key
    int64_t value


cdef struct Growth:
    # One step in the growth of a rule.
    const uint16_t* seed  # the codes of the row that the rule must keep
    bint may_add          # it may test a feature that it does not test yet
    double price          # the share of its own bits that a condition pays
    double unit           # the tally of one row that is gained
    double base           # the log of the rule's precision so far; the scan sets it


@cython.final
cdef class ConditionScan:
    cdef Table table
    cdef DescriptionLength code
    cdef Language language
    cdef Arena arena
    cdef int64_t* gains      # per gene
    cdef int64_t* losses
    cdef uint64_t* proposal  # a rule that holds each feature's latest proposed condition
    cdef uint64_t* scratch
    cdef Ranked* ranking

    cdef void tally(self, const uint64_t* rows, const Feature* only, int64_t scale, uint64_t* rng,
                    int64_t* out) noexcept nogil
    cdef void tally_rows(self, const uint64_t* rows, const Feature* feature, const Feature* end, Py_ssize_t word,
                         Py_ssize_t step, int64_t scale, int64_t* out) noexcept nogil
    cdef double fit(self, const Feature* feature, Py_ssize_t label, double rate, double to_beat) noexcept nogil
    cdef double fit_set(self, const Feature* feature, double rate, double to_beat) noexcept nogil
    cdef double fit_interval(self, const Feature* feature, int side, double rate, double to_beat) noexcept nogil
    cdef Py_ssize_t centre(self, const Feature* feature, Py_ssize_t cut, Py_ssize_t stop) noexcept nogil
    cdef const Feature* specialise(self, const uint64_t* rule, Growth growth, uint64_t* rng) noexcept nogil
    cdef double specialise_set(self, const Feature* feature, const Growth* growth, double to_beat) noexcept nogil
    cdef double specialise_interval(self, const Feature* feature, int side, const Growth* growth,
                                    double to_beat) noexcept nogil
