cimport cython
from libc.stdint cimport int32_t

from gabil._native.hitting_sets.problem cimport SUBSETS, Feature, Problem, Span, holds

# What a box says of one value of a SUBSETS feature.
cdef enum:
    OPEN
    REQUIRED
    FORBIDDEN


cdef struct Bounds:
    Span inner, outer


cdef struct Standing:
    # How many features of a box's two hypotheses reject a row. The count for the outer one stops at 2.
    int32_t inner_misses, outer_misses
    int32_t missed  # the first feature of the outer hypothesis that rejects it


@cython.final
cdef class Box:
    cdef Problem problem
    # Per feature its `Bounds`; for SUBSETS, what it says of each value, and then how many are not forbidden.
    cdef int32_t* cells

    cdef Box copy(self)
    cdef Box reopened(self)
    cdef bint require(self, Py_ssize_t f, int32_t place) noexcept
    cdef void require_row(self, Py_ssize_t row) noexcept
    cdef bint shrink_to(self, Box hull) noexcept
    cdef Standing standing(self, Py_ssize_t row) noexcept
    cdef bint inner_matches(self, Py_ssize_t row) noexcept


cdef Box whole_box(Problem problem)


cdef inline Bounds* bounds_of(Box box, const Feature* feature) noexcept:
    return <Bounds*>(box.cells + feature.start)


cdef inline bint in_inner(Box box, const Feature* feature, int32_t place) noexcept:
    if feature.kind == SUBSETS:
        return box.cells[feature.start + place] == REQUIRED
    return holds(bounds_of(box, feature).inner, place)


cdef inline bint in_outer(Box box, const Feature* feature, int32_t place) noexcept:
    if feature.kind == SUBSETS:
        return box.cells[feature.start + place] != FORBIDDEN
    return holds(bounds_of(box, feature).outer, place)
