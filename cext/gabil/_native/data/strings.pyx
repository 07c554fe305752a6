"""Codes a column of Arrow strings from its buffers, with no Python string for each row and without the GIL."""
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer

from gabil._native.data.cells cimport cells_of
from gabil._native.data.memory cimport Buffer, release, reserve

import numpy as np

ctypedef fused offset:
    int32_t
    int64_t


cdef enum:
    BLOCK_ROWS = 256
    SHORT = 32  # a short text has fewer bytes
    SHORT_WORDS = 4
    RECENT_BITS = 9

# The bytes from `FIRST_BYTES + SHORT - n` on are a mask for the first n bytes of a text.
cdef char FIRST_BYTES[2 * SHORT]
memset(FIRST_BYTES, 255, SHORT)


cdef struct Text:
    # The first, middle and last eight bytes, which are all of a text of up to 24. So most need no loop and no branch.
    uint64_t head, middle, tail
    int64_t length  # -1 for a missing cell
    const char* start


cdef struct Recent:
    # The last short text that had this hash. A look here needs no probing, and few checks of the offsets.
    uint64_t words[SHORT_WORDS]  # filled up with zeros
    int32_t tag                 # its length, plus SHORT if the cell is missing; -1 if there has been no such text
    int32_t number


cdef struct Dictionary:
    Recent* recent
    Buffer texts
    Buffer slots  # each a text's number plus one, or zero; at most a quarter are in use
    Py_ssize_t n_texts
    int shift     # there are 2**(64 - shift) slots


cdef struct Bytes:
    const char* data
    Py_ssize_t size


cdef inline uint64_t word_at(const char* start) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, start, 8)
    return word


cdef inline uint64_t hash_of(const Text* text) noexcept nogil:
    cdef uint64_t mixed = (text.head * 0x9e3779b97f4a7c15ULL + text.middle * 0xc2b2ae3d27d4eb4fULL
                           + (text.tail + text.length) * 0x165667b19e3779f9ULL)
    cdef int64_t i
    if text.length > 24:
        for i in range(8, text.length - 8, 8):
            mixed = (mixed ^ mixed >> 32 ^ word_at(text.start + i)) * 0x9e3779b97f4a7c15ULL
    return (mixed ^ mixed >> 32) * 0xbf58476d1ce4e5b9ULL


cdef inline bint are_equal(const Text* a, const Text* b) noexcept nogil:
    if (a.head ^ b.head) | (a.middle ^ b.middle) | (a.tail ^ b.tail) | <uint64_t>(a.length ^ b.length):
        return False
    return a.length <= 24 or memcmp(a.start, b.start, a.length) == 0


cdef int make_slots(Dictionary* dictionary, int shift) except -1 nogil:
    cdef size_t slot, last = ~0ULL >> shift
    cdef Py_ssize_t i
    release(&dictionary.slots)
    reserve(&dictionary.slots, (last + 1) * 4)
    cdef int32_t* slots = <int32_t*>dictionary.slots.data
    dictionary.shift = shift
    for i in range(dictionary.n_texts):
        slot = hash_of(<Text*>dictionary.texts.data + i) >> shift
        while slots[slot]:
            slot = (slot + 1) & last
        slots[slot] = i + 1
    return 0


cdef Py_ssize_t find_or_add(Dictionary* dictionary, Text text) except -1 nogil:
    cdef int32_t* slots = <int32_t*>dictionary.slots.data
    cdef size_t slot = hash_of(&text) >> dictionary.shift, last = ~0ULL >> dictionary.shift
    while slots[slot]:
        if are_equal(&text, <Text*>dictionary.texts.data + slots[slot] - 1):
            return slots[slot] - 1
        slot = (slot + 1) & last
    reserve(&dictionary.texts, (dictionary.n_texts + 1) * sizeof(Text))
    (<Text*>dictionary.texts.data)[dictionary.n_texts] = text
    dictionary.n_texts += 1
    slots[slot] = dictionary.n_texts
    if 4 * <size_t>dictionary.n_texts > last:
        make_slots(dictionary, dictionary.shift - 1)
    return dictionary.n_texts - 1


