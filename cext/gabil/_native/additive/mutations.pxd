from gabil._native.additive.card_editor cimport CardEditor
from gabil._native.additive.newton cimport PointFitter


cdef int fill(CardEditor editor, PointFitter parent, Py_ssize_t longest, Py_ssize_t n_rules) except -1 nogil
cdef int mutate(CardEditor editor, PointFitter parent, double to_beat) except -1 nogil
