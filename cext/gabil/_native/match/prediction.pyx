"""Finds the first rule that matches each row, from the rules that each feature's value satisfies."""
from libc.stdint cimport int32_t, uint16_t, uint64_t

from gabil._native.data.bits cimport lowest_bit
from gabil._native.data.memory cimport Arena

import numpy as np

ctypedef fused code:
    uint16_t
    int32_t


cdef class Sieve:
    """Per row, a bit for each rule that the features seen so far leave standing."""
    cdef Arena arena
    cdef uint64_t* standing
    cdef Py_ssize_t n_rows, n_rules, n_words

    def __cinit__(self, Py_ssize_t n_rows, Py_ssize_t n_rules):
        if not 0 <= n_rows <= 1 << 24 or not 0 <= n_rules <= 1 << 24:
            raise ValueError("too many rows or rules for one sieve")
        self.arena, self.n_rows, self.n_rules, self.n_words = Arena(), n_rows, n_rules, n_rules // 64 + 1
        self.standing = <uint64_t*>self.arena.take(n_rows * self.n_words * 8)
        cdef Py_ssize_t i
        for i in range(n_rows * self.n_words):
            self.standing[i] = ~0ULL

    def apply(self, const code[::1] codes not None, const uint64_t[:, ::1] satisfied not None):
        """`satisfied[code]` has a bit for each rule that the value satisfies, and one for the default."""
        cdef Py_ssize_t i, w, n_words = self.n_words
        cdef uint64_t* standing = self.standing
        cdef code lowest = 0, highest = 0
        if codes.shape[0] != self.n_rows or satisfied.shape[1] != n_words:
            raise ValueError("the codes or the masks do not fit the sieve")
        for i in range(codes.shape[0]):
            lowest, highest = min(lowest, codes[i]), max(highest, codes[i])
        if lowest < 0 or highest >= satisfied.shape[0]:
            raise ValueError("a code has no mask")
        cdef const uint64_t* masks = &satisfied[0, 0]
        with nogil:
            if n_words == 1:
                for i in range(codes.shape[0]):
                    standing[i] &= masks[codes[i]]
            else:
                for i in range(codes.shape[0]):
                    for w in range(n_words):
                        standing[i * n_words + w] &= masks[codes[i] * n_words + w]

    def first(self):
        """Per row, the first rule left standing, or the number of rules."""
        deciding = np.empty(self.n_rows, np.intp)
        cdef Py_ssize_t[::1] out = deciding
        cdef Py_ssize_t i, w
        cdef const uint64_t* standing
        with nogil:
            for i in range(self.n_rows):
                standing, w = self.standing + i * self.n_words, 0
                while w < self.n_words - 1 and not standing[w]:
                    w += 1
                out[i] = min(w * 64 + lowest_bit(standing[w] | 1ULL << 63), self.n_rules)
        return deciding
