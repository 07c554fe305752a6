"""Looks for a row that some rules match and others do not, among all possible rows. That is NP-hard in general.

Each feature has a bit for each class of values that no condition tells apart, in words of its own. A region is a set
of such bits for every feature. To get past a rule, a row must fail one of the rule's conditions, so the search is
that of a SAT solver: it makes the forced and the harmless choices, and then branches on the rule with the fewest ways.
"""
cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from gabil._native.data.bits cimport is_subset
from gabil._native.hitting_sets.budget cimport Budget

import numpy as np

from gabil._native.hitting_sets.budget import BudgetError

# The regions that wait on the stack may take this much memory.
cdef Py_ssize_t MOST_BYTES = 2**28
# What `count_open` gives for a rule that matches no row of the region.
cdef Py_ssize_t DISJOINT = -1


cdef struct Test:
    # One condition: its words lie at `mask` in the masks, and at `start` in a region.
    int64_t mask, start, n_words


@cython.final
cdef class RowSearch:
    """Rule r has the conditions `tests[firsts[r]:firsts[r + 1]]`. `whole` is the region of all rows."""

    cdef const uint64_t[::1] masks, whole
    cdef const int64_t[:, ::1] tests
    cdef const int64_t[::1] firsts
    cdef uint64_t[::1] region, accepted
    cdef Py_ssize_t n_rules, n_words
    cdef Budget budget

    def __cinit__(self, masks, tests, firsts, whole):
        self.masks, self.tests, self.firsts, self.whole = masks, tests, firsts, whole
        self.n_rules, self.n_words = len(firsts) - 1, len(whole)
        if self.tests.shape[1] != 3 or not self.n_words or self.n_rules < 0:
            raise ValueError("the tables have the wrong shapes")
        if (tests < 0).any() or (tests[:, :2] + tests[:, 2:] > [len(masks), self.n_words]).any():
            raise ValueError("a condition lies outside the masks or the region")
        if (firsts < 0).any() or (firsts > len(tests)).any():
            raise ValueError("a rule lies outside the conditions")
        self.region, self.accepted = np.empty(self.n_words, np.uint64), np.empty(self.n_words, np.uint64)

    cdef inline const Test* test(self, Py_ssize_t number) noexcept:
        return <const Test*>&self.tests[number, 0]

    cdef inline bint is_passed(self, const Test* test) noexcept:
        """Whether every row of the region passes."""
        return is_subset(&self.region[test.start], &self.masks[test.mask], test.n_words)

    cdef inline bint is_failed(self, const Test* test) noexcept:
        """Whether every row of the region fails."""
        cdef Py_ssize_t w
        for w in range(test.n_words):
            if self.region[test.start + w] & self.masks[test.mask + w]:
                return False
        return True

    cdef inline void keep_passing(self, const Test* test) noexcept:
        cdef Py_ssize_t w
        for w in range(test.n_words):
            self.region[test.start + w] &= self.masks[test.mask + w]

    cdef inline void keep_failing(self, const Test* test) noexcept:
        cdef Py_ssize_t w
        for w in range(test.n_words):
            self.region[test.start + w] &= ~self.masks[test.mask + w]

    cdef Py_ssize_t count_open(self, Py_ssize_t rule) except -2:
        """The conditions of the rule that a row of the region can fail, or DISJOINT."""
        cdef Py_ssize_t t, n_open = 0
        for t in range(self.firsts[rule], self.firsts[rule + 1]):
            self.budget.left -= 1 + self.test(t).n_words // 16
            if self.is_failed(self.test(t)):
                return DISJOINT
            if not self.is_passed(self.test(t)):
                n_open += 1
        return n_open

    cdef const Test* first_open(self, Py_ssize_t rule) noexcept:
        cdef Py_ssize_t t = self.firsts[rule]
        while self.is_passed(self.test(t)):
            t += 1
        return self.test(t)

    cdef void enter(self, Py_ssize_t rule) noexcept:
        cdef Py_ssize_t t
        for t in range(self.firsts[rule], self.firsts[rule + 1]):
            self.keep_passing(self.test(t))

    cdef bytes save(self):
        self.budget.spend(4 + self.n_words // 16)
        return (<char*>&self.region[0])[:8 * self.n_words]

    cdef void load(self, bytes saved) noexcept:
        memcpy(&self.region[0], <char*>saved, 8 * self.n_words)

    cdef list propagate(self, list blockers):
        """Makes the forced choices. Returns the blockers left, the tightest first, or None if one cannot fail."""
        cdef list remaining
        cdef Py_ssize_t rule, n_open, fewest
        cdef bint has_changed = True
        while has_changed:
            self.budget.spend(1)
            has_changed, remaining, fewest = False, [], 0
            for rule in blockers:
                n_open = self.count_open(rule)
                if n_open == 0:
                    return None
                if n_open == 1:
                    self.keep_failing(self.first_open(rule))
                    has_changed = True
                elif n_open != DISJOINT:
                    remaining.append(rule)
                    if not fewest or n_open < fewest:
                        fewest, remaining[0], remaining[len(remaining) - 1] = n_open, rule, remaining[0]
            blockers = remaining
        return blockers

    cdef bint take_harmless_values(self, list blockers) except -1:
        """On each feature that has values which fail all the blockers' open conditions, keeps only those."""
        cdef Py_ssize_t rule, t, w
        cdef const Test* test
        cdef bint has_changed = False
        self.budget.spend(2 * len(blockers) + self.n_words // 16)
        memset(&self.accepted[0], 0, 8 * self.n_words)
        for rule in blockers:
            for t in range(self.firsts[rule], self.firsts[rule + 1]):
                test = self.test(t)
                if not self.is_passed(test):
                    for w in range(test.n_words):
                        self.accepted[test.start + w] |= self.masks[test.mask + w]
        for rule in blockers:
            for t in range(self.firsts[rule], self.firsts[rule + 1]):
                test = self.test(t)
                if self.is_passed(test) or self.is_failed(test):
                    continue
                if not is_subset(&self.region[test.start], &self.accepted[test.start], test.n_words):
                    has_changed = True
                    for w in range(test.start, test.start + test.n_words):
                        self.region[w] &= ~self.accepted[w]
        return has_changed

    cdef bint escape(self, list blockers) except -1:
        """Narrows the region until no blocker matches any row of it. False if that cannot be done."""
        cdef list pending = []
        cdef const Test* test
        while True:
            blockers = self.propagate(blockers)
            if blockers is None:
                if not pending:
                    return False
                saved, blockers = pending.pop()
                self.load(saved)
            elif not blockers:
                return True
            elif not self.take_harmless_values(blockers):
                if 8 * len(pending) * (self.n_words + len(blockers)) > MOST_BYTES:
                    raise BudgetError("the rule sets are too large to compare")
                test, saved = self.first_open(blockers[0]), self.save()
                self.keep_passing(test)
                pending.append((self.save(), blockers))
                self.load(saved)
                self.keep_failing(test)

    def find(self, Py_ssize_t rule, list blockers not None, const int64_t[::1] rivals not None,
             const uint8_t[::1] agrees not None, Budget budget not None):
        """A region whose rows match `rule` and no blocker, and whose first match among the rivals does not agree.

        It is the bytes of its words, or None if there is no such row.
        """
        cdef Py_ssize_t i, n_open
        numbers = np.concatenate([[rule], blockers, rivals])
        if agrees.shape[0] != rivals.shape[0] or numbers.min() < 0 or numbers.max() >= self.n_rules:
            raise ValueError("there is no such rule")
        self.budget = budget
        memcpy(&self.region[0], &self.whole[0], 8 * self.n_words)
        if self.count_open(rule) == DISJOINT:
            return None
        self.enter(rule)
        blockers = self.propagate(blockers)
        if blockers is None:
            return None
        saved = self.save()
        for i in range(rivals.shape[0]):
            n_open = self.count_open(rivals[i])
            if n_open == DISJOINT:
                continue
            if agrees[i]:
                blockers.append(rivals[i])
            else:
                self.enter(rivals[i])
                if self.escape(blockers):
                    return self.save()
                self.load(saved)
            if n_open == 0:
                break
        return None
