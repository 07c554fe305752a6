"""A version space as an acyclic graph. An arc stands for some conditions on one feature, and a path for their products.

Counts and votes are sums over the paths. graph_builder.pyx makes the graph.
"""
cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t
from libc.string cimport memset

from gabil._native.data.memory cimport Arena, release, reserve
from gabil._native.hitting_sets.problem cimport RUNS, Feature

# The half place of no row at all. It is odd, so it is no gap.
cdef int32_t NO_ROW = -1
# Doubles hold every whole number below this.
cdef double LEAST_INEXACT = 2.0**53


cdef inline int64_t count_ends(int32_t first, int32_t last, int32_t value) noexcept nogil:
    """The values among the half places from `first` to `last`. A gap counts if the new `value` falls in it."""
    if first > last:
        return 0
    cdef int64_t n_known = (last + 1) // 2 - first // 2
    return n_known + 1 if value % 2 == 0 and first <= value <= last else n_known


cdef inline int64_t count_conditions(const Feature* feature, Label label, int32_t value) noexcept nogil:
    """The conditions that an arc stands for, once the feature's domain holds `value`."""
    cdef int64_t n
    cdef bint value_is_missing = value == 2 * feature.size + 1
    cdef bint has_missing = feature.top == feature.size or value_is_missing
    cdef bint has_known = feature.size > 0 or value == 0
    if label.choice == LOWER_END or label.choice == UPPER_END:
        return count_ends(label.first, label.last, value)
    if label.choice == BOTH_ENDS:
        n = count_ends(label.first, label.last, value)
        return n * (n + 1) // 2
    if label.choice == MISSING_ONLY:
        return 1 if has_missing else 0
    if label.choice == ANYTHING:
        # With only one of the two, it is the same as another condition.
        return 1 if has_missing and has_known else 0
    return 1


cdef inline int64_t count_accepting(const Feature* feature, Label label, int32_t value) noexcept nogil:
    """Those of an arc's conditions that accept `value`."""
    if label.choice == NODE:
        return 1 if label.first <= value <= label.last else 0
    if label.choice == FORBID:
        return 0 if value == label.first or value == feature.size else 1
    if label.choice == LOWER_END:
        return count_ends(label.first, min(label.last, value), value)
    if label.choice == UPPER_END:
        return count_ends(max(label.first, value), label.last, value)
    if label.choice == BOTH_ENDS:
        return count_ends(label.first, value, value) * count_ends(value, label.last, value)
    if label.choice == MISSING_ONLY:
        return 1 if value == 2 * feature.size + 1 else 0
    return count_conditions(feature, label, value)


cdef inline int64_t weigh(const Feature* features, Label label, const int32_t* row, bint matching) noexcept nogil:
    cdef int32_t value = NO_ROW if row == NULL else row[label.feature]
    if matching:
        return count_accepting(&features[label.feature], label, value)
    return count_conditions(&features[label.feature], label, value)


@cython.final
cdef class DecisionGraph:
    def __cinit__(self, Problem problem not None):
        self.problem, self.n_states, self.sink = problem, 1, -1

    def __dealloc__(self):
        release(&self.arcs)
        release(&self.ways)

    cdef int add_arc(self, Py_ssize_t source, Py_ssize_t target, Label label) except -1:
        reserve(&self.arcs, (self.n_arcs + 1) * sizeof(Arc))
        (<Arc*>self.arcs.data)[self.n_arcs] = Arc(source, target, label)
        self.n_arcs += 1
        return 0

    cdef int close(self, Py_ssize_t sink) except -1:
        """Drops the states and arcs from which no path leads to the sink, and numbers the other states anew."""
        cdef Arc* arcs = <Arc*>self.arcs.data
        cdef Arena arena = Arena()
        cdef int32_t* numbers = <int32_t*>arena.take(self.n_states * sizeof(int32_t))  # 0 until a path is found
        cdef Py_ssize_t i, n_states = 0, n_arcs = 0
        numbers[sink] = 1
        for i in reversed(range(self.n_arcs)):
            if numbers[arcs[i].target]:
                numbers[arcs[i].source] = 1
        for i in range(self.n_states):
            if numbers[i]:
                n_states += 1
                numbers[i] = n_states
        for i in range(self.n_arcs):
            if numbers[arcs[i].target]:
                arcs[n_arcs] = Arc(numbers[arcs[i].source] - 1, numbers[arcs[i].target] - 1, arcs[i].label)
                n_arcs += 1
        reserve(&self.ways, n_states * sizeof(double))
        self.n_states, self.n_arcs, self.sink = n_states, n_arcs, numbers[sink] - 1
        return 0

    cdef object sum_paths(self, const int32_t* row, bint matching):
        """The hypotheses, once the domains hold the values of `row`; if `matching`, only those that match it."""
        cdef const Arc* arcs = <Arc*>self.arcs.data
        cdef double* ways = <double*>self.ways.data
        cdef Py_ssize_t i
        cdef int64_t weight
        if self.sink < 0:
            return 0
        memset(ways, 0, self.n_states * sizeof(double))
        ways[0] = 1
        for i in range(self.n_arcs):
            if ways[arcs[i].source]:
                weight = weigh(self.problem.features, arcs[i].label, row, matching)
                if weight:
                    ways[arcs[i].target] += ways[arcs[i].source] * weight
        # No term of a sum exceeds it, so a small sum was never rounded.
        if ways[self.sink] < LEAST_INEXACT:
            return int(ways[self.sink])
        cdef list exact = [1] + [0] * (self.n_states - 1)
        for i in range(self.n_arcs):
            if ways[arcs[i].source]:
                weight = weigh(self.problem.features, arcs[i].label, row, matching)
                if weight:
                    exact[arcs[i].target] += exact[arcs[i].source] if weight == 1 else exact[arcs[i].source] * weight
        return exact[self.sink]

    cdef bint widens_domains(self, const int32_t* row) except -1:
        cdef const Feature* feature
        cdef Py_ssize_t f
        for f in range(self.problem.n_features):
            feature = &self.problem.features[f]
            if feature.kind == RUNS and (row[f] % 2 == 0 or row[f] > 2 * feature.top + 1):
                return True
        return False

    def count(self):
        """The number of hypotheses in the graph."""
        return self.sum_paths(NULL, False)

    def votes(self, const int32_t[:, ::1] rows not None):
        """Per row, how many hypotheses match it and how many do not. A row holds places, and half places for RUNS."""
        if rows.shape[1] != self.problem.n_features:
            raise ValueError("the rows do not fit the features")
        cdef list votes = []
        cdef Py_ssize_t i
        count = self.count()
        for i in range(rows.shape[0]):
            PyErr_CheckSignals()
            yes = self.sum_paths(&rows[i, 0], True)
            total = self.sum_paths(&rows[i, 0], False) if self.widens_domains(&rows[i, 0]) else count
            votes.append((yes, total - yes))
        return votes
