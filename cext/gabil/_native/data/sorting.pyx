"""Sorts the rows of a numeric column for the choice of its cuts. Rows that are alike are counted and not sorted."""
from libc.stdint cimport int64_t, uint16_t
from libc.string cimport memset

from gabil._native.data.bits cimport leading_zeros
from gabil._native.data.cells cimport BLOCK_CELLS, read_block


cdef enum:
    FEWEST_FOR_RADIX = 24
    MOST_DIGIT_BITS = 11
    SLOT_BITS = 15
    FEWEST_TO_MERGE = 64
    MOST_MERGED = 6144
    MOST_TALLIES = 8192


cdef inline void insertion_sort(Entry* entries, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef Entry entry
    for i in range(1, n):
        entry, j = entries[i], i
        while j and entries[j - 1].key > entry.key:
            entries[j] = entries[j - 1]
            j -= 1
        entries[j] = entry


cdef void sort_by_digits(Entry* entries, Entry* scratch, Py_ssize_t n, uint64_t lowest, int shift,
                         int bits) noexcept nogil:
    """By `(key - lowest) >> shift`, which has three digits of `bits` bits."""
    cdef int32_t places[3][1 << MOST_DIGIT_BITS]
    cdef int32_t[3] total = [0, 0, 0]
    cdef uint64_t rank, mask = (1 << bits) - 1
    cdef Py_ssize_t i, digit
    cdef Entry* source = entries
    cdef Entry* target = scratch
    for digit in range(3):
        memset(places[digit], 0, 4 << bits)
    for i in range(n):
        rank = (entries[i].key - lowest) >> shift
        for digit in range(3):
            places[digit][rank >> digit * bits & mask] += 1
    for i in range(1 << bits):
        for digit in range(3):
            places[digit][i], total[digit] = total[digit], total[digit] + places[digit][i]
    for digit in range(3):
        for i in range(n):
            rank = (source[i].key - lowest) >> (shift + digit * bits) & mask
            target[places[digit][rank]] = source[i]
            places[digit][rank] += 1
        source, target = target, source
    memcpy(entries, source, n * sizeof(Entry))


cdef void sort(Entry* entries, Entry* scratch, Py_ssize_t n) noexcept nogil:
    """A radix sort on the leading bits of the keys' range, and then again within each run that those leave tied."""
    if n < FEWEST_FOR_RADIX:
        insertion_sort(entries, n)
        return
    cdef uint64_t lowest = entries[0].key, highest = lowest
    cdef Py_ssize_t i, start
    for i in range(n):
        lowest, highest = min(lowest, entries[i].key), max(highest, entries[i].key)
    if lowest == highest:
        return
    cdef int bits = 7 if n < 512 else 9 if n < 8192 else MOST_DIGIT_BITS
    cdef int shift = max(64 - leading_zeros(highest - lowest) - 3 * bits, 0)
    sort_by_digits(entries, scratch, n, lowest, shift, bits)
    i = 1
    while i < n:
        # Only a tied run can be out of order.
        if entries[i].key >= entries[i - 1].key:
            i += 1
            continue
        start = i - 1
        while start and (entries[start - 1].key - lowest) >> shift == (entries[start].key - lowest) >> shift:
            start -= 1
        while i < n and (entries[i].key - lowest) >> shift == (entries[start].key - lowest) >> shift:
            i += 1
        sort(entries + start, scratch, i - start)


cdef (Py_ssize_t, Py_ssize_t) merge_rows(const Cells* numbers, const int32_t* labels, Entry* entries) noexcept nogil:
    """Counts the first rows by number and label, for as long as they repeat enough. Gives (rows read, entries)."""
    cdef uint16_t slots[1 << SLOT_BITS]  # each an entry's number plus one, or zero
    cdef double scratch[BLOCK_CELLS]
    cdef const double* block
    cdef Py_ssize_t i, n, start = 0, n_entries = 0
    cdef uint64_t key, slot
    cdef int32_t label
    cdef Entry* entry
    # Less than a quarter of them come into use.
    cdef int slot_bits = min(<int>SLOT_BITS, 67 - leading_zeros(numbers.n))
    memset(slots, 0, 2 << slot_bits)
    while start < numbers.n and n_entries < min(<Py_ssize_t>MOST_MERGED, 1024 + start // 2):
        n = min(<Py_ssize_t>BLOCK_CELLS, numbers.n - start)
        block = read_block(numbers, start, n, scratch)
        for i in range(n):
            if block[i] != block[i]:
                continue
            key, label = key_of(block[i]), labels[start + i]
            slot = ((key ^ key >> 32) + label * 0x51ed270b1ULL) * 0x9e3779b97f4a7c15ULL >> (64 - slot_bits)
            while slots[slot]:
                entry = entries + slots[slot] - 1
                if entry.key == key and entry.label == label:
                    entry.weight += 1
                    break
                slot = (slot + 1) & ((1 << slot_bits) - 1)
            else:
                entries[n_entries] = Entry(key, label, 1)
                n_entries += 1
                slots[slot] = n_entries
        start += n
    return start, n_entries


cdef Py_ssize_t tally_integers(const Cells* numbers, const int32_t* labels, Py_ssize_t n_classes,
                               Entry* entries) noexcept nogil:
    """As `sort_rows`, for a column of type int64 whose numbers lie near its first. For any other it returns 0."""
    cdef int32_t tallies[MOST_TALLIES]
    cdef Py_ssize_t i, label, n_entries = 0, width = min(<Py_ssize_t>MOST_TALLIES, 2 * numbers.n) // n_classes
    cdef int64_t first = (<const int64_t*>numbers.data)[0]
    if not -1e15 < first < 1e15:
        return 0
    # Counts and scores begin at zero.
    cdef int64_t lowest = 0 if 0 <= first < width else first - width // 2
    cdef uint64_t place, all_places = 0
    memset(tallies, 0, width * n_classes * 4)
    for i in range(numbers.n):
        place = (<const uint64_t*>(numbers.data + i * numbers.step))[0] - <uint64_t>lowest
        if place >= <uint64_t>width:
            return 0
        tallies[place * n_classes + labels[i]] += 1
        all_places |= place
    for i in range(min(<Py_ssize_t>all_places + 1, width)):
        for label in range(n_classes):
            if tallies[i * n_classes + label]:
                entries[n_entries] = Entry(key_of(lowest + i), label, tallies[i * n_classes + label])
                n_entries += 1
    return n_entries


cdef Py_ssize_t sort_rows(const Cells* numbers, const int32_t* labels, Py_ssize_t n_classes, const int32_t* weights,
                          Entry* entries, Entry* scratch) noexcept nogil:
    """Fills `entries` in ascending order with the rows that are not NaN, and returns how many there are.

    The labels are below `n_classes`, and `weights` may be NULL. `entries` and `scratch` have room for an entry per row.
    """
    cdef double converted[BLOCK_CELLS]
    cdef const double* block
    cdef Py_ssize_t i, n, start = 0, n_entries = 0
    if weights == NULL and numbers.n >= FEWEST_TO_MERGE:
        if numbers.kind == c"i" and numbers.size == 8:
            n_entries = tally_integers(numbers, labels, n_classes, entries)
            if n_entries:
                return n_entries
        start, n_entries = merge_rows(numbers, labels, entries)
    while start < numbers.n:
        n = min(<Py_ssize_t>BLOCK_CELLS, numbers.n - start)
        block = read_block(numbers, start, n, converted)
        for i in range(n):
            entries[n_entries] = Entry(key_of(block[i]), labels[start + i], weights[start + i] if weights else 1)
            n_entries += block[i] == block[i]
        start += n
    sort(entries, scratch, n_entries)
    return n_entries
