cimport cython
from libc.stdint cimport int64_t, uint64_t

from gabil._native.data.memory cimport Buffer
from gabil._native.guided.list_editor cimport ListEditor
from gabil._native.guided.rule_optimiser cimport Prices, Stakes


@cython.final
cdef class ErrorEditor(ListEditor):
    cdef uint64_t* right       # the rows that the list predicts rightly
    cdef uint64_t* once_right  # `right` as it was when the list was loaded
    cdef uint64_t* gains
    cdef uint64_t* losses
    cdef Buffer reaches        # per rule, the rows that no earlier rule matches; valid inside `prune`

    cdef Stakes stakes_among(self, const uint64_t* reach, Py_ssize_t label, Prices prices) noexcept nogil
    cdef void note_errors(self, int64_t errors) noexcept nogil
    cdef bint adopt_default(self) noexcept nogil
    cdef bint choose_default(self, const uint64_t* undecided) noexcept nogil
    cdef int shorten(self, Py_ssize_t index, const uint64_t* reach, Prices prices) except -1 nogil
    cdef (int64_t, int64_t) weigh_decided(self, const uint64_t* reach, Py_ssize_t index) noexcept nogil
