cimport cython
from libc.stdint cimport int64_t, uint64_t

from gabil._native.data.memory cimport Buffer
from gabil._native.guided.list_editor cimport ListEditor
from gabil._native.guided.rule_optimiser cimport RuleOptimiser


cdef enum:
    N_PLANES = 3        # the bits of a row's quantised worth
    STEPS_PER_BIT = 256


cdef struct Leaves:
    # The lines of a list: its rules, and then the default.
    Py_ssize_t n_leaves, n_classes
    uint64_t* rows       # per leaf, a bitmap of the rows that it decides
    int64_t* counts      # [leaf, class]: their weight
    double* bits         # per leaf, the bits that name their classes
    const double* prior  # per class, the imagined rows that every leaf starts with
    double prior_rows    # their sum
    double prior_bits    # the part of a leaf's bits that depends on the prior alone
    double unit          # the weight of one row


@cython.final
cdef class LikelihoodOptimiser(RuleOptimiser):
    cdef const Leaves* leaves
    cdef Py_ssize_t first        # the first leaf that a draft can take rows from
    cdef int64_t* taken          # [leaf, class]: the weight that the draft takes
    cdef int64_t* worths         # [leaf, class]: what a unit of that weight is worth, in steps
    cdef int64_t* own            # per class, the weight that the draft decides
    cdef int64_t* left           # scratch for a count per class
    cdef int64_t* sums           # scratch for a tally
    cdef double* aim             # per class, the probability that the draft is taken to give
    cdef int64_t scales[2]       # the steps of the lowest plane, for gains and for losses
    cdef uint64_t* planes        # those of the gains, and then those of the losses
    cdef bint has_planes
    cdef Buffer cells

    cdef void attach(self, const Leaves* leaves, Py_ssize_t first) noexcept nogil
    cdef void value_rows(self) noexcept nogil
    cdef void fill_planes(self) noexcept nogil


@cython.final
cdef class LikelihoodEditor(ListEditor):
    cdef Leaves leaves
    cdef Buffer bitmaps, cells
    cdef int64_t* moved          # scratch for a count per class

    cdef double removal_bits(self, Py_ssize_t index) noexcept nogil
    cdef bint breaks_monotony(self, Py_ssize_t index) noexcept nogil
