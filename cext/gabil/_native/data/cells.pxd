# Reads a NumPy column of any integer or float type, a block at a time, so that nobody has to convert all of it.
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t


cdef enum:
    BLOCK_CELLS = 512


cdef struct Cells:
    const char* data
    Py_ssize_t n, step  # the step is in bytes
    char kind           # "i", "u" or "f", as NumPy has it
    int size


ctypedef fused stored:
    int8_t
    int16_t
    int32_t
    int64_t
    uint8_t
    uint16_t
    uint32_t
    uint64_t
    float
    double


cdef inline Cells cells_of(object array) except *:
    """The cells are valid for as long as the caller keeps the array. It costs a fifth of a typed memoryview."""
    cdef Py_buffer view
    cdef Cells cells = Cells(NULL, 0, 0, 0, 0)
    cdef uint16_t order_marks = c"<" | c">" << 8  # the first in memory is the machine's own
    PyObject_GetBuffer(array, &view, PyBUF_RECORDS_RO)
    cdef const char* code = view.format + (view.format[0] == c"=" or view.format[0] == (<char*>&order_marks)[0])
    if view.ndim == 1 and code[0] and not code[1]:
        cells = Cells(<const char*>view.buf, view.shape[0], view.strides[0], 0, view.itemsize)
        cells.kind = c"i" if code[0] in b"bhilq" else c"u" if code[0] in b"BHILQ" else c"f" if code[0] in b"fd" else 0
        if cells.n and (<size_t>cells.data | (cells.step if cells.n > 1 else 0)) & (cells.size - 1):
            cells.kind = 0
    PyBuffer_Release(&view)
    if not cells.kind:
        raise ValueError("expected one dimension of aligned integers or floats in the machine's byte order")
    return cells


cdef inline void convert(const stored* first, Py_ssize_t step, Py_ssize_t n, double* out) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        out[i] = <double>(<const stored*>(<const char*>first + i * step))[0]


cdef inline const double* read_block(const Cells* cells, Py_ssize_t start, Py_ssize_t n,
                                     double* scratch) noexcept nogil:
    """The n cells from `start` on as doubles: in place if they are stored so, and otherwise in `scratch`."""
    cdef const char* first = cells.data + start * cells.step
    if cells.kind == c"f":
        if cells.size == 4:
            convert(<const float*>first, cells.step, n, scratch)
        elif cells.step == 8:
            return <const double*>first
        else:
            convert(<const double*>first, cells.step, n, scratch)
    elif cells.kind == c"i":
        if cells.size == 8:
            convert(<const int64_t*>first, cells.step, n, scratch)
        elif cells.size == 4:
            convert(<const int32_t*>first, cells.step, n, scratch)
        elif cells.size == 2:
            convert(<const int16_t*>first, cells.step, n, scratch)
        else:
            convert(<const int8_t*>first, cells.step, n, scratch)
    elif cells.size == 8:
        convert(<const uint64_t*>first, cells.step, n, scratch)
    elif cells.size == 4:
        convert(<const uint32_t*>first, cells.step, n, scratch)
    elif cells.size == 2:
        convert(<const uint16_t*>first, cells.step, n, scratch)
    else:
        convert(<const uint8_t*>first, cells.step, n, scratch)
    return scratch
