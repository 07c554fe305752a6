from libc.stdint cimport int64_t, uint64_t

from gabil._native.crew cimport Crew
from gabil._native.groups cimport Groups
from gabil._native.memory cimport Arena, Buffer
from gabil._native.population cimport Hypothesis, Population
from gabil._native.table cimport Table
from gabil._native.variation cimport Language
from gabil._native.watch cimport Reason, Watch


cdef class Evolution(Crew):
    cdef Table table
    cdef readonly Population population  # member 0 is the best hypothesis seen
    cdef readonly Py_ssize_t generation
    cdef Population offspring
    cdef Language language
    cdef Watch watch
    cdef Groups groups
    cdef Arena arena
    cdef uint64_t stream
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
    cdef int64_t ceiling(self) except -1 nogil
    cdef int mend(self, int64_t least, int64_t most) except -1 nogil