cdef int code_rows(Dictionary* dictionary, const offset* offsets, Bytes data, const uint8_t* present,
                   Py_ssize_t first, Py_ssize_t n, int32_t* out) except -1 nogil:
    """Returns whether all the offsets lie within the data."""
    cdef Text text
    cdef char padded[8]
    cdef const char* cell
    cdef const int32_t* slots = <int32_t*>dictionary.slots.data
    cdef const Text* texts = <Text*>dictionary.texts.data
    cdef int shift = dictionary.shift
    cdef int64_t start, stop, n_first
    cdef uint64_t mask
    cdef Py_ssize_t row, number
    for row in range(first, first + n):
        start, stop = offsets[row], offsets[row + 1]
        if not 0 <= start <= stop <= data.size:
            return False
        text.start = cell = data.data + start
        text.length = stop - start
        if data.size - start < 8:
            cell = <const char*>memcpy(padded, cell, text.length)
        n_first = min(text.length, 8)
        mask = word_at(FIRST_BYTES + SHORT - n_first)
        text.head = word_at(cell) & mask
        text.middle = word_at(cell + ((text.length - n_first) >> 1)) & mask
        text.tail = word_at(cell + text.length - n_first) & mask
        if present != NULL and not present[row >> 3] >> (row & 7) & 1:
            text = Text(0, 0, 0, -1, NULL)
        number = slots[hash_of(&text) >> shift] - 1
        if number < 0 or not are_equal(&text, texts + number):
            number = find_or_add(dictionary, text)
            slots, texts, shift = <int32_t*>dictionary.slots.data, <Text*>dictionary.texts.data, dictionary.shift
        out[row - first] = number
    return True


cdef inline Py_ssize_t code_recent(Recent* recent, const offset* offsets, const char* data, const uint8_t* present,
                                   Py_ssize_t row, Py_ssize_t stop, int32_t* out, int n_words,
                                   Recent** entry) noexcept nogil:
    """Codes rows of up to `n_words` words. It returns the first that is not recent, and enters all but its number."""
    cdef uint64_t words[SHORT_WORDS]
    cdef uint64_t mixed, difference
    cdef Py_ssize_t length, tag
    cdef Recent* found
    cdef int w
    while row < stop:
        tag = length = offsets[row + 1] - offsets[row]
        if present != NULL:
            tag += SHORT * (~present[row >> 3] >> (row & 7) & 1)
        mixed = 0
        for w in range(n_words):
            words[w] = word_at(data + offsets[row] + 8 * w) & word_at(FIRST_BYTES + SHORT - length + 8 * w)
            mixed += words[w] * (2 * w + 1)
        found = recent + ((mixed + tag) * 0x9e3779b97f4a7c15ULL >> (64 - RECENT_BITS))
        difference = found.tag ^ tag
        for w in range(n_words):
            difference |= found.words[w] ^ words[w]
        if difference:
            for w in range(SHORT_WORDS):
                found.words[w] = words[w] if w < n_words else 0
            found.tag, entry[0] = tag, found
            break
        out[0] = found.number
        row, out = row + 1, out + 1
    return row


cdef int code_block(Dictionary* dictionary, const offset* offsets, Bytes data, const uint8_t* present,
                    Py_ssize_t first, Py_ssize_t n, int32_t* out) except -1 nogil:
    """As `code_rows`, and quicker if all the texts are short."""
    cdef uint64_t lengths = 0  # their bitwise or, which is vast if an offset falls
    cdef Py_ssize_t i, row = first, stop = first + n
    cdef Recent* recent = dictionary.recent
    cdef Recent* entry = NULL
    for i in range(first, stop):
        lengths |= <uint64_t>offsets[i + 1] - <uint64_t>offsets[i]
    if lengths >= SHORT or not 0 <= offsets[first] <= data.size:
        stop = first
    # Whole words are read, which must not reach past the data.
    while stop > first and offsets[stop - 1] + <int64_t>SHORT > data.size:
        stop -= 1
    while row < stop:
        if lengths < 8:
            row = code_recent(recent, offsets, data.data, present, row, stop, out + row - first, 1, &entry)
        elif lengths < 16:
            row = code_recent(recent, offsets, data.data, present, row, stop, out + row - first, 2, &entry)
        else:
            row = code_recent(recent, offsets, data.data, present, row, stop, out + row - first, 4, &entry)
        if row < stop:
            code_rows(dictionary, offsets, data, present, row, 1, out + row - first)
            entry.number = out[row - first]
            row += 1
    return code_rows(dictionary, offsets, data, present, stop, first + n - stop, out + stop - first)


