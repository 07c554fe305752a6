"""Native memory whose exhaustion is a MemoryError, with or without the GIL."""
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy


cdef int grow(Buffer* buffer, size_t size) except -1 nogil:
    size = max(size, 2 * buffer.size)
    cdef void* allocation = calloc(size + 63, 1)
    if allocation == NULL:
        with gil:
            raise MemoryError(f"could not allocate {size:,} bytes")
    cdef void* data = <void*>((<size_t>allocation + 63) & ~<size_t>63)
    if buffer.size:
        memcpy(data, buffer.data, buffer.size)
    free(buffer.allocation)
    buffer[0] = Buffer(allocation, data, size)
    return 0


cdef void release(Buffer* buffer) noexcept nogil:
    free(buffer.allocation)
    buffer[0] = Buffer(NULL, NULL, 0)


cdef class Arena:
    """Owns zeroed, aligned blocks of fixed size until it is collected."""

    cdef void* take(self, size_t size) except NULL nogil:
        reserve(&self.buffers, (self.n_buffers + 1) * sizeof(Buffer))
        cdef Buffer* buffer = <Buffer*>self.buffers.data + self.n_buffers
        grow(buffer, max(size, <size_t>1))
        self.n_buffers += 1
        return buffer.data

    def __dealloc__(self):
        cdef Py_ssize_t i
        for i in range(self.n_buffers):
            release(<Buffer*>self.buffers.data + i)
        release(&self.buffers)
