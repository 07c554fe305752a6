cimport cython
from libc.stdint cimport int32_t, uint8_t


cpdef enum Kind:
    TREE    # a condition is a node; without a hierarchy the nodes are the values and the root
    RUNS    # a condition is a run of known values, or missing alone, or anything
    SUBSETS


cdef struct Span:
    # The places from `first` to `last`, inclusive. It is empty if `first` is the greater.
    int32_t first, last


cdef struct Node:
    Span span
    int32_t parent  # a greater node number, or -1 for the root


cdef struct Feature:
    Kind kind
    # The places below `size` hold the domain's values. The place `size` is missing in RUNS, and in a TREE any value
    # outside the domain, which only the root accepts.
    int32_t size
    int32_t top              # the last place that the most general condition accepts
    Py_ssize_t start         # where its part of a box begins
    Py_ssize_t n_nodes
    const Node* nodes
    const int32_t* leaves    # per place, its smallest node


@cython.final
cdef class Problem:
    cdef Py_ssize_t n_rows, n_features, box_size
    cdef Feature* features
    cdef const int32_t[:, ::1] places  # [row, feature]
    cdef const int32_t[:, ::1] ranked  # [feature, rank]: the rows in the order of their places
    cdef const uint8_t[::1] positive
    cdef list tables                   # keeps alive what the features point to

    cdef int read_tree(self, Feature* feature, nodes, leaves) except -1


cdef inline bint holds(Span span, int32_t place) noexcept nogil:
    return span.first <= place <= span.last


cdef Span widen(const Feature* feature, Span span, int32_t place) noexcept nogil
cdef Span parent_of(const Feature* feature, Span span) noexcept nogil
cdef Span widest_without(const Feature* feature, Span outer, int32_t kept, int32_t shunned) noexcept nogil
