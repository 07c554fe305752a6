cimport cython
from libc.stdint cimport int64_t, uint64_t

from gabil._native.guided.condition_scan cimport ConditionScan
from gabil._native.guided.description_length cimport DescriptionLength
from gabil._native.data.layout cimport Feature
from gabil._native.data.memory cimport Arena, Buffer
from gabil._native.data.table cimport Table
from gabil._native.loop.deadline cimport Deadline


@cython.final
cdef class RuleOptimiser:
    cdef Table table
    cdef DescriptionLength code
    cdef ConditionScan scan
    cdef Deadline deadline
    cdef Arena arena
    cdef Buffer program
    cdef Py_ssize_t max_conditions
    cdef uint64_t rng
    # The place in a list for which a rule is drafted. The caller sets these.
    cdef uint64_t* gains     # the rows that it would put right
    cdef uint64_t* losses    # the rows that it would put wrong
    cdef double rate         # bits per unit of weight put right
    cdef int64_t needed      # net weight past this is worth nothing
    cdef int64_t caution     # how many gains it takes to make up for one loss
    # The draft.
    cdef uint64_t* rule
    cdef int64_t gain, loss
    cdef uint64_t* gained
    cdef uint64_t* lost
    cdef uint64_t* best

    cdef double worth(self, int64_t net) noexcept nogil
    cdef double measure(self) except? -1e300 nogil
    cdef void tally(self, const Feature* feature) noexcept nogil
    cdef double grow(self, Py_ssize_t seed) except? -1e300 nogil
    cdef double refit(self, double merit) except? -1e300 nogil
    cdef double extend(self, double merit) except? -1e300 nogil
    cdef double polish(self) except? -1e300 nogil
    cdef double shorten(self) except? -1e300 nogil
    cdef double keep_better(self, double merit) except? -1e300 nogil
