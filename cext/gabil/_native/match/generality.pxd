from gabil._native.data.population cimport Population


cdef int compare_generality(Population a, Population b, unsigned char* out) except -1 nogil
