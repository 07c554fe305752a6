"""Lazy lists of the hitting sets of a hypergraph (see hypergraph.pyx).

Item i belongs to the feature `owners[i]`, and a set may hold at most `caps[f]` items of feature f. Each list
yields ascending item numbers, and has a fresh budget for each set.
"""
from libc.stdint cimport int64_t, uint8_t, uint64_t

from gabil._native.data.bits cimport clear_bit, fill_bits, find_bit, has_bit, popcount, set_bit
from gabil._native.hitting_sets.budget cimport READS_A_STEP, Budget

import numpy as np


cdef class Walk:
    cdef const uint64_t[:, ::1] edges
    cdef const int64_t[::1] owners
    cdef int64_t[::1] room   # per feature, the items that the set may still take
    cdef int64_t[::1] chosen
    cdef Py_ssize_t n_items, n_words, depth
    cdef Budget budget
    cdef bint started

    def __init__(self, edges, owners, caps, int64_t steps):
        self.edges, self.owners, self.room = edges, np.array(owners, np.int64), np.array(caps, np.int64)
        self.n_items, self.n_words = len(owners), self.edges.shape[1]
        if not self.n_words or self.n_items > 64 * self.n_words or not all(0 <= f < len(caps) for f in owners):
            raise ValueError("the items do not fit the edges or the features")
        self.chosen, self.budget = np.zeros(self.n_items + 1, np.int64), Budget(steps, "finding the next member")

    def __iter__(self):
        return self


cdef class MinimalHittingSets(Walk):
    """MMCS (Murakami and Uno, 2014): branches on an unhit edge, while each item keeps an edge of its own."""

    cdef uint64_t[::1] candidates
    cdef uint64_t[:, ::1] branches  # per depth, the items still to try there
    cdef int64_t[::1] hits          # per edge, the chosen items in it
    cdef int64_t[::1] hitters       # per edge, their exclusive or: the item itself while there is one
    cdef int64_t[::1] n_critical    # per item, the edges that only it hits
    cdef Py_ssize_t n_redundant     # the chosen items without such an edge

    def __init__(self, edges, owners, caps, steps):
        Walk.__init__(self, edges, owners, caps, steps)
        self.candidates = np.zeros(self.n_words, np.uint64)
        fill_bits(&self.candidates[0], 0, self.n_items, True)
        self.branches = np.zeros((min(self.n_items, len(edges)) + 1, self.n_words), np.uint64)
        self.hits, self.hitters = np.zeros(len(edges), np.int64), np.zeros(len(edges), np.int64)
        self.n_critical = np.zeros(self.n_items, np.int64)

    cdef void push(self, Py_ssize_t item) noexcept:
        cdef Py_ssize_t e
        for e in range(self.edges.shape[0]):
            if has_bit(&self.edges[e, 0], item):
                if self.hits[e] == 0:
                    self.n_critical[item] += 1
                elif self.hits[e] == 1:
                    self.n_critical[self.hitters[e]] -= 1
                    if self.n_critical[self.hitters[e]] == 0:
                        self.n_redundant += 1
                self.hits[e] += 1
                self.hitters[e] ^= item
        self.room[self.owners[item]] -= 1
        self.chosen[self.depth] = item
        self.depth += 1

    cdef void pop(self) noexcept:
        self.depth -= 1
        cdef Py_ssize_t e, item = self.chosen[self.depth]
        for e in range(self.edges.shape[0]):
            if has_bit(&self.edges[e, 0], item):
                self.hits[e] -= 1
                self.hitters[e] ^= item
                if self.hits[e] == 1:
                    if self.n_critical[self.hitters[e]] == 0:
                        self.n_redundant -= 1
                    self.n_critical[self.hitters[e]] += 1
        self.n_critical[item] = 0
        self.room[self.owners[item]] += 1
        set_bit(&self.candidates[0], item)

    cdef bint branch(self) noexcept:
        """Takes this depth's items from the unhit edge with the fewest candidates; false if all are hit."""
        cdef Py_ssize_t e, w, n, best = -1, fewest = self.n_items + 1
        for e in range(self.edges.shape[0]):
            if not self.hits[e]:
                n = 0
                for w in range(self.n_words):
                    n += popcount(self.edges[e, w] & self.candidates[w])
                if n < fewest:
                    best, fewest = e, n
        if best < 0:
            return False
        for w in range(self.n_words):
            self.branches[self.depth, w] = self.edges[best, w] & self.candidates[w]
            self.candidates[w] &= ~self.edges[best, w]
        return True

    def __next__(self):
        cdef Py_ssize_t i, item
        self.budget.renew()
        if not self.started:
            self.started = True
            if not self.branch():
                return []
        while True:
            self.budget.spend(1 + self.edges.shape[0] * self.n_words // READS_A_STEP)
            item = find_bit(&self.branches[self.depth, 0], 0, self.n_items, True)
            if item == self.n_items:
                if not self.depth:
                    raise StopIteration
                self.pop()
                continue
            clear_bit(&self.branches[self.depth, 0], item)
            self.push(item)
            if self.n_redundant or self.room[self.owners[item]] < 0:
                self.pop()
            elif not self.branch():
                found = sorted([self.chosen[i] for i in range(self.depth)])
                self.pop()
                return found


cdef class AllHittingSets(Walk):
    """Takes or leaves each item in turn, and never leaves the last item of an edge."""

    cdef int64_t[::1] n_left  # per edge, its items that have not been left out
    cdef uint8_t[::1] taken
    cdef Py_ssize_t n_lost    # the edges with none

    def __init__(self, edges, owners, caps, steps):
        Walk.__init__(self, edges, owners, caps, steps)
        self.n_left, self.taken = np.zeros(len(edges), np.int64), np.zeros(self.n_items + 1, np.uint8)
        cdef Py_ssize_t e, w
        for e in range(self.edges.shape[0]):
            for w in range(self.n_words):
                self.n_left[e] += popcount(self.edges[e, w])
            if self.n_left[e] == 0:
                self.n_lost += 1

    cdef int leave(self, Py_ssize_t item, int change) except -1:
        """Leaves the item out (1) or undoes that (-1)."""
        cdef Py_ssize_t e
        for e in range(self.edges.shape[0]):
            if has_bit(&self.edges[e, 0], item):
                if self.n_left[e] == 0:
                    self.n_lost -= 1
                self.n_left[e] -= change
                if self.n_left[e] == 0:
                    self.n_lost += 1
        self.budget.left -= 1 + self.edges.shape[0] // READS_A_STEP
        return 0

    cdef bint back_up(self) except -1:
        """Leaves out the last item that was taken; false if there is none."""
        while self.depth:
            if self.taken[self.depth - 1]:
                self.taken[self.depth - 1] = False
                self.room[self.owners[self.depth - 1]] += 1
                self.leave(self.depth - 1, 1)
                return True
            self.depth -= 1
            self.leave(self.depth, -1)
        return False

    def __next__(self):
        cdef Py_ssize_t i
        self.budget.renew()
        while True:
            self.budget.spend(0)
            # Go back if the set at this depth has been yielded already, or can no longer hit every edge.
            if self.started or self.n_lost:
                if not self.back_up():
                    raise StopIteration
                self.started = False
            elif self.depth == self.n_items:
                self.started = True
                return [i for i in range(self.n_items) if self.taken[i]]
            else:
                self.taken[self.depth] = self.room[self.owners[self.depth]] > 0
                if self.taken[self.depth]:
                    self.room[self.owners[self.depth]] -= 1
                else:
                    self.leave(self.depth, 1)
                self.depth += 1
