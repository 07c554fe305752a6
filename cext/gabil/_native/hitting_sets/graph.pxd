cimport cython
from libc.stdint cimport int32_t

from gabil._native.data.memory cimport Buffer
from gabil._native.hitting_sets.problem cimport Problem

# What an arc chooses for its feature. The arcs of RUNS count in half places: 2p + 1 is the place p, and 2p is the
# gap below it, where a new value may fall.
cdef enum Choice:
    START         # nothing; it leads to the first state
    NODE          # the node of a TREE with the places from `first` to `last`
    LOWER_END     # any half place from `first` to `last` for the lower end of a run
    UPPER_END     # the same for the upper end
    BOTH_ENDS     # any run within these half places
    MISSING_ONLY
    ANYTHING      # all known values and missing
    ALLOW         # the value `first` of SUBSETS
    FORBID


cdef struct Label:
    Choice choice
    int32_t feature, first, last


cdef struct Arc:
    int32_t source, target
    Label label


@cython.final
cdef class DecisionGraph:
    cdef Problem problem
    cdef Buffer arcs  # every arc into a state comes before every arc out of it
    cdef Py_ssize_t n_arcs, n_states
    cdef Py_ssize_t sink  # -1 if no path gets through
    cdef Buffer ways  # a double per state, as scratch for `sum_paths`

    cdef int add_arc(self, Py_ssize_t source, Py_ssize_t target, Label label) except -1
    cdef int close(self, Py_ssize_t sink) except -1
    cdef object sum_paths(self, const int32_t* row, bint matching)
    cdef bint widens_domains(self, const int32_t* row) except -1
