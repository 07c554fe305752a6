# Bit strings in 64-bit words. Ranges are [start, stop).
from libc.stdint cimport uint64_t


cdef extern from "platform.h" nogil:
    int lowest_bit(uint64_t)
    int leading_zeros(uint64_t)


cdef inline int popcount(uint64_t v) noexcept nogil:
    # The builtin is a library call where the target has no such instruction.
    v -= v >> 1 & 0x5555555555555555ULL
    v = (v & 0x3333333333333333ULL) + (v >> 2 & 0x3333333333333333ULL)
    return ((v + (v >> 4)) & 0x0f0f0f0f0f0f0f0fULL) * 0x0101010101010101ULL >> 56


cdef inline bint has_bit(const uint64_t* words, Py_ssize_t i) noexcept nogil:
    return words[i >> 6] >> (i & 63) & 1


cdef inline void set_bit(uint64_t* words, Py_ssize_t i) noexcept nogil:
    words[i >> 6] |= 1ULL << (i & 63)


cdef inline void clear_bit(uint64_t* words, Py_ssize_t i) noexcept nogil:
    words[i >> 6] &= ~(1ULL << (i & 63))


cdef inline uint64_t range_mask(Py_ssize_t word, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """The part of a non-empty range that lies in `word`, which it must touch."""
    cdef uint64_t mask = ~0ULL
    if word == start >> 6:
        mask <<= start & 63
    if word == (stop - 1) >> 6:
        mask &= ~0ULL >> (63 - ((stop - 1) & 63))
    return mask


cdef inline void fill_bits(uint64_t* words, Py_ssize_t start, Py_ssize_t stop, bint value) noexcept nogil:
    cdef Py_ssize_t w
    if start < stop:
        for w in range(start >> 6, (stop + 63) >> 6):
            if value:
                words[w] |= range_mask(w, start, stop)
            else:
                words[w] &= ~range_mask(w, start, stop)


cdef inline void copy_bits(uint64_t* words, const uint64_t* source, Py_ssize_t start,
                           Py_ssize_t stop) noexcept nogil:
    cdef Py_ssize_t w
    if start < stop:
        for w in range(start >> 6, (stop + 63) >> 6):
            words[w] ^= (words[w] ^ source[w]) & range_mask(w, start, stop)


cdef inline Py_ssize_t count_bits(const uint64_t* words, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef Py_ssize_t w, n = 0
    if start < stop:
        for w in range(start >> 6, (stop + 63) >> 6):
            n += popcount(words[w] & range_mask(w, start, stop))
    return n


cdef inline Py_ssize_t find_bit(const uint64_t* words, Py_ssize_t start, Py_ssize_t stop,
                                bint value) noexcept nogil:
    """The first bit of the range that equals `value`, or `stop`."""
    cdef uint64_t found
    while start < stop:
        found = (words[start >> 6] if value else ~words[start >> 6]) >> (start & 63)
        if found:
            return min(start + lowest_bit(found), stop)
        start = (start | 63) + 1
    return stop


cdef inline bint is_subset(const uint64_t* a, const uint64_t* b, Py_ssize_t n_words) noexcept nogil:
    cdef Py_ssize_t w
    for w in range(n_words):
        if a[w] & ~b[w]:
            return False
    return True
