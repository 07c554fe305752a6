"""A version space as a hypergraph: one edge per negative example, holding the items that exclude it.

An item is one restriction that a rule may make. Edges are rows of 64-bit words, with a bit per item.
"""
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t

from gabil._native.data.bits cimport clear_bit, count_bits, fill_bits, is_subset, set_bit

import numpy as np

NO_ITEM, ALL_ITEMS = -1, -2
# Subset tests spent on dropping supersets. The edges that remain unchecked are redundant, not wrong.
cdef int64_t MOST_TESTS = 200_000_000


def mark_items(uint64_t[:, ::1] edges not None, const uint16_t[::1] codes not None,
               const int32_t[::1] item_of not None, Py_ssize_t first, Py_ssize_t stop, bint requires):
    """Adds one feature's items, [first, stop), to the edges of the rows that they exclude.

    `item_of` gives each value's item, or NO_ITEM, or ALL_ITEMS for a value that every item excludes. If `requires`,
    an item excludes all values but its own, and otherwise only its own.
    """
    cdef Py_ssize_t i, item, all_items = ALL_ITEMS
    if codes.shape[0] != edges.shape[0] or not 0 <= first <= stop <= 64 * edges.shape[1]:
        raise ValueError("the codes or the items do not fit the edges")
    for i in range(codes.shape[0]):
        if codes[i] >= item_of.shape[0] or item_of[codes[i]] >= stop:
            raise ValueError("a code is outside its feature")
        item = item_of[codes[i]]
        if requires or item == all_items:
            fill_bits(&edges[i, 0], first, stop, True)
        if item >= 0 and requires:
            clear_bit(&edges[i, 0], item)
        elif item >= 0:
            set_bit(&edges[i, 0], item)


def minimal_edges(const uint64_t[:, ::1] edges not None):
    """The edges from the smallest up, without those that contain another. They have the same hitting sets."""
    cdef Py_ssize_t i, j, n_kept = 0, n_smaller = 0, n_words = edges.shape[1]
    cdef int64_t n_tests = 0
    cdef int64_t[::1] sizes = np.empty(edges.shape[0], np.int64)
    for i in range(edges.shape[0]):
        sizes[i] = count_bits(&edges[i, 0], 0, 64 * n_words)
    order = np.argsort(sizes, kind="stable")
    kept, sizes = np.asarray(edges)[order], np.asarray(sizes)[order]
    cdef uint64_t[:, ::1] rows = kept
    with nogil:
        for i in range(rows.shape[0]):
            if i and sizes[i] > sizes[i - 1] and n_tests < MOST_TESTS:
                n_smaller = n_kept
            if n_tests >= MOST_TESTS:
                n_smaller = min(n_smaller, 64)
            j = 0
            while j < n_smaller and not is_subset(&rows[j, 0], &rows[i, 0], n_words):
                j += 1
            n_tests += j * (1 + n_words // 8)
            if j == n_smaller:
                for j in range(n_words):
                    rows[n_kept, j] = rows[i, j]
                n_kept += 1
    return kept[:n_kept].copy()


def contains_edge(const uint64_t[:, ::1] queries not None, const uint64_t[:, ::1] edges not None):
    """Whether each query contains some edge, so that every hitting set meets it."""
    cdef Py_ssize_t i, j
    if queries.shape[1] != edges.shape[1]:
        raise ValueError("the queries and the edges are over different items")
    cdef uint8_t[::1] found = np.zeros(queries.shape[0], np.uint8)
    for i in range(queries.shape[0]):
        PyErr_CheckSignals()
        for j in range(edges.shape[0]):
            if is_subset(&edges[j, 0], &queries[i, 0], edges.shape[1]):
                found[i] = True
                break
    return np.asarray(found).view(bool)
