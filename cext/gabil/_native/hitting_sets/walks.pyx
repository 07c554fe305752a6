"""Depth-first walks that split boxes (see box.pyx) on one example after another.

A core is a member that is the least hypothesis over the positives that it matches. Every member that matches a
positive lies above exactly one core with the same positives, and from there on only the negatives count.
"""
from libc.stdint cimport int32_t, uint8_t

from gabil._native.hitting_sets.box cimport Bounds, Box, Standing, bounds_of, in_outer, whole_box
from gabil._native.hitting_sets.budget cimport READS_A_STEP, Budget
from gabil._native.hitting_sets.problem cimport RUNS, SUBSETS, TREE, Feature, Problem, holds, parent_of

import numpy as np

from gabil._native.hitting_sets.budget import BudgetError

# The boxes on a walk's stack may hold this many cells in all, which is 256 MiB.
cdef Py_ssize_t MOST_CELLS = 2**26


cdef class BoxWalk:
    """An iterator. A subclass's `visit` returns a box's result, or None after it has split or dropped the box."""

    cdef Problem problem
    cdef Budget budget
    cdef list stack  # an iterator of boxes for each depth
    cdef Py_ssize_t max_errors

    def __init__(self, Problem problem not None, Py_ssize_t max_errors, Budget budget not None):
        self.problem, self.max_errors, self.budget, self.stack = problem, max_errors, budget, []

    def __iter__(self):
        return self

    def __next__(self):
        while self.stack:
            box = next(self.stack[len(self.stack) - 1], None)
            if box is None:
                self.stack.pop()
                continue
            found = self.visit(box)
            if found is not None:
                return found
        raise StopIteration

    cdef object visit(self, Box box):
        raise NotImplementedError

    cdef int descend(self, Box box, Py_ssize_t row) except -1:
        if len(self.stack) * self.problem.box_size > MOST_CELLS:
            raise BudgetError("this version space is too large to search; drop the columns with the most values")
        self.stack.append(box.split(row))
        return 0

    cdef int pay_for_pass(self) except -1:
        """The price of reading all the examples and a box."""
        return self.budget.spend(
            8 + 2 * (self.problem.n_rows * self.problem.n_features + self.problem.box_size) // READS_A_STEP
        )


cdef class Cores(BoxWalk):
    """Yields (box, the rows of the positives that it gives up, its errors). The core is the box's outer hypothesis.

    If `improving`, each core that it yields has fewer errors than the one before, and the last has the fewest.
    """

    cdef bint improving
    cdef uint8_t[::1] kept  # per row, whether it is a positive that the outer hypothesis matches

    def __init__(self, problem, max_errors, budget, *, bint improving=False):
        BoxWalk.__init__(self, problem, max_errors, budget)
        self.improving, self.kept = improving, np.zeros(self.problem.n_rows, np.uint8)
        self.stack.append(iter([whole_box(problem)]))

    cdef object visit(self, Box box):
        cdef Py_ssize_t row, n_lost = 0, n_kept = 0
        cdef Box hull = whole_box(self.problem)
        self.pay_for_pass()
        for row in range(self.problem.n_rows):
            if self.problem.positive[row]:
                self.kept[row] = not box.standing(row).outer_misses
                if self.kept[row]:
                    hull.require_row(row)
                    n_kept += 1
                else:
                    n_lost += 1
        if not n_kept or n_lost > self.max_errors or not box.shrink_to(hull):
            return None

        cdef Py_ssize_t n_wrong, n_matched, pivot, slack = self.max_errors - n_lost
        self.require_unspared(box, slack)
        while True:
            pivot = self.scan_negatives(box, &n_wrong, &n_matched)
            if n_lost + n_wrong > self.max_errors:
                return None
            if slack == self.max_errors - n_lost - n_wrong:
                break
            slack = self.max_errors - n_lost - n_wrong
            if not self.require_unspared(box, slack):
                break

        if self.improving and n_lost + n_matched <= self.max_errors:
            self.max_errors = n_lost + n_matched - 1
            self.stack.append(iter([box.copy()]))
            return box, self.lost_rows(), n_lost + n_matched
        if pivot < 0:
            pivot = self.undecided_positive(box)
        if pivot < 0:
            return box, self.lost_rows(), n_lost + n_matched
        self.descend(box, pivot)
        return None

    cdef list lost_rows(self):
        return [row for row in range(self.problem.n_rows) if self.problem.positive[row] and not self.kept[row]]

    cdef Py_ssize_t scan_negatives(self, Box box, Py_ssize_t* n_inner, Py_ssize_t* n_outer) except -2:
        """Counts the negatives that each hypothesis matches. Returns the undecided one with the fewest ways out."""
        cdef Py_ssize_t row, pivot = -1, fewest = self.problem.n_features + 1
        cdef Standing standing
        self.pay_for_pass()
        n_inner[0] = n_outer[0] = 0
        for row in range(self.problem.n_rows):
            if self.problem.positive[row]:
                continue
            standing = box.standing(row)
            if standing.outer_misses:
                continue
            n_outer[0] += 1
            if not standing.inner_misses:
                n_inner[0] += 1
            elif standing.inner_misses < fewest:
                pivot, fewest = row, standing.inner_misses
        return pivot

    cdef Py_ssize_t undecided_positive(self, Box box) noexcept:
        cdef Py_ssize_t row
        for row in range(self.problem.n_rows):
            if self.kept[row] and not box.inner_matches(row):
                return row
        return -1

    cdef bint require_unspared(self, Box box, Py_ssize_t slack) noexcept:
        """Requires each place that cannot be shunned without losing more than `slack` positives. True if one is new."""
        cdef Py_ssize_t f, rank, row, n_alike
        cdef int32_t place, low, high
        cdef bint grown = False
        for f in range(self.problem.n_features):
            if self.problem.features[f].kind != SUBSETS:
                low, high = self.place_after(f, slack, 0, 1), self.place_after(f, slack, self.problem.n_rows - 1, -1)
                if 0 <= low <= high:
                    grown |= box.require(f, low)
                    grown |= box.require(f, high)
                continue
            place, n_alike = -1, 0
            for rank in range(self.problem.n_rows):
                row = self.problem.ranked[f, rank]
                if self.kept[row]:
                    n_alike = n_alike + 1 if self.problem.places[row, f] == place else 1
                    place = self.problem.places[row, f]
                    if n_alike > slack:
                        grown |= box.require(f, place)
        return grown

    cdef int32_t place_after(self, Py_ssize_t f, Py_ssize_t n_skipped, Py_ssize_t rank, Py_ssize_t step) noexcept:
        """The place of the kept positive that follows `n_skipped` others from one end, or -1."""
        cdef Py_ssize_t row
        while 0 <= rank < self.problem.n_rows:
            row = self.problem.ranked[f, rank]
            if self.kept[row]:
                if not n_skipped:
                    return self.problem.places[row, f]
                n_skipped -= 1
            rank += step
        return -1


