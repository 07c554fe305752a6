"""Turns columns into codes."""
from cpython.ref cimport PyObject
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memset

from gabil._native.data.cells cimport BLOCK_CELLS, Cells, cells_of, read_block

import numpy as np

ctypedef fused index:
    uint8_t
    int32_t

# Adding this to a smaller double, and taking it away again, rounds it to a whole number. Larger ones are all whole.
cdef double ROUNDER = 4503599627370496.0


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


cdef (double, double) range_of(const double* numbers, Py_ssize_t n) noexcept nogil:
    """The least and the greatest, but for NaN. Four of each are kept, so that the comparisons overlap."""
    cdef double[4] low = [INFINITY, INFINITY, INFINITY, INFINITY], high = [-INFINITY, -INFINITY, -INFINITY, -INFINITY]
    cdef double number
    cdef Py_ssize_t i, lane
    for i in range(n // 4):
        for lane in range(4):
            number = numbers[4 * i + lane]
            low[lane] = number if number < low[lane] else low[lane]
            high[lane] = number if number > high[lane] else high[lane]
    for i in range(n - n % 4, n):
        low[0] = numbers[i] if numbers[i] < low[0] else low[0]
        high[0] = numbers[i] if numbers[i] > high[0] else high[0]
    return min(low[0], low[1], low[2], low[3]), max(high[0], high[1], high[2], high[3])


cdef (double, double) range_of_integers(const Cells* cells) noexcept nogil:
    """Of a column of type int64 that has rows. It reads from both ends, so that the comparisons overlap."""
    cdef int64_t a, b, low = (<const int64_t*>cells.data)[0], high = low, other_low = low, other_high = low
    cdef Py_ssize_t i
    for i in range((cells.n + 1) // 2):
        a = (<const int64_t*>(cells.data + i * cells.step))[0]
        b = (<const int64_t*>(cells.data + (cells.n - 1 - i) * cells.step))[0]
        low, high, other_low, other_high = min(low, a), max(high, a), min(other_low, b), max(other_high, b)
    return <double>min(low, other_low), <double>max(high, other_high)


def survey(column):
    """(the least number, the greatest, how many are NaN, whether all others are whole and within 2**53 of zero)"""
    cdef Cells cells = cells_of(column)
    cdef Py_ssize_t i, n, start = 0, n_missing = 0
    cdef double low, high, size, lowest = INFINITY, highest = -INFINITY
    cdef double scratch[BLOCK_CELLS]
    cdef const double* numbers
    cdef bint whole = True
    with nogil:
        if cells.kind == c"i" and cells.size == 8 and cells.n:
            lowest, highest = range_of_integers(&cells)
            start = cells.n
        while start < cells.n:
            n = min(<Py_ssize_t>BLOCK_CELLS, cells.n - start)
            numbers = read_block(&cells, start, n, scratch)
            start += n
            low, high = range_of(numbers, n)
            lowest, highest = min(lowest, low), max(highest, high)
            if cells.kind != c"f":
                continue
            for i in range(n):
                n_missing += numbers[i] != numbers[i]
            for i in range(n if whole else 0):
                size = fabs(numbers[i])
                if size + ROUNDER - ROUNDER != size and size < ROUNDER:
                    whole = False
                    break
    return lowest, highest, n_missing, whole and max(-lowest, highest) <= 2 * ROUNDER


def mark_used(const index[:] codes not None, Py_ssize_t n_values, const uint8_t[::1] marks=None):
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
