"""A box is the hypotheses that lie between an inner and an outer one. The rule that matches nothing is in no box."""
cimport cython
from libc.stdint cimport INT32_MAX
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy

from gabil._native.hitting_sets.problem cimport RUNS, widen, widest_without

cdef Span NOWHERE = Span(INT32_MAX, -1)


@cython.final
@cython.no_gc
cdef class Box:
    def __cinit__(self, Problem problem not None):
        self.problem = problem
        self.cells = <int32_t*>malloc(problem.box_size * sizeof(int32_t))
        if self.cells == NULL:
            raise MemoryError

    def __init__(self, problem):
        raise TypeError("only a walk makes boxes")

    def __dealloc__(self):
        free(self.cells)

    cdef Box copy(self):
        cdef Box box = Box.__new__(Box, self.problem)
        memcpy(box.cells, self.cells, self.problem.box_size * sizeof(int32_t))
        return box

    cdef Box reopened(self):
        """The box of all the hypotheses at or above this one's outer hypothesis."""
        cdef Box box = whole_box(self.problem)
        cdef const Feature* feature
        cdef Py_ssize_t f
        cdef int32_t place
        for f in range(self.problem.n_features):
            feature = &self.problem.features[f]
            if feature.kind != SUBSETS:
                bounds_of(box, feature).inner = bounds_of(self, feature).outer
                continue
            for place in range(feature.top + 1):
                if in_outer(self, feature, place):
                    box.require(f, place)
        return box

    cdef bint require(self, Py_ssize_t f, int32_t place) noexcept:
        """Widens the inner hypothesis to a place that the outer one accepts. False if it accepted it already."""
        cdef const Feature* feature = &self.problem.features[f]
        if in_inner(self, feature, place):
            return False
        if feature.kind == SUBSETS:
            self.cells[feature.start + place] = REQUIRED
        else:
            bounds_of(self, feature).inner = widen(feature, bounds_of(self, feature).inner, place)
        return True

    cdef void require_row(self, Py_ssize_t row) noexcept:
        cdef Py_ssize_t f
        for f in range(self.problem.n_features):
            self.require(f, self.problem.places[row, f])

    cdef bint shrink_to(self, Box hull) noexcept:
        """Takes the inner hypothesis of `hull` for the outer one. False if that empties the box."""
        cdef const Feature* feature
        cdef Bounds* bounds
        cdef Py_ssize_t f
        cdef int32_t place
        for f in range(self.problem.n_features):
            feature = &self.problem.features[f]
            if feature.kind != SUBSETS:
                bounds = bounds_of(self, feature)
                bounds.outer = bounds_of(hull, feature).inner
                if bounds.inner.first < bounds.outer.first or bounds.inner.last > bounds.outer.last:
                    return False
                continue
            for place in range(feature.top + 1):
                if in_outer(self, feature, place) and not in_inner(hull, feature, place):
                    if in_inner(self, feature, place):
                        return False
                    forbid(self, feature, place)
        return True

    cdef Standing standing(self, Py_ssize_t row) noexcept:
        cdef Standing found = Standing(0, 0, -1)
        cdef const int32_t* places = &self.problem.places[row, 0]
        cdef Py_ssize_t f
        for f in range(self.problem.n_features):
            if in_inner(self, &self.problem.features[f], places[f]):
                continue
            found.inner_misses += 1
            if not in_outer(self, &self.problem.features[f], places[f]):
                found.outer_misses += 1
                if found.outer_misses == 2:
                    break
                found.missed = f
        return found

    cdef bint inner_matches(self, Py_ssize_t row) noexcept:
        cdef Py_ssize_t f
        for f in range(self.problem.n_features):
            if not in_inner(self, &self.problem.features[f], self.problem.places[row, f]):
                return False
        return True

    def split(self, Py_ssize_t row):
        """Divides the box, and uses it up, by the first feature that rejects a row. The last part matches the row.

        The outer hypothesis must match the row.
        """
        cdef const Feature* feature
        cdef Bounds bounds
        cdef Box part
        cdef Py_ssize_t f
        cdef int32_t place, kept, last
        if not 0 <= row < self.problem.n_rows or self.standing(row).outer_misses:
            raise ValueError("the box does not match the row")
        for f in range(self.problem.n_features):
            feature, place = &self.problem.features[f], self.problem.places[row, f]
            if in_inner(self, feature, place):
                continue
            if feature.kind == SUBSETS:
                if self.cells[feature.start + feature.top + 1] > 1:
                    part = self.copy()
                    forbid(part, feature, place)
                    yield part
            else:
                # With an inner condition there is one way to shun the place. Without, each side or branch is one.
                bounds = bounds_of(self, feature)[0]
                if bounds.inner.first <= bounds.inner.last:
                    kept = last = bounds.inner.first
                else:
                    kept = bounds.outer.first
                    last = bounds.outer.last if feature.kind == RUNS else min(bounds.outer.last, feature.size - 1)
                while kept <= last:
                    if kept == place:
                        kept += 1
                        continue
                    part = self.copy()
                    bounds_of(part, feature).outer = widest_without(feature, bounds.outer, kept, place)
                    kept = max(kept, bounds_of(part, feature).outer.last) + 1
                    yield part
            self.require(f, place)
        yield self

    def inner(self):
        """Per feature, (first, last) or the set of places; None where the box requires nothing."""
        return [condition_of(self, &self.problem.features[f], True) for f in range(self.problem.n_features)]

    def outer(self):
        """Per feature, (first, last) or the set of places."""
        return [condition_of(self, &self.problem.features[f], False) for f in range(self.problem.n_features)]


cdef object condition_of(Box box, const Feature* feature, bint inner):
    cdef int32_t place
    cdef Span span
    if feature.kind == SUBSETS:
        if inner:
            return frozenset([place for place in range(feature.top + 1) if in_inner(box, feature, place)]) or None
        return frozenset([place for place in range(feature.top + 1) if in_outer(box, feature, place)])
    span = bounds_of(box, feature).inner if inner else bounds_of(box, feature).outer
    return (span.first, span.last) if span.first <= span.last else None


cdef inline void forbid(Box box, const Feature* feature, int32_t place) noexcept:
    box.cells[feature.start + place] = FORBIDDEN
    box.cells[feature.start + feature.top + 1] -= 1


cdef Box whole_box(Problem problem):
    """The box of all hypotheses."""
    cdef Box box = Box.__new__(Box, problem)
    cdef const Feature* feature
    cdef Py_ssize_t f
    cdef int32_t place
    for f in range(problem.n_features):
        feature = &problem.features[f]
        if feature.kind == SUBSETS:
            for place in range(feature.top + 1):
                box.cells[feature.start + place] = OPEN
            box.cells[feature.start + feature.top + 1] = feature.top + 1
        else:
            bounds_of(box, feature)[0] = Bounds(NOWHERE, Span(0, feature.top))
    return box