cdef class MemberBoxes(BoxWalk):
    """Yields boxes that hold, once each, the members that match the same positives as a core.

    Without a core they hold the members that match no positive.
    """

    cdef uint8_t[::1] lost  # per row, whether it is a positive that these members reject
    cdef Py_ssize_t n_lost

    def __init__(self, problem, max_errors, budget, Box core):
        BoxWalk.__init__(self, problem, max_errors, budget)
        if core is not None and core.problem is not self.problem:
            raise ValueError("the core belongs to another problem")
        cdef Box box = whole_box(problem) if core is None else core.reopened()
        cdef Py_ssize_t row
        self.lost = np.zeros(self.problem.n_rows, np.uint8)
        for row in range(self.problem.n_rows):
            if self.problem.positive[row] and not box.inner_matches(row):
                self.lost[row] = True
                self.n_lost += 1
        self.stack.append(iter([box]))

    cdef object visit(self, Box box):
        cdef Py_ssize_t row, pivot = -1, fewest = self.problem.n_features + 1
        cdef Py_ssize_t least_errors = self.n_lost, most_errors = self.n_lost
        cdef bint matches_lost = False
        cdef Standing standing
        self.pay_for_pass()
        for row in range(self.problem.n_rows):
            if self.problem.positive[row] and not self.lost[row]:
                continue
            standing = box.standing(row)
            if not self.lost[row]:
                self.note_negative(box, row, standing)
            if standing.outer_misses:
                continue
            if self.lost[row]:
                matches_lost = True
            else:
                most_errors += 1
            if not standing.inner_misses:
                least_errors += self.max_errors + 1 if self.lost[row] else 1
            elif standing.inner_misses < fewest:
                pivot, fewest = row, standing.inner_misses
        if not self.is_worth_a_visit(box) or least_errors > self.max_errors:
            return None
        if matches_lost or most_errors > self.max_errors:
            self.descend(box, pivot)
            return None
        return self.result(box)

    cdef void note_negative(self, Box box, Py_ssize_t row, Standing standing) noexcept:
        pass

    cdef bint is_worth_a_visit(self, Box box) noexcept:
        return True

    cdef object result(self, Box box):
        return box


