cimport cython
from libc.stdint cimport int64_t, uint64_t

from gabil._native.data.layout cimport Feature
from gabil._native.data.memory cimport Arena, Buffer
from gabil._native.data.table cimport Table
from gabil._native.guided.condition_scan cimport ConditionScan
from gabil._native.guided.description_length cimport DescriptionLength
from gabil._native.loop.deadline cimport Deadline


cdef struct Stakes:
    # What a rule could change at one place in a list.
    const uint64_t* gains   # the rows that it would put right
    const uint64_t* losses  # the rows that it would put wrong
    double rate             # bits per unit of weight put right
    int64_t caution         # how many gains it takes to make up for one loss
    int64_t needed          # net weight past this is worth nothing


cdef inline double worth(const Stakes* stakes, int64_t net) noexcept nogil:
    """The bits that putting this net weight right saves."""
    return stakes.rate * (min(net, stakes.needed) - min(0, stakes.needed))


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
    # The draft, and the rows that it puts right and wrong as last measured.
    cdef uint64_t* rule
    cdef int64_t gain, loss
    cdef uint64_t* gained
    cdef uint64_t* lost
    cdef uint64_t* best

    cdef double measure(self, const Stakes* stakes) except? -1e300 nogil
    cdef void tally(self, const Stakes* stakes, const Feature* feature) noexcept nogil
    cdef double grow(self, const Stakes* stakes, Py_ssize_t seed) except? -1e300 nogil
    cdef double refit(self, const Stakes* stakes, double merit) except? -1e300 nogil
    cdef double extend(self, const Stakes* stakes, double merit) except? -1e300 nogil
    cdef double polish(self, const Stakes* stakes) except? -1e300 nogil
    cdef double shorten(self, const Stakes* stakes) except? -1e300 nogil
    cdef double keep_better(self, const Stakes* stakes, double merit) except? -1e300 nogil