cdef int code_chunk(Dictionary* dictionary, const offset* offsets, Bytes data, const uint8_t* present,
                    Py_ssize_t first, Py_ssize_t n, int32_t* out) except -1 nogil:
    cdef Py_ssize_t start = 0
    while start < n:
        if not code_block(dictionary, offsets, data, present, first + start, min(<Py_ssize_t>BLOCK_ROWS, n - start),
                          out + start):
            return False
        start += BLOCK_ROWS
    return True


cdef Bytes bytes_of(buffer) except *:
    """They are valid for as long as the caller keeps the buffer."""
    if buffer is None:
        return Bytes(b"", 0)
    cdef Py_buffer view
    PyObject_GetBuffer(buffer, &view, PyBUF_SIMPLE)
    cdef Bytes found = Bytes(<const char*>view.buf, view.len) if view.len else Bytes(b"", 0)
    PyBuffer_Release(&view)
    return found


cdef int add_chunk(Dictionary* dictionary, chunk, Py_ssize_t width, Py_ssize_t n, int32_t* out) except -1:
    validity, offsets, characters = chunk.buffers()
    cdef Py_ssize_t first = chunk.offset
    cdef Bytes present = bytes_of(validity), ends = bytes_of(offsets), data = bytes_of(characters)
    cdef const uint8_t* bits = <const uint8_t*>present.data if present.size else NULL
    cdef bint is_sound = first >= 0 and (first + n + 1) * width <= ends.size
    if is_sound and <size_t>ends.data % width:
        offsets = np.frombuffer(offsets, np.uint8).copy()
        ends = bytes_of(offsets)
    if is_sound and (bits == NULL or first + n <= 8 * present.size):
        if bits != NULL and not chunk.null_count:
            bits = NULL
        with nogil:
            if width == 8:
                is_sound = code_chunk(dictionary, <const int64_t*>ends.data, data, bits, first, n, out)
            else:
                is_sound = code_chunk(dictionary, <const int32_t*>ends.data, data, bits, first, n, out)
        if is_sound:
            return 0
    raise ValueError("its Arrow buffers are damaged")


def factorize_strings(list chunks not None, bint is_large):
    """(codes, values in order of appearance) of arrays of Arrow's type `string`, or else `large_string`."""
    cdef list lengths = [len(chunk) for chunk in chunks]
    codes = np.empty(sum(lengths), np.int32)
    cdef int32_t* out = <int32_t*>cells_of(codes).data
    cdef Recent recent[1 << RECENT_BITS]
    memset(recent, 255, sizeof(recent))
    cdef Dictionary dictionary = Dictionary(&recent[0], Buffer(NULL, NULL, 0), Buffer(NULL, NULL, 0), 0, 0)
    cdef const Text* texts
    cdef Py_ssize_t i, n
    try:
        # On a long column more slots pay, as a text that is not in its first slot costs a mispredicted branch.
        make_slots(&dictionary, 56 if len(codes) < 2048 else 52)
        for i, n in enumerate(lengths):
            if n:
                add_chunk(&dictionary, chunks[i], 8 if is_large else 4, n, out)
            out += n
        texts = <Text*>dictionary.texts.data
        return codes, [
            None if texts[i].length < 0 else texts[i].start[:texts[i].length].decode("utf-8")
            for i in range(dictionary.n_texts)
        ]
    finally:
        release(&dictionary.texts)
        release(&dictionary.slots)
