from gabil._native.guided.list_editor cimport ListEditor


cdef int put_largest_first(ListEditor editor) except -1 nogil
