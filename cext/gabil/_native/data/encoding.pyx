"""Turns columns into codes."""
from cpython.ref cimport PyObject
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t
from libc.string cimport memset

import numpy as np

ctypedef fused real:
    float
    double


def factorize_objects(column):
    """(codes, values in order of appearance) of an object array. Equal values share a code."""
    if column.dtype != object or column.ndim != 1:
        raise TypeError("expected a one-dimensional object array")
    cdef Py_ssize_t i, slot, n = len(column), step = column.strides[0]
    cdef const char* data = <const char*><size_t>column.__array_interface__["data"][0]
    codes = np.empty(n, np.int32)
    cdef int32_t[::1] out = codes
    # Tables repeat the same objects, and a look-up by address saves hashing them.
    cdef PyObject* cached[256]
    cdef int32_t cached_codes[256]
    cdef PyObject* item
    memset(cached, 0, sizeof(cached))
    cdef dict seen = {}
    for i in range(n):
        item = (<PyObject**>(data + i * step))[0]
        slot = <uint64_t><size_t>item * 0x9e3779b97f4a7c15ULL >> 56
        if cached[slot] != item:
            value = <object>item
            # Every NaN is unequal to every other, but all of them are missing.
            if isinstance(value, float) and value != value:
                value = None
            cached[slot], cached_codes[slot] = item, seen.setdefault(value, len(seen))
        out[i] = cached_codes[slot]
    return codes, list(seen)


def factorize_words(const int64_t[:] column not None):
    """(codes, the first row of each code) of 64-bit values, or None past 2,048 distinct ones."""
    cdef Py_ssize_t i, slot, n_values = 0
    codes, firsts = np.empty(column.shape[0], np.int32), np.empty(2049, np.int64)
    cdef int32_t[::1] out = codes
    cdef int64_t[::1] first = firsts
    cdef int64_t keys[4096]
    cdef int32_t slots[4096]
    memset(slots, 255, sizeof(slots))
    with nogil:
        for i in range(column.shape[0]):
            slot = (<uint64_t>column[i] ^ <uint64_t>column[i] >> 32) * 0x9e3779b97f4a7c15ULL >> 52
            while slots[slot] >= 0 and keys[slot] != column[i]:
                slot = (slot + 1) & 4095
            if slots[slot] < 0:
                slots[slot], keys[slot], first[n_values] = n_values, column[i], i
                n_values += 1
                if n_values > 2048:
                    break
            out[i] = slots[slot]
    return None if n_values > 2048 else (codes, firsts[:n_values])


def bin_numbers(const real[:] column not None, const double[::1] cuts not None):
    """Per number, how many of the ascending cuts lie below it; NaN gets the code after the last bin."""
    cdef Py_ssize_t i, j, n, step, n_cuts = cuts.shape[0], size = 1
    if n_cuts > 65534:
        raise ValueError("too many cuts")
    while size <= n_cuts:
        size *= 2
    codes = np.empty(column.shape[0], np.uint16)
    cdef uint16_t[::1] out = codes
    cdef double[::1] padded = np.empty(size)
    cdef double numbers[256]
    cdef int64_t bins[256]
    cdef Py_ssize_t start = 0
    with nogil:
        for i in range(size):
            padded[i] = cuts[i] if i < n_cuts else INFINITY
        # A binary search without branches, one level at a time over a block, so that its loads overlap.
        while start < column.shape[0]:
            n, step = min(256, column.shape[0] - start), size // 2
            for j in range(n):
                numbers[j], bins[j] = column[start + j], 0
            while step:
                for j in range(n):
                    bins[j] += step & -<int64_t>(numbers[j] > padded[bins[j] + step - 1])
                step //= 2
            for j in range(n):
                out[start + j] = bins[j] if numbers[j] == numbers[j] else n_cuts + 1
            start += n
    return codes


def survey(const real[:] column not None):
    """(the least number, the greatest, how many are NaN, whether all others are whole and within 2**53 of zero)"""
    cdef Py_ssize_t i, n_missing = 0
    cdef double number, lowest = INFINITY, highest = -INFINITY
    cdef bint whole = True
    with nogil:
        for i in range(column.shape[0]):
            number = column[i]
            if number != number:
                n_missing += 1
                continue
            lowest, highest = min(lowest, number), max(highest, number)
            if whole and (fabs(number) > 9007199254740992.0 or <double><int64_t>number != number):
                whole = False
    return lowest, highest, n_missing, whole


def mark_used(const int32_t[:] codes not None, Py_ssize_t n_values, const uint8_t[::1] marks=None):
    """Per value, the bitwise or of the marks of its rows; without marks, whether it has rows."""
    cdef Py_ssize_t i = 0, n = codes.shape[0]
    cdef bint marked = marks is not None
    if marked and marks.shape[0] != n:
        raise ValueError("expected one mark per row")
    used = np.zeros(n_values, np.uint8)
    cdef uint8_t[::1] out = used
    cdef uint8_t mark
    with nogil:
        while i < n and 0 <= codes[i] < n_values:
            mark = marks[i] if marked else 1
            # Storing only news keeps the rows independent of each other.
            if mark & ~out[codes[i]]:
                out[codes[i]] |= mark
            i += 1
    if i < n:
        raise ValueError("a code is outside the values")
    return used


def recode(const int32_t[:] codes not None, const uint16_t[::1] new_codes not None):
    """`new_codes[codes]`, without the copy of the indices that NumPy makes."""
    cdef Py_ssize_t i = 0, n = codes.shape[0]
    recoded = np.empty(n, np.uint16)
    cdef uint16_t[::1] out = recoded
    with nogil:
        while i < n and 0 <= codes[i] < new_codes.shape[0]:
            out[i] = new_codes[codes[i]]
            i += 1
    if i < n:
        raise ValueError("a code is outside the values")
    return recoded
