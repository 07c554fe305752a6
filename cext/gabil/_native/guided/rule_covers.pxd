cimport cython
from libc.stdint cimport uint64_t

from gabil._native.data.kernels cimport op_t
from gabil._native.data.memory cimport Arena, Buffer
from gabil._native.data.population cimport Hypothesis
from gabil._native.data.table cimport Table
from gabil._native.guided.description_length cimport DescriptionLength


@cython.final
cdef class RuleCovers:
    cdef Table table
    cdef DescriptionLength code
    cdef Arena arena
    cdef Buffer addresses, program
    cdef op_t* slots  # the address of each slot: first those of the list in its order, and then the spare ones
    cdef Py_ssize_t n_slots

    cdef int load(self, const Hypothesis* h) except -1 nogil
    cdef int insert(self, Py_ssize_t index, const uint64_t* rule, Py_ssize_t n_kept) except -1 nogil
    cdef void delete(self, Py_ssize_t index) noexcept nogil
    cdef int fill(self, Py_ssize_t index, const uint64_t* rule) except -1 nogil
    cdef bint holds(self, Py_ssize_t index, const uint64_t* rule) noexcept nogil
    cdef void find_reach(self, Py_ssize_t index, uint64_t* out) noexcept nogil
    cdef int find_right(self, const Hypothesis* h, uint64_t* out) except -1 nogil


cdef inline double* bits_in(RuleCovers covers, Py_ssize_t index) noexcept nogil:
    return <double*>covers.slots[index] + covers.table.n_words
