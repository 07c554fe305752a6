"""The rows that each rule of a list matches, kept from one list to the next.

A slot holds a rule's cover, then its bits, and then its genes. The lists that an editor loads one after another
share nearly all their rules, so it matches only those that no slot holds.
"""
cimport cython
from libc.string cimport memmove

from gabil._native.data.memory cimport release, reserve
from gabil._native.data.population cimport copy_words, label_at, rule_at
from gabil._native.data.table cimport members
from gabil._native.match.scoring cimport cover_rule

# A rule is looked for in this many slots, so that loading an unrelated list takes no quadratic time.
cdef Py_ssize_t LOOKAHEAD = 24


cdef enum:
    HEADER = 2  # the ops before the addresses, with which they make a compiled rule (see kernels.h)


@cython.final
cdef class RuleCovers:
    def __cinit__(self, Table table not None, DescriptionLength code not None):
        self.table, self.code, self.arena = table, code, Arena()
        reserve(&self.addresses, HEADER * sizeof(op_t))
        self.slots = <op_t*>self.addresses.data + HEADER

    def __dealloc__(self):
        release(&self.addresses)
        release(&self.program)

    cdef int load(self, const Hypothesis* h) except -1 nogil:
        cdef Py_ssize_t i, j
        for i in range(h.n_rules):
            for j in range(i, min(i + LOOKAHEAD, self.n_slots)):
                if self.holds(j, rule_at(h, i)):
                    self.slots[i], self.slots[j] = self.slots[j], self.slots[i]
                    break
            else:
                self.insert(i, rule_at(h, i), h.n_rules + min(h.n_rules // 4, LOOKAHEAD))
        return 0

    cdef int insert(self, Py_ssize_t index, const uint64_t* rule, Py_ssize_t n_kept) except -1 nogil:
        """Puts the rule in the last slot, or in a new one if there are under `n_kept`, and moves that to `index`."""
        if self.n_slots < n_kept:
            reserve(&self.addresses, (HEADER + self.n_slots + 1) * sizeof(op_t))
            self.slots = <op_t*>self.addresses.data + HEADER
            self.slots[self.n_slots] = <op_t>self.arena.take((self.table.n_words + self.table.layout.stride) * 8)
            self.n_slots += 1
            self.fill(self.n_slots - 1, rule)
        elif not self.holds(self.n_slots - 1, rule):
            self.fill(self.n_slots - 1, rule)
        cdef op_t slot = self.slots[self.n_slots - 1]
        memmove(self.slots + index + 1, self.slots + index, (self.n_slots - 1 - index) * sizeof(op_t))
        self.slots[index] = slot
        return 0

    cdef void delete(self, Py_ssize_t index) noexcept nogil:
        """The slot goes last, where `insert` finds it again if the rule comes back unchanged."""
        cdef op_t slot = self.slots[index]
        memmove(self.slots + index, self.slots + index + 1, (self.n_slots - 1 - index) * sizeof(op_t))
        self.slots[self.n_slots - 1] = slot

    cdef int fill(self, Py_ssize_t index, const uint64_t* rule) except -1 nogil:
        cdef uint64_t* slot = <uint64_t*>self.slots[index]
        cover_rule(self.table, &self.program, rule, self.table.everything, slot)
        bits_in(self, index)[0] = self.code.rule_bits(rule)
        copy_words(slot + self.table.n_words + 1, rule, self.table.layout.n_words)
        return 0

    cdef bint holds(self, Py_ssize_t index, const uint64_t* rule) noexcept nogil:
        cdef const uint64_t* genes = <uint64_t*>self.slots[index] + self.table.n_words + 1
        cdef uint64_t differences = 0
        cdef Py_ssize_t w
        for w in range(self.table.layout.n_words):
            differences |= genes[w] ^ rule[w]
        return not differences

    cdef void find_reach(self, Py_ssize_t index, uint64_t* out) noexcept nogil:
        """The rows that no rule before `index` matches: the cover of a compiled rule that rejects their covers."""
        cdef op_t* rule = self.slots - HEADER
        rule[1] = index
        self.table.kernel.cover(rule, self.table.everything, out, self.table.n_words)

    cdef int find_right(self, const Hypothesis* h, uint64_t* out) except -1 nogil:
        """The rows that the list predicts rightly."""
        cdef Py_ssize_t i
        reserve(&self.program, (h.n_rules + 1) * sizeof(op_t))
        cdef op_t* classes = <op_t*>self.program.data
        for i in range(h.n_rules):
            classes[i] = <op_t>members(self.table, label_at(h, i))
        classes[h.n_rules] = <op_t>members(self.table, h.default_label)
        self.table.kernel.decide(self.slots, classes, h.n_rules, out, self.table.n_words)
        return 0
