cimport cython
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memmove

from gabil._native.data.layout cimport Layout, count_conditions
from gabil._native.data.memory cimport Buffer, reserve


cdef struct Hypothesis:
    # An ordered list of rules and a default label. It owns `buffer`.
    Buffer buffer
    Py_ssize_t n_rules, stride, default_label
    int64_t correct  # the weight of the rows that it predicts rightly; -1 until scored
    double bits      # its description length, without the errors
    double measure   # what else its objective needs to know of how it fares on the table
    double cost      # what selection minimises: a whole number, unless the user supplies the fitness


@cython.final
cdef class Population:
    cdef readonly Layout layout
    cdef readonly Py_ssize_t n_classes
    cdef Py_ssize_t size
    cdef Hypothesis* members
    cdef Buffer buffer

    cdef Hypothesis* member(self, Py_ssize_t index) except NULL


cdef inline uint64_t* rule_at(const Hypothesis* h, Py_ssize_t index) noexcept nogil:
    return <uint64_t*>h.buffer.data + index * h.stride


cdef inline Py_ssize_t label_at(const Hypothesis* h, Py_ssize_t index) noexcept nogil:
    return rule_at(h, index)[h.stride - 1]


cdef inline void copy_words(uint64_t* out, const uint64_t* source, Py_ssize_t n) noexcept nogil:
    if n:
        memmove(out, source, n * 8)


cdef inline int resize(Hypothesis* h, Py_ssize_t n_rules) except -1 nogil:
    reserve(&h.buffer, max(n_rules, 1) * h.stride * 8)
    h.n_rules, h.correct = n_rules, -1
    return 0


cdef inline int assign(Hypothesis* h, const Hypothesis* source) except -1 nogil:
    if h != source:
        resize(h, source.n_rules)
        copy_words(rule_at(h, 0), rule_at(source, 0), source.n_rules * h.stride)
        h.default_label, h.correct = source.default_label, source.correct
        h.bits, h.measure, h.cost = source.bits, source.measure, source.cost
    return 0


cdef inline int insert_rule(Hypothesis* h, Py_ssize_t index, const uint64_t* rule) except -1 nogil:
    """`rule` must not lie in `h`, whose rules may move."""
    resize(h, h.n_rules + 1)
    copy_words(rule_at(h, index + 1), rule_at(h, index), (h.n_rules - 1 - index) * h.stride)
    copy_words(rule_at(h, index), rule, h.stride)
    return 0


cdef inline void delete_rule(Hypothesis* h, Py_ssize_t index) noexcept nogil:
    h.n_rules -= 1
    h.correct = -1
    copy_words(rule_at(h, index), rule_at(h, index + 1), (h.n_rules - index) * h.stride)


cdef inline Py_ssize_t total_conditions(Layout layout, const Hypothesis* h) noexcept nogil:
    cdef Py_ssize_t i, n = 0
    for i in range(h.n_rules):
        n += count_conditions(layout, rule_at(h, i))
    return n
