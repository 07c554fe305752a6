"""Builds the graph of a version space (see graph.pyx), one feature after another.

A state is the set of the rows that the conditions so far match, and the errors that may still be made. Conditions
that lead to the same state share all that follows. To make that common, a row leaves the states as soon as no later
condition can reject it.
"""
cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport INT32_MAX, int32_t, uint64_t
from libc.string cimport memcpy, memset

from gabil._native.data.bits cimport clear_bit, has_bit, popcount, set_bit
from gabil._native.data.memory cimport Arena
from gabil._native.hitting_sets.box cimport Box, bounds_of, in_inner, whole_box
from gabil._native.hitting_sets.budget cimport READS_A_STEP, Budget
from gabil._native.hitting_sets.graph cimport (ALLOW, ANYTHING, BOTH_ENDS, FORBID, LOWER_END, MISSING_ONLY, NODE,
                                               START, UPPER_END, Arc, DecisionGraph, Label)
from gabil._native.hitting_sets.problem cimport RUNS, TREE, Feature, Problem, Span, holds

from gabil._native.hitting_sets.budget import BudgetError

cdef Py_ssize_t MOST_BYTES = 2**29
# What a dict spends on an entry, besides the bytes of its key.
cdef Py_ssize_t BYTES_AN_ENTRY = 120


cdef struct Header:
    # A state is this header and then a bit per row.
    int32_t slack  # the errors that may still be made
    # Between the two ends of a run, the place that it must reach. Among the values of SUBSETS, 1 once one is allowed.
    int32_t carried


@cython.final
cdef class Layer:
    """The states between two choices."""

    cdef dict numbers        # by the bytes of each state
    cdef uint64_t* open_rows  # the rows that a later choice may reject


cdef inline Header* header_of(uint64_t* state) noexcept:
    return <Header*>state


