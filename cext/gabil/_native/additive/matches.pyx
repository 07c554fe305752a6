"""The rows of a packed table that each rule matches, whatever the other rules do."""
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from gabil._native.data.memory cimport Arena, Buffer, release
from gabil._native.data.population cimport Hypothesis, Population, rule_at
from gabil._native.data.table cimport Table, new_bitmap
from gabil._native.match.scoring cimport check_match, cover_rule

import numpy as np


def packed_matches(Table table not None, Population population not None):
    """[rule, byte] for member 0. A byte holds eight rows, the first in its lowest bit."""
    check_match(table, population)
    cdef const Hypothesis* member = population.member(0)
    cdef uint8_t[:, ::1] packed = np.empty((member.n_rules, table.n_words * 8), np.uint8)
    cdef Arena arena = Arena()
    cdef uint64_t* rows = new_bitmap(table, arena)
    cdef Buffer program = Buffer(NULL, NULL, 0)
    cdef Py_ssize_t i
    try:
        for i in range(member.n_rules):
            cover_rule(table, &program, rule_at(member, i), table.everything, rows)
            memcpy(&packed[i, 0], rows, table.n_words * 8)
    finally:
        release(&program)
    return np.asarray(packed)
