"""Counts the rows that each rule of a list decides, with no array as long as the table."""
from libc.stdint cimport uint64_t

from gabil._native.data.bits cimport lowest_bit
from gabil._native.data.memory cimport Arena, Buffer, release
from gabil._native.data.population cimport Hypothesis, Population, copy_words, rule_at
from gabil._native.data.table cimport Table, members, new_bitmap, subtract
from gabil._native.match.scoring cimport check_match, cover_rule

import numpy as np


cdef void count_classes(Table table, const uint64_t* rows, const double* weights, double* out) noexcept nogil:
    cdef Py_ssize_t w, row, label
    cdef uint64_t left
    if weights == NULL and table.n_classes <= 8:
        for label in range(table.n_classes):
            out[label] = table.kernel.count(rows, members(table, label), table.n_words)
        return
    for w in range(table.n_words):
        left = rows[w]
        while left:
            row = w * 64 + lowest_bit(left)
            out[table.labels[row]] += weights[row] if weights else 1
            left &= left - 1


def line_counts(Table table not None, Population population not None, Py_ssize_t index, const double[::1] weights):
    """[deciding rule or default, class] for one member: its rows, by these weights if they are not None."""
    check_match(table, population)
    cdef Hypothesis* h = population.member(index)
    cdef const double* row_weights = NULL
    if weights is not None:
        if weights.shape[0] != table.n_rows:
            raise ValueError(f"expected {table.n_rows} weights")
        row_weights = &weights[0]
    counts = np.zeros((h.n_rules + 1, table.n_classes))
    cdef double[:, ::1] out = counts
    cdef Arena arena = Arena()
    cdef Buffer program = Buffer(NULL, NULL, 0)
    cdef uint64_t* undecided
    cdef uint64_t* rows
    cdef Py_ssize_t r
    table.begin_reading()
    try:
        with nogil:
            undecided, rows = new_bitmap(table, arena), new_bitmap(table, arena)
            copy_words(undecided, table.everything, table.n_words)
            for r in range(h.n_rules):
                cover_rule(table, &program, rule_at(h, r), undecided, rows)
                subtract(table, undecided, undecided, rows)
                count_classes(table, rows, row_weights, &out[r, 0])
            count_classes(table, undecided, row_weights, &out[h.n_rules, 0])
    finally:
        table.end_reading()
        release(&program)
    return counts
