"""Hypotheses held natively, with no Python object for any of them."""
cimport cython
from libc.stdint cimport uint8_t

from gabil._native.data.bits cimport clear_bit, count_bits, has_bit
from gabil._native.data.layout cimport Feature, bin_range, next_condition, open_rule
from gabil._native.data.memory cimport release

import numpy as np


@cython.final
cdef class Population:
    def __cinit__(self, Layout layout not None, Py_ssize_t n_classes, Py_ssize_t size):
        """`size` hypotheses without rules, which predict class 0."""
        if not 0 <= size <= 1 << 24 or n_classes < 1:
            raise ValueError(f"a population holds 0 to {1 << 24:,} hypotheses over at least one class")
        self.layout, self.n_classes = layout, n_classes
        reserve(&self.buffer, size * sizeof(Hypothesis))
        self.members, self.size = <Hypothesis*>self.buffer.data, size
        cdef Py_ssize_t i
        for i in range(size):
            self.members[i].stride, self.members[i].correct = layout.stride, -1

    def __dealloc__(self):
        cdef Py_ssize_t i
        for i in range(self.size):
            release(&self.members[i].buffer)
        release(&self.buffer)

    def __len__(self):
        return self.size

    cdef Hypothesis* member(self, Py_ssize_t index) except NULL:
        if not 0 <= index < self.size:
            raise IndexError(f"index {index} is outside a population of {self.size}")
        return self.members + index

    def take(self, indices):
        """A new population of copies of the given members."""
        cdef Population taken = Population(self.layout, self.n_classes, len(indices))
        for i, index in enumerate(indices):
            assign(taken.member(i), self.member(index))
        return taken

    def copy(self):
        cdef Population twin = Population(self.layout, self.n_classes, self.size)
        cdef Py_ssize_t i
        for i in range(self.size):
            assign(twin.members + i, self.members + i)
        return twin

    def put(self, Py_ssize_t start, Population other not None):
        """Copies all of `other` over the members from `start` on."""
        if other.layout != self.layout or other.n_classes != self.n_classes:
            raise ValueError("the populations were made for different tables")
        cdef Py_ssize_t i
        for i in range(other.size):
            assign(self.member(start + i), other.members + i)

    def sizes(self):
        """(rules, conditions) of each member."""
        return [
            (self.members[i].n_rules, total_conditions(self.layout, self.members + i))
            for i in range(self.size)
        ]

    def get(self, Py_ssize_t index):
        """One member as (allowed[rule, gene], the rules' labels, the default label)."""
        cdef Hypothesis* h = self.member(index)
        cdef Py_ssize_t i, gene
        cdef uint8_t[:, ::1] allowed = np.empty((h.n_rules, self.layout.n_genes), np.uint8)
        for i in range(h.n_rules):
            for gene in range(self.layout.n_genes):
                allowed[i, gene] = has_bit(rule_at(h, i), gene)
        return np.asarray(allowed).view(bool), [label_at(h, i) for i in range(h.n_rules)], h.default_label

    def set(self, Py_ssize_t index, allowed, labels, Py_ssize_t default_label):
        """The inverse of `get`."""
        cdef Hypothesis* h = self.member(index)
        cdef const uint8_t[:, ::1] genes = np.ascontiguousarray(allowed, bool).view(np.uint8)
        cdef Py_ssize_t i, f, gene, low, high
        cdef const Feature* feature
        if genes.shape[0] != len(labels) or genes.shape[1] != self.layout.n_genes:
            raise ValueError(f"expected one label and {self.layout.n_genes} genes per rule")
        if not all(0 <= label < self.n_classes for label in (*labels, default_label)):
            raise ValueError("a label is outside the classes")
        resize(h, genes.shape[0])
        h.default_label = default_label
        for i in range(h.n_rules):
            open_rule(self.layout, rule_at(h, i), labels[i])
            for gene in range(self.layout.n_genes):
                if not genes[i, gene]:
                    clear_bit(rule_at(h, i), gene)
            for f in range(self.layout.n_features):
                feature = self.layout.features + f
                low, high = bin_range(feature, rule_at(h, i))
                if count_bits(rule_at(h, i), feature.first, feature.first + feature.n_bins) != high - low:
                    h.n_rules = 0
                    raise ValueError("the allowed bins of an ordered feature must be contiguous")

    def describe(self, Py_ssize_t index):
        """One member as ([(conditions, label)], default label).

        `conditions` is a tuple of (feature, bytes with a 1 for each allowed value).
        """
        cdef Hypothesis* h = self.member(index)
        cdef Py_ssize_t i, gene
        cdef const Feature* feature
        cdef char[65536] allowed
        rules = []
        for i in range(h.n_rules):
            conditions = []
            feature = next_condition(self.layout, rule_at(h, i), NULL)
            while feature != NULL:
                for gene in range(feature.first, feature.stop):
                    allowed[gene - feature.first] = has_bit(rule_at(h, i), gene)
                conditions.append((feature - self.layout.features, allowed[:feature.stop - feature.first]))
                feature = next_condition(self.layout, rule_at(h, i), feature)
            rules.append((tuple(conditions), label_at(h, i)))
        return rules, h.default_label

    def __reduce__(self):
        return Population, (self.layout, self.n_classes, self.size), [self.get(i) for i in range(self.size)]

    def __setstate__(self, members):
        for index, member in enumerate(members):
            self.set(index, *member)
