cimport cython
from libc.stdint cimport int64_t, uint64_t

from gabil._native.data.memory cimport Arena, Buffer
from gabil._native.data.population cimport Hypothesis
from gabil._native.data.table cimport Table
from gabil._native.guided.description_length cimport DescriptionLength
from gabil._native.guided.objective cimport Prices
from gabil._native.guided.rule_optimiser cimport RuleOptimiser, Stakes
from gabil._native.loop.language cimport Language


@cython.final
cdef class ListEditor:
    cdef Table table
    cdef DescriptionLength code
    cdef RuleOptimiser optimiser
    cdef Arena arena
    cdef Language language
    cdef Hypothesis* h
    cdef int64_t errors
    cdef Buffer covers            # per rule, the rows that it matches
    cdef Buffer reaches           # per rule, the rows that no earlier rule matches; valid inside `prune`
    cdef uint64_t* right          # the rows that the list predicts rightly
    cdef uint64_t* reach          # the rows that come to the place in focus
    cdef uint64_t* after          # the rows that the rules after that place predict rightly
    cdef uint64_t* gains
    cdef uint64_t* losses
    cdef uint64_t* once_right     # `right` as it was when the list was loaded
    cdef uint64_t* rows

    cdef uint64_t* cover(self, Py_ssize_t index) noexcept nogil
    cdef int load(self, Hypothesis* h, uint64_t seed) except -1 nogil
    cdef void predict_from(self, Py_ssize_t index, uint64_t* right) noexcept nogil
    cdef void recount(self) noexcept nogil
    cdef Stakes stakes_among(self, const uint64_t* reach, Py_ssize_t label, Prices prices) noexcept nogil
    cdef Stakes stakes_at(self, Py_ssize_t index, Py_ssize_t label, Prices prices) noexcept nogil
    cdef int insert(self, Py_ssize_t index, const uint64_t* rule) except -1 nogil
    cdef void delete(self, Py_ssize_t index) noexcept nogil
    cdef int take_out(self, Py_ssize_t index) except -1 nogil
    cdef int offer(self, Py_ssize_t index, const Stakes* stakes, double merit) except -1 nogil
    cdef int polish(self, Py_ssize_t index, Prices prices) except -1 nogil
    cdef Py_ssize_t pick(self, const uint64_t* rows) noexcept nogil
    cdef Py_ssize_t decider(self, Py_ssize_t row) noexcept nogil
    cdef int add_rule(self, Prices prices, bint nearby) except -1 nogil
    cdef int adopt_default(self) except -1 nogil
    cdef int prune(self, Prices prices, bint conditions) except -1 nogil
