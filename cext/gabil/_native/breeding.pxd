from gabil._native.editing cimport Editor
from gabil._native.population cimport Hypothesis


cdef int vary(Editor editor, const Hypothesis* mate, double parsimony) except -1 nogil
cdef int graft(Hypothesis* child, const Hypothesis* base, const Hypothesis* changed,
               Py_ssize_t max_rules) except -1 nogil
