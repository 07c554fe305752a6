# What differs between compilers and systems. Its functions on bits are declared in bits.pxd.
from libc.stdint cimport int64_t


cdef extern from "platform.h" nogil:
    void prefetch(const void*)

    int64_t load_acquire(const int64_t*)
    void store_release(int64_t*, int64_t)
    int64_t fetch_add(int64_t*, int64_t)
    bint compare_and_swap(int64_t*, int64_t expected, int64_t value)

    void spin_hint()
    void yield_thread()
    void sleep_microseconds(int)
