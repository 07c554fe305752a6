from libc.stdint cimport uint64_t

from gabil._native.data.population cimport Population


cdef int cross_pairs(Population population, double rate, Py_ssize_t max_rules, uint64_t seed) except -1 nogil
cdef int mutate_all(Population population, double rate, uint64_t seed) except -1 nogil