@cython.final
cdef class Builder:
    cdef Problem problem
    cdef DecisionGraph graph
    cdef Budget budget
    cdef Box required  # every member lies above its inner hypothesis
    cdef Py_ssize_t n_words, state_bytes, n_bytes_used
    cdef Arena arena
    cdef uint64_t* positives
    cdef uint64_t* state      # the state whose arcs are being made
    cdef uint64_t* next_state
    cdef uint64_t* kept_rows  # the rows that a condition accepts
    cdef uint64_t* no_rows
    cdef uint64_t* all_rows
    cdef Py_ssize_t source    # the number of `state`

    def __cinit__(self, Problem problem not None, Box required not None, Budget budget not None):
        self.problem, self.required, self.budget, self.graph = problem, required, budget, DecisionGraph(problem)
        self.n_words = problem.n_rows // 64 + 1
        self.state_bytes = 8 * (self.n_words + 1)
        self.arena = Arena()
        self.positives, self.state, self.next_state = self.new_rows(), self.new_rows(), self.new_rows()
        self.kept_rows, self.no_rows, self.all_rows = self.new_rows(), self.new_rows(), self.new_rows()
        cdef Py_ssize_t row
        for row in range(problem.n_rows):
            set_bit(self.all_rows, row)
            if problem.positive[row]:
                set_bit(self.positives, row)

    cdef uint64_t* new_rows(self) except NULL:
        """An empty set of rows, with room for a state."""
        self.reserve_bytes(self.state_bytes)
        return <uint64_t*>self.arena.take(self.state_bytes)

    cdef Layer new_layer(self, uint64_t* open_rows):
        cdef Layer layer = Layer.__new__(Layer)
        layer.numbers, layer.open_rows = {}, open_rows
        return layer

    cdef int reserve_bytes(self, Py_ssize_t n_bytes) except -1:
        self.n_bytes_used += n_bytes
        if self.n_bytes_used > MOST_BYTES:
            raise BudgetError("this version space is too large to count exactly; drop features, or use decide()")
        return 0

    cdef void load(self, bytes state, Py_ssize_t number) noexcept:
        memcpy(self.state, PyBytes_AS_STRING(state), self.state_bytes)
        self.source = number

    cdef int link(self, Label label, const uint64_t* kept_rows, int32_t carried, Layer layer) except -1:
        """Adds the arc from `state` for conditions that keep `kept_rows`, unless they make too many errors."""
        cdef Py_ssize_t w, n_open = 0, slack = header_of(self.state).slack
        cdef uint64_t matched, lost, wrongly_matched
        self.budget.spend(1 + self.n_words // 8)
        for w in range(self.n_words):
            matched = self.state[1 + w] & kept_rows[w]
            lost = self.state[1 + w] & ~kept_rows[w] & self.positives[w]
            wrongly_matched = matched & ~layer.open_rows[w] & ~self.positives[w]
            slack -= popcount(lost | wrongly_matched)
            self.next_state[1 + w] = matched & layer.open_rows[w]
            n_open += popcount(self.next_state[1 + w])
        if slack < 0:
            return 0
        if n_open <= slack:
            # Every way on leads to a member, as it does from the state without rows.
            memset(self.next_state, 0, self.state_bytes)
            slack = 0
        header_of(self.next_state)[0] = Header(slack, carried)
        key = PyBytes_FromStringAndSize(<char*>self.next_state, self.state_bytes)
        target = layer.numbers.get(key)
        if target is None:
            self.reserve_bytes(self.state_bytes + BYTES_AN_ENTRY)
            target = layer.numbers[key] = self.graph.n_states
            self.graph.n_states += 1
        self.budget.spend(3)
        self.reserve_bytes(sizeof(Arc))
        return self.graph.add_arc(self.source, target, label)

    cdef void mark_rows(self, uint64_t* rows, Py_ssize_t f, Span span) noexcept:
        """Sets `rows` to those whose places lie in the span."""
        cdef Py_ssize_t row
        memset(rows, 0, 8 * self.n_words)
        for row in range(self.problem.n_rows):
            if holds(span, self.problem.places[row, f]):
                set_bit(rows, row)

    cdef int choose_node(self, Py_ssize_t f, Layer before, Layer after) except -1:
        cdef const Feature* feature = &self.problem.features[f]
        cdef Span span, inner = bounds_of(self.required, feature).inner
        cdef Py_ssize_t node
        for node in range(feature.n_nodes):
            span = feature.nodes[node].span
            if span.first <= inner.first and span.last >= inner.last:
                self.budget.spend(self.problem.n_rows // READS_A_STEP)
                self.mark_rows(self.kept_rows, f, span)
                for state, number in before.numbers.items():
                    self.load(state, number)
                    self.link(Label(NODE, f, span.first, span.last), self.kept_rows, 0, after)
        return 0

    cdef int choose_run(self, Py_ssize_t f, Layer before, Layer after) except -1:
        cdef const Feature* feature = &self.problem.features[f]
        cdef Span inner = bounds_of(self.required, feature).inner
        cdef uint64_t* missing_rows = self.new_rows()
        cdef uint64_t* known_rows = self.new_rows()
        cdef Layer between = self.new_layer(self.new_rows())
        cdef Py_ssize_t w
        self.mark_rows(missing_rows, f, Span(feature.size, feature.size))
        self.mark_rows(known_rows, f, Span(0, feature.size - 1))
        self.mark_rows(between.open_rows, f, Span(inner.last + 1, feature.size))
        for w in range(self.n_words):
            between.open_rows[w] |= after.open_rows[w]
        for state, number in before.numbers.items():
            self.load(state, number)
            self.link(Label(ANYTHING, f, 0, 0), self.all_rows, 0, after)
            if inner.first >= feature.size:
                self.link(Label(MISSING_ONLY, f, 0, 0), missing_rows, 0, after)
            if inner.last < feature.size:
                memcpy(self.kept_rows, known_rows, 8 * self.n_words)
                self.choose_lower_end(f, inner, between, after)
        for state, number in between.numbers.items():
            self.load(state, number)
            self.choose_upper_end(f, after)
        return 0

    cdef int choose_lower_end(self, Py_ssize_t f, Span inner, Layer between, Layer after) except -1:
        """The ends between two neighbouring rows of the state all keep the same rows, so they share an arc."""
        cdef bint is_anchored = inner.first <= inner.last
        cdef int32_t size = self.problem.features[f].size
        cdef int32_t place, first = 0, stop = inner.first if is_anchored else size
        cdef Py_ssize_t rank, row, slack = header_of(self.state).slack
        self.budget.spend(2 * self.problem.n_rows // READS_A_STEP)
        for rank in range(self.problem.n_rows):
            row = self.problem.ranked[f, rank]
            place = self.problem.places[row, f]
            if place >= stop:
                break
            if not has_bit(self.state + 1, row):
                continue
            if first <= 2 * place:
                if is_anchored:
                    self.link(Label(LOWER_END, f, first, 2 * place + 1), self.kept_rows, inner.last, between)
                else:
                    # A run that starts here either reaches this row, or ends before it and matches none.
                    self.link(Label(LOWER_END, f, first, 2 * place + 1), self.kept_rows, place, between)
                    self.link(Label(BOTH_ENDS, f, first, 2 * place), self.no_rows, 0, after)
                first = 2 * place + 2
            clear_bit(self.kept_rows, row)
            if self.problem.positive[row]:
                slack -= 1
                if slack < 0:
                    return 0
        if is_anchored:
            return self.link(Label(LOWER_END, f, first, 2 * inner.first + 1), self.kept_rows, inner.last, between)
        return self.link(Label(BOTH_ENDS, f, first, 2 * size), self.no_rows, 0, after)

    cdef int choose_upper_end(self, Py_ssize_t f, Layer after) except -1:
        """Goes up from the place that the run must reach, until it holds too many negatives that nothing can reject."""
        cdef int32_t place, reached = header_of(self.state).carried
        cdef int32_t first = 2 * reached + 1
        cdef Py_ssize_t rank, row, slack = header_of(self.state).slack
        self.budget.spend(2 * self.problem.n_rows // READS_A_STEP)
        memset(self.kept_rows, 0, 8 * self.n_words)
        for rank in range(self.problem.n_rows):
            row = self.problem.ranked[f, rank]
            if not has_bit(self.state + 1, row):
                continue
            place = self.problem.places[row, f]
            if first <= 2 * place:
                self.link(Label(UPPER_END, f, first, 2 * place), self.kept_rows, 0, after)
                first = 2 * place + 1
            set_bit(self.kept_rows, row)
            if not self.problem.positive[row] and not has_bit(after.open_rows, row):
                slack -= 1
                if slack < 0:
                    return 0
        return self.link(Label(UPPER_END, f, first, 2 * self.problem.features[f].size), self.kept_rows, 0, after)

    cdef int choose_subset(self, Py_ssize_t f, Layer before, Layer after) except -1:
        """Allows or forbids each value that is not required, and never forbids all values."""
        cdef const Feature* feature = &self.problem.features[f]
        cdef int32_t place
        cdef list optional = [place for place in range(feature.top + 1) if not in_inner(self.required, feature, place)]
        cdef bint is_last, has_value, has_required = len(optional) <= feature.top
        cdef uint64_t* open_rows = self.new_rows()
        cdef Py_ssize_t w, row
        cdef Layer layer
        if not optional:
            after.numbers = before.numbers
        for row in range(self.problem.n_rows):
            if has_bit(after.open_rows, row) or not in_inner(self.required, feature, self.problem.places[row, f]):
                set_bit(open_rows, row)
        for place in optional:
            self.budget.spend(self.problem.n_rows // READS_A_STEP)
            self.mark_rows(self.kept_rows, f, Span(place, place))
            for w in range(self.n_words):
                self.kept_rows[w] = ~self.kept_rows[w]
                open_rows[w] &= self.kept_rows[w] | after.open_rows[w]
            is_last = place == optional[len(optional) - 1]
            layer = after if is_last else self.new_layer(open_rows)
            for state, number in before.numbers.items():
                self.load(state, number)
                has_value = has_required or header_of(self.state).carried
                self.link(Label(ALLOW, f, place, place), self.all_rows, not is_last, layer)
                if has_value or not is_last:
                    self.link(Label(FORBID, f, place, place), self.kept_rows, has_value and not is_last, layer)
            before = layer
        return 0

    cdef DecisionGraph build(self, int32_t max_errors):
        cdef Py_ssize_t f, row
        # The features that can reject the most negatives go first, which keeps the later states small.
        cdef list order = sorted([(-self.count_rejectable(f), f) for f in range(self.problem.n_features)])
        cdef Layer before, after = self.new_layer(self.no_rows)
        cdef list layers = []  # the layer after each feature, from the last feature back
        for _, f in reversed(order):
            before = self.new_layer(self.new_rows())
            memcpy(before.open_rows, after.open_rows, 8 * self.n_words)
            for row in range(self.problem.n_rows):
                if not in_inner(self.required, &self.problem.features[f], self.problem.places[row, f]):
                    set_bit(before.open_rows, row)
            layers.append(after)
            after = before

        header_of(self.state)[0] = Header(max_errors, 0)
        memcpy(self.state + 1, self.all_rows, 8 * self.n_words)
        self.link(Label(START, 0, 0, 0), self.all_rows, 0, after)
        for _, f in order:
            before, after = after, layers.pop()
            if self.problem.features[f].kind == TREE:
                self.choose_node(f, before, after)
            elif self.problem.features[f].kind == RUNS:
                self.choose_run(f, before, after)
            else:
                self.choose_subset(f, before, after)
        # No row is open after the last feature, so at most one state is left.
        if after.numbers:
            self.graph.close(min(after.numbers.values()))
        return self.graph

    cdef Py_ssize_t count_rejectable(self, Py_ssize_t f) noexcept:
        cdef Py_ssize_t row, n = 0
        for row in range(self.problem.n_rows):
            if not self.problem.positive[row]:
                if not in_inner(self.required, &self.problem.features[f], self.problem.places[row, f]):
                    n += 1
        return n


def build_graph(Problem problem not None, Py_ssize_t max_errors, list required not None, Budget budget not None):
    """The graph of the members, without the rule that matches nothing.

    `required` holds, per feature, None or places that every member accepts: (first, last) or a set.
    """
    cdef Box box = whole_box(problem)
    cdef Py_ssize_t f
    if len(required) != problem.n_features or max_errors < 0:
        raise ValueError("the arguments do not fit the problem")
    for f in range(problem.n_features):
        for place in required[f] or ():
            if not 0 <= place <= problem.features[f].top:
                raise ValueError("a place is outside its feature")
            box.require(f, place)
    return Builder(problem, box, budget).build(min(max_errors, INT32_MAX))
