from libc.stdint cimport uint64_t

from gabil._native.data.memory cimport Arena, Buffer
from gabil._native.data.population cimport Population
from gabil._native.data.table cimport Table
from gabil._native.loop.deadline cimport Deadline, Reason
from gabil._native.loop.language cimport Language
from gabil._native.loop.thread_pool cimport ThreadPool


cdef class Evolution(ThreadPool):
    cdef Table table
    cdef Py_ssize_t n_rows
    cdef readonly Population population  # member 0 is the best hypothesis seen
    cdef readonly Py_ssize_t generation
    cdef Py_ssize_t n_seeded             # the members from here on are for the search to make up
    cdef Population offspring
    cdef Language language
    cdef Deadline deadline
    cdef Arena arena
    cdef uint64_t rng
    cdef Py_ssize_t max_generations
    cdef Reason reason
    cdef object fitness, callback
    cdef Buffer records
    cdef Buffer* programs                # one per thread

    cdef int start(self) except -1 nogil
    cdef int breed(self) except -1 nogil
    cdef Reason verdict(self) noexcept nogil
    cdef int finish(self) except -1 nogil
    cdef int evolve(self) except -1 nogil
    cdef int record(self) except -1 nogil
    cdef int report(self) except -1 nogil
    cdef int judge(self, Population population) except -1 nogil
