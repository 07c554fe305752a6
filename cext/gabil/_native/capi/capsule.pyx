"""The C table of gabil.h. A handle is the address of the native object."""
from cpython.pycapsule cimport PyCapsule_New
from cpython.ref cimport PyObject
from libc.stdint cimport int64_t, uint8_t, uint64_t

from gabil._native.capi.operators cimport cross_pairs, mutate_all
from gabil._native.data.memory cimport Buffer, release
from gabil._native.data.population cimport Population
from gabil._native.data.table cimport Table
from gabil._native.match.generality cimport compare_generality
from gabil._native.match.scoring cimport count_confusion, mark_covered
from gabil.capi cimport (
    GABIL_API_VERSION, GABIL_BAD_ARGUMENT, GABIL_CAPSULE, GABIL_MISMATCH, GABIL_NO_MEMORY, GABIL_OK, gabil_api,
    gabil_bitgen, gabil_population, gabil_table,
)

from gabil._limits import MAX_RULES


cdef extern from *:
    """
    /* The start of NumPy's bitgen_t, which is part of its stable interface. */
    typedef struct { void *state; uint64_t (*next_uint64)(void *); } bit_generator;
    static uint64_t draw_seed(void *random) {
        bit_generator *generator = random;
        return generator->next_uint64(generator->state);
    }
    """
    uint64_t draw_seed(void*) nogil


cdef void* native_of(PyObject* wrapper, type kind) except NULL:
    native = None if wrapper == NULL else getattr(<object>wrapper, "_native", None)
    if type(native) is not kind:
        raise TypeError(f"expected a gabil.core.{kind.__name__}")
    return <void*>native


cdef const gabil_table* table_handle(PyObject* table) except NULL:
    return <const gabil_table*>native_of(table, Table)


cdef gabil_population* population_handle(PyObject* population) except NULL:
    return <gabil_population*>native_of(population, Population)


cdef size_t n_rows(const gabil_table* table) noexcept nogil:
    return 0 if table == NULL else (<Table><void*>table).n_rows


cdef size_t n_classes(const gabil_table* table) noexcept nogil:
    return 0 if table == NULL else (<Table><void*>table).n_classes


cdef size_t n_hypotheses(const gabil_population* population) noexcept nogil:
    return 0 if population == NULL else (<Population><void*>population).size


cdef int check(const gabil_table* table, const gabil_population* population, const void* out, size_t size,
               size_t size_each) noexcept nogil:
    if table == NULL or population == NULL or out == NULL:
        return GABIL_BAD_ARGUMENT
    if (<Table><void*>table).layout is not (<Population><void*>population).layout:
        return GABIL_MISMATCH
    return GABIL_OK if size == size_each * n_hypotheses(population) else GABIL_BAD_ARGUMENT


# The inner functions fail only for want of memory. `noexcept` would print that and return 0, which is
# GABIL_OK, so each call returns from a `finally`, which discards the exception.
cdef int confusion(const gabil_table* table, const gabil_population* population, const uint8_t* mask,
                   size_t n_mask, int64_t* out, size_t size) noexcept nogil:
    cdef Buffer program = Buffer(NULL, NULL, 0)
    cdef int status = check(table, population, out, size, n_classes(table) * n_classes(table))
    if n_mask != (0 if mask == NULL else n_rows(table)) or <size_t>out % sizeof(int64_t):
        return GABIL_BAD_ARGUMENT
    if status != GABIL_OK:
        return status
    status = GABIL_NO_MEMORY
    try:
        status = count_confusion(<Table><void*>table, &program, (<Population><void*>population).members,
                                 n_hypotheses(population), mask, out)
    finally:
        release(&program)
        return status


cdef int covers(const gabil_table* table, const gabil_population* population, uint8_t* out,
                size_t size) noexcept nogil:
    cdef Buffer program = Buffer(NULL, NULL, 0)
    cdef int status = check(table, population, out, size, (n_rows(table) + 7) // 8)
    if status != GABIL_OK:
        return status
    status = GABIL_NO_MEMORY
    try:
        status = mark_covered(<Table><void*>table, &program, (<Population><void*>population).members,
                              n_hypotheses(population), out)
    finally:
        release(&program)
        return status


cdef int cross(gabil_population* population, double rate, size_t max_rules, gabil_bitgen* random) noexcept nogil:
    cdef int status = GABIL_NO_MEMORY
    if population == NULL or random == NULL or not 0 <= rate <= 1 or not 1 <= max_rules <= MOST_RULES:
        return GABIL_BAD_ARGUMENT
    try:
        status = cross_pairs(<Population><void*>population, rate, max_rules, draw_seed(random))
    finally:
        return status


cdef int mutate(gabil_population* population, double rate, gabil_bitgen* random) noexcept nogil:
    if population == NULL or random == NULL or not 0 <= rate <= 1:
        return GABIL_BAD_ARGUMENT
    return mutate_all(<Population><void*>population, rate, draw_seed(random))


cdef int generality(const gabil_population* a, const gabil_population* b, uint8_t* out,
                    size_t size) noexcept nogil:
    if a == NULL or b == NULL or out == NULL or size != n_hypotheses(a) * n_hypotheses(b):
        return GABIL_BAD_ARGUMENT
    if (<Population><void*>a).layout is not (<Population><void*>b).layout:
        return GABIL_MISMATCH
    return compare_generality(<Population><void*>a, <Population><void*>b, out)


cdef size_t MOST_RULES = MAX_RULES
cdef gabil_api api
api.version, api.table, api.population = GABIL_API_VERSION, table_handle, population_handle
api.n_rows, api.n_classes, api.n_hypotheses = n_rows, n_classes, n_hypotheses
api.confusion, api.covers, api.cross, api.mutate, api.generality = confusion, covers, cross, mutate, generality
C_API = PyCapsule_New(&api, GABIL_CAPSULE, NULL)
