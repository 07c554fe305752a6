"""From Cython: crosses and mutates a population in place without the GIL, and then examines it."""
from cpython.pycapsule cimport PyCapsule_GetPointer
from cpython.ref cimport PyObject
from libc.stdint cimport uint8_t

from gabil.capi cimport GABIL_OK, gabil_api, gabil_bitgen, gabil_import, gabil_population, gabil_table

import numpy as np

cdef const gabil_api* gabil = gabil_import()


cdef int check(int status) except -1 nogil:
    if status != GABIL_OK:
        raise ValueError(f"status {status}")
    return 0


def vary(population, bit_generator, int n_steps, double mutation_rate):
    cdef gabil_population* members = gabil.population(<PyObject*>population)
    cdef gabil_bitgen* random = <gabil_bitgen*>PyCapsule_GetPointer(bit_generator.capsule, "BitGenerator")
    with bit_generator.lock, nogil:
        for _ in range(n_steps):
            check(gabil.cross(members, 0.6, 16, random))
            check(gabil.mutate(members, mutation_rate, random))


def examine(table, population):
    """The cover bitmaps and the generality matrix."""
    cdef const gabil_table* rows = gabil.table(<PyObject*>table)
    cdef const gabil_population* members = gabil.population(<PyObject*>population)
    cdef size_t n = gabil.n_hypotheses(members), n_bytes = (gabil.n_rows(rows) + 7) // 8
    cdef uint8_t[:, ::1] covers = np.empty((n, n_bytes), np.uint8)
    cdef uint8_t[:, ::1] order = np.empty((n, n), np.uint8)
    with nogil:
        check(gabil.covers(rows, members, &covers[0, 0], n * n_bytes))
        check(gabil.generality(members, members, &order[0, 0], n * n))
    return np.asarray(covers), np.asarray(order).view(bool)
