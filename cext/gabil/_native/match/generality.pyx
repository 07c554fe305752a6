"""The generality order, for whole populations."""
from libc.stdint cimport uint64_t

from gabil._native.data.bits cimport find_bit, is_subset
from gabil._native.data.layout cimport Feature, Layout, next_condition
from gabil._native.data.population cimport Hypothesis, rule_at

import numpy as np


cdef bint is_empty(Layout layout, const uint64_t* rule) noexcept nogil:
    cdef const Feature* feature = next_condition(layout, rule, NULL)
    while feature != NULL and find_bit(rule, feature.first, feature.stop, True) < feature.stop:
        feature = next_condition(layout, rule, feature)
    return feature != NULL


cdef inline bint is_within(const uint64_t* rule, const Hypothesis* h) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(h.n_rules):
        if is_subset(rule, rule_at(h, i), h.stride - 1):
            return True
    return False


cdef int compare_generality(Population a, Population b, unsigned char* out) except -1 nogil:
    """out[i][j]: each rule of a[i] matches nothing, or lies within some rule of b[j]. Labels play no part."""
    cdef Py_ssize_t i, j, r
    for i in range(a.size):
        for j in range(b.size):
            out[j] = True
        for r in range(a.members[i].n_rules):
            # Bit inclusion is generality only for rules that can match something.
            if not is_empty(a.layout, rule_at(a.members + i, r)):
                for j in range(b.size):
                    out[j] = out[j] and is_within(rule_at(a.members + i, r), b.members + j)
        out += b.size
    return 0


def generality(Population a not None, Population b not None):
    if a.layout != b.layout:
        raise ValueError("the populations were made for different tables")
    order = np.empty((a.size, b.size), np.uint8)
    cdef unsigned char[:, ::1] out = order
    with nogil:
        compare_generality(a, b, &out[0, 0])
    return order.view(bool)