cdef class MaximalMembers(MemberBoxes):
    """Yields the boxes whose outer hypotheses are the members of G that match the same positives as a core.

    As in MMCS, a branch ends once one of its restrictions keeps out no negative of its own.
    """

    # Laid out as a box. For a span, two flags: whether a negative needs its lower and its upper end.
    # For SUBSETS, whether one needs the value forbidden.
    cdef uint8_t[::1] needed

    def __init__(self, problem, max_errors, budget, core):
        MemberBoxes.__init__(self, problem, max_errors, budget, core)
        self.needed = np.zeros(self.problem.box_size, np.uint8)

    cdef void note_negative(self, Box box, Py_ssize_t row, Standing standing) noexcept:
        cdef Py_ssize_t f
        if standing.outer_misses == 1:
            self.note_need(box, standing.missed, self.problem.places[row, standing.missed])
        elif standing.outer_misses == 0:
            # A later split may tighten any feature to keep this row out.
            for f in range(self.problem.n_features):
                self.note_need(box, f, self.problem.places[row, f])

    cdef void note_need(self, Box box, Py_ssize_t f, int32_t place) noexcept:
        cdef const Feature* feature = &self.problem.features[f]
        if feature.kind == SUBSETS:
            self.needed[feature.start + place] = True
            return
        cdef Bounds bounds = bounds_of(box, feature)[0]
        if feature.kind == RUNS:
            if bounds.outer.first - 1 <= place < bounds.inner.first:
                self.needed[feature.start] = True
            if bounds.inner.last < place <= bounds.outer.last + 1:
                self.needed[feature.start + 1] = True
        elif bounds.outer.last < feature.top and not holds(bounds.inner, place):
            if holds(parent_of(feature, bounds.outer), place):
                self.needed[feature.start] = True

    cdef bint is_worth_a_visit(self, Box box) noexcept:
        """Whether every restriction is needed. It clears the flags for the next box."""
        cdef const Feature* feature
        cdef Py_ssize_t f
        cdef int32_t place, first, last
        cdef bint has_spare = False
        for f in range(self.problem.n_features):
            feature = &self.problem.features[f]
            if feature.kind == SUBSETS:
                for place in range(feature.top + 1):
                    has_spare |= not in_outer(box, feature, place) and not self.needed[feature.start + place]
                continue
            first, last = bounds_of(box, feature).outer.first, bounds_of(box, feature).outer.last
            if feature.kind == TREE:
                has_spare |= last < feature.top and not self.needed[feature.start]
            elif last < feature.size:
                has_spare |= first > 0 and not self.needed[feature.start]
                has_spare |= last < feature.size - 1 and not self.needed[feature.start + 1]
        self.needed[:] = False
        return not has_spare

    cdef object result(self, Box box):
        cdef Box above = box.reopened()
        return None if self.can_loosen(box, above) or self.can_regain(above) else box

    cdef Py_ssize_t count_errors(self, Box box, Py_ssize_t* n_negatives) except -1:
        """The errors of the inner hypothesis, and how many of them are negatives."""
        cdef Py_ssize_t row, n_positives = 0
        self.pay_for_pass()
        n_negatives[0] = 0
        for row in range(self.problem.n_rows):
            if self.problem.positive[row]:
                if not box.inner_matches(row):
                    n_positives += 1
            elif box.inner_matches(row):
                n_negatives[0] += 1
        return n_positives + n_negatives[0]

    cdef bint can_loosen(self, Box box, Box above) except -1:
        """Whether one step up from the outer hypothesis of `box`, on one feature, leads to a member."""
        cdef const Feature* feature
        cdef Box wider
        cdef Py_ssize_t f, n_negatives
        cdef int32_t place
        for f in range(self.problem.n_features):
            feature = &self.problem.features[f]
            if feature.kind == SUBSETS:
                neighbours = range(feature.top + 1)
            else:
                neighbours = bounds_of(box, feature).outer.first - 1, bounds_of(box, feature).outer.last + 1
            for place in neighbours:
                if 0 <= place <= feature.top and not in_outer(box, feature, place):
                    wider = above.copy()
                    wider.require(f, place)
                    if self.count_errors(wider, &n_negatives) <= self.max_errors:
                        return True
        return False

    cdef bint can_regain(self, Box above) except -1:
        """Whether taking back some of the lost positives leads to a member, though the steps between may not."""
        cdef Box box, wider
        cdef Py_ssize_t row, first_row, n_negatives
        cdef list pending = [(above, 0)] if self.n_lost else []
        while pending:
            box, first_row = pending.pop()
            for row in range(first_row, self.problem.n_rows):
                if self.lost[row] and not box.inner_matches(row):
                    wider = box.copy()
                    wider.require_row(row)
                    if self.count_errors(wider, &n_negatives) <= self.max_errors:
                        return True
                    if n_negatives <= self.max_errors:
                        pending.append((wider, row + 1))
        return False
