"""Examples and a hypothesis language, as the walks and the decision graph read them.

A feature's values are numbered so that every node of a hierarchy and every run of an order is a span of places.
"""
cimport cython
from libc.stdlib cimport calloc, free

import numpy as np


@cython.final
cdef class Problem:
    """`features` holds (kind, size, top, nodes, leaves) for each feature; only a TREE has the last two."""

    def __cinit__(self, list features not None, places, positive):
        self.places, self.positive, self.tables = places, positive, []
        self.n_rows, self.n_features = self.places.shape[0], self.places.shape[1]
        if self.n_features != len(features) or not features or self.positive.shape[0] != self.n_rows:
            raise ValueError("the places do not fit the features or the labels")
        self.features = <Feature*>calloc(self.n_features, sizeof(Feature))
        if self.features == NULL:
            raise MemoryError
        cdef Feature* feature
        cdef Py_ssize_t f, row
        for f in range(self.n_features):
            feature = &self.features[f]
            feature.kind, feature.size, feature.top, nodes, leaves = features[f]
            if not 0 <= feature.size < 2**29 or feature.top < 0 or feature.size - feature.top not in (0, 1):
                raise ValueError("a feature's size is out of range")
            if feature.kind == TREE:
                self.read_tree(feature, nodes, leaves)
            feature.start = self.box_size
            self.box_size += feature.top + 2 if feature.kind == SUBSETS else 4
            for row in range(self.n_rows):
                if not 0 <= self.places[row, f] <= feature.top:
                    raise ValueError("a place is outside its feature")
        self.ranked = np.asarray(self.places).T.argsort(axis=1, kind="stable").astype(np.int32, order="C")

    def __dealloc__(self):
        free(self.features)

    cdef int read_tree(self, Feature* feature, nodes, leaves) except -1:
        cdef const int32_t[:, ::1] node_table = nodes
        cdef const int32_t[::1] leaf_table = leaves
        cdef Py_ssize_t i, root = node_table.shape[0] - 1
        if root < 0 or node_table.shape[1] != 3 or leaf_table.shape[0] != feature.size + 1:
            raise ValueError("a tree's tables have the wrong shape")
        if (node_table[root, 0], node_table[root, 1], feature.top) != (0, feature.size, feature.size):
            raise ValueError("a tree's last node must span all places")
        for i in range(root):
            if not (0 <= node_table[i, 0] <= node_table[i, 1] < feature.size and i < node_table[i, 2] <= root):
                raise ValueError("a tree's node is out of range")
        for i in range(leaf_table.shape[0]):
            if not 0 <= leaf_table[i] <= root:
                raise ValueError("a tree's leaf is out of range")
        feature.n_nodes, feature.nodes, feature.leaves = root + 1, <const Node*>&node_table[0, 0], &leaf_table[0]
        self.tables += [node_table, leaf_table]
        return 0


cdef Span widen(const Feature* feature, Span span, int32_t place) noexcept nogil:
    """The least condition of a TREE or of RUNS that accepts a span, which may be empty, and a place."""
    cdef int32_t node
    if span.first > span.last:
        span = Span(place, place)
    else:
        span = Span(min(span.first, place), max(span.last, place))
    if feature.kind == TREE:
        node = feature.leaves[place]
        while feature.nodes[node].span.first > span.first or feature.nodes[node].span.last < span.last:
            node = feature.nodes[node].parent
        return feature.nodes[node].span
    # Only "anything" accepts both a known value and missing.
    if span.first < span.last == feature.size:
        span.first = 0
    return span


cdef Span parent_of(const Feature* feature, Span span) noexcept nogil:
    """The node just above a node of a TREE that is not the root."""
    cdef int32_t node = feature.leaves[span.first]
    while feature.nodes[node].span.last - feature.nodes[node].span.first <= span.last - span.first:
        node = feature.nodes[node].parent
    return feature.nodes[node].span


cdef Span widest_without(const Feature* feature, Span outer, int32_t kept, int32_t shunned) noexcept nogil:
    """The most general condition within `outer` that accepts the place `kept` and not the place `shunned`."""
    cdef int32_t node
    if feature.kind == TREE:
        node = feature.leaves[kept]
        while feature.nodes[node].parent >= 0 and not holds(feature.nodes[feature.nodes[node].parent].span, shunned):
            node = feature.nodes[node].parent
        return feature.nodes[node].span
    if kept == feature.size:
        return Span(kept, kept)
    if kept < shunned:
        return Span(outer.first, shunned - 1)
    return Span(shunned + 1, min(outer.last, feature.size - 1))
