# The declarations of gabil.h, which documents them.
from cpython.ref cimport PyObject
from libc.stdint cimport int64_t, uint8_t, uint32_t


cdef extern from "gabil.h" nogil:
    const char* GABIL_CAPSULE
    enum:
        GABIL_API_VERSION
        GABIL_OK
        GABIL_BAD_ARGUMENT
        GABIL_MISMATCH
        GABIL_NO_MEMORY

    ctypedef struct gabil_table:
        pass
    ctypedef struct gabil_population:
        pass
    # Cast NumPy's `bitgen_t*` to a pointer to this.
    struct gabil_bitgen "bitgen":
        pass

    ctypedef struct gabil_api:
        uint32_t version
        const gabil_table* (*table)(PyObject*) except NULL
        gabil_population* (*population)(PyObject*) except NULL
        size_t (*n_rows)(const gabil_table*) noexcept nogil
        size_t (*n_classes)(const gabil_table*) noexcept nogil
        size_t (*n_hypotheses)(const gabil_population*) noexcept nogil
        int (*confusion)(const gabil_table*, const gabil_population*, const uint8_t*, size_t, int64_t*,
                         size_t) noexcept nogil
        int (*covers)(const gabil_table*, const gabil_population*, uint8_t*, size_t) noexcept nogil
        int (*cross)(gabil_population*, double, size_t, gabil_bitgen*) noexcept nogil
        int (*mutate)(gabil_population*, double, gabil_bitgen*) noexcept nogil
        int (*generality)(const gabil_population*, const gabil_population*, uint8_t*, size_t) noexcept nogil


cdef extern from "gabil.h":
    const gabil_api* gabil_import() except NULL
