cdef struct Buffer:
    # Growable and aligned to 64 bytes. All zeros is an empty buffer.
    void* allocation
    void* data
    size_t size


cdef int grow(Buffer* buffer, size_t size) except -1 nogil
cdef void release(Buffer* buffer) noexcept nogil


cdef inline int reserve(Buffer* buffer, size_t size) except -1 nogil:
    """Makes room for `size` bytes. Keeps the contents, zeroes new bytes, and may move `data`."""
    if size > buffer.size:
        grow(buffer, size)
    return 0


cdef class Arena:
    cdef Buffer buffers
    cdef Py_ssize_t n_buffers

    cdef void* take(self, size_t size) except NULL nogil
