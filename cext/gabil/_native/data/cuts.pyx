"""Chooses the thresholds of a numeric feature."""
from libc.math cimport INFINITY, NAN, fabs, floor, isfinite, log2, log10, pow, round, sqrt
from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

from gabil._native.data.cells cimport Cells, cells_of
from gabil._native.data.sorting cimport Entry, number_of, sort_rows

import numpy as np

# A cut may move to a rounder number if the rows that change sides then take at most this many more bits, plus this
# many standard deviations of those bits.
cdef double SLACK_BITS = 3.0
cdef double SLACK_DEVIATIONS = 2.0
cdef double[24] POWERS_OF_TEN = [pow(10, exponent) for exponent in range(24)]


cdef enum:
    # With two classes, a run of this many entries is passed over if no split in it can be the best.
    RUN = 32


cdef struct Segment:
    # The sorted entries [start, stop), and the best place to split them (0: none). A split lies between two numbers.
    Py_ssize_t start, stop, split
    double merit
    double cut       # the threshold just below entry `start`
    int64_t* counts  # the weight of each class, while segments are split by class


cdef struct Sample:
    const Entry* entries
    const int32_t* rows_before  # each entry, and the end
    const int32_t* ones_before  # likewise the weight of class 1, if there are two classes
    const int32_t* all_before   # and that of both
    int64_t* left               # scratch for a count per class
    int64_t* right
    double* bits                # scratch for a number per class
    Py_ssize_t n_classes, n_rows
    double mean_weight
    bint is_weighted


cdef inline double nearest_multiple(double number, int exponent, double halves) noexcept nogil:
    """Of 10**exponent / halves. Powers of ten are exact up to the 22nd, so it is the double nearest a decimal."""
    cdef double scale = POWERS_OF_TEN[exponent if exponent >= 0 else -exponent]
    if exponent >= 0:
        return round(number / scale * halves) * scale / halves + 0.0
    return round(number * scale * halves) / (scale * halves) + 0.0


cdef double roundest(double low, double high, double ideal, bint likes_fives) noexcept nogil:
    """The number in [low, high] with the fewest digits, or else `ideal`. A final 5 may count as half a digit."""
    cdef double span = high - low, rounded, towards
    if not (isfinite(span) and span > 0):
        return ideal
    if low <= 0 <= high:
        return 0.0
    cdef int exponent, halves, place, top = <int>floor(log10(span)) + 1
    for exponent in range(min(top, 22), max(top - 3, -23), -1):
        for halves in range(1, 3 if likes_fives else 2):
            # If the multiple nearest the ideal falls outside, the one nearest the middle may not.
            for place in range(2):
                towards = ideal if place == 0 else low / 2 + high / 2
                rounded = nearest_multiple(towards, exponent, halves)
                if low <= rounded <= high:
                    return rounded
    return ideal


def count_decimals(const double[::1] numbers not None):
    """Per number, the place of its last digit: 2 for 0.25 and -1 for 30. A final 5 counts 0.7 less, and 0 as -22."""
    cdef double[::1] places = np.zeros(numbers.shape[0])
    cdef Py_ssize_t i
    cdef int exponent, top
    for i in range(numbers.shape[0]):
        if numbers[i] == 0 or not isfinite(numbers[i]):
            places[i] = -22
            continue
        top = min(<int>floor(log10(fabs(numbers[i]))), 22)
        places[i] = 8 - top
        for exponent in range(top + 1, max(top - 8, -23), -1):
            if nearest_multiple(numbers[i], exponent, 2) == numbers[i]:
                places[i] = -exponent + (0 if nearest_multiple(numbers[i], exponent, 1) == numbers[i] else 0.3)
                break
    return np.asarray(places)


cpdef double cut_between(double low, double high) noexcept nogil:
    """A number of few digits near the middle of [low, high)."""
    cdef double middle = low / 2 + high / 2, margin = high / 4 - low / 4
    if not isfinite(margin):
        return low if isfinite(low) else min(0.0, 2 * high - 1) if high > -8e307 else -1.7976931348623157e308
    cdef double cut = roundest(middle - margin, middle + margin, middle, False)
    return cut if low <= cut < high else low


cdef inline double number_at(const Sample* sample, Py_ssize_t entry) noexcept nogil:
    return number_of(sample.entries[entry].key)


cdef inline bint is_boundary(const Sample* sample, Py_ssize_t entry) noexcept nogil:
    return sample.entries[entry].key != sample.entries[entry - 1].key


cdef inline Py_ssize_t entry_of_row(const Sample* sample, const Segment* segment, Py_ssize_t row) noexcept nogil:
    """The entry that holds a row of the segment, counted in sorted order."""
    cdef Py_ssize_t half, entry = segment.start, n = segment.stop - segment.start
    if sample.rows_before[segment.stop] - sample.rows_before[entry] == n:
        return entry + row - sample.rows_before[entry]
    while n > 1:
        half = n // 2
        entry += half if sample.rows_before[entry + half] <= row else 0
        n -= half
    return entry


cdef inline (int64_t, int64_t) count_both(const Sample* sample, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """The weight of each of two classes in these entries."""
    cdef int64_t ones = sample.ones_before[stop] - sample.ones_before[start]
    return sample.all_before[stop] - sample.all_before[start] - ones, ones


cdef void count_sides(const Sample* sample, const Segment* segment) noexcept nogil:
    """Sets `left` and `right` to the classes on each side of the split. It reads only the shorter side."""
    cdef bint is_left = segment.split - segment.start < segment.stop - segment.split
    cdef int64_t* counted = sample.left if is_left else sample.right
    cdef int64_t* other = sample.right if is_left else sample.left
    cdef const Entry* entries = sample.entries
    cdef Py_ssize_t i, start = segment.start if is_left else segment.split
    cdef Py_ssize_t stop = segment.split if is_left else segment.stop
    if sample.n_classes == 2:
        counted[0], counted[1] = count_both(sample, start, stop)
    else:
        memset(counted, 0, sample.n_classes * 8)
        for i in range(start, stop):
            counted[entries[i].label] += entries[i].weight
    for i in range(sample.n_classes):
        other[i] = segment.counts[i] - counted[i]


cdef void split_by_class(const Sample* sample, Segment* segment) noexcept nogil:
    """Finds the split that lowers the Gini impurity most."""
    cdef int64_t* left = sample.left
    cdef const int64_t* counts = segment.counts
    cdef const Entry* entries = sample.entries
    cdef int64_t weight, before, total = 0, n_left = 0, squares_left = 0, squares_right = 0
    cdef double merit, on_left, on_right
    cdef Py_ssize_t i, label, split = 0
    for i in range(sample.n_classes):
        left[i], total, squares_right = 0, total + counts[i], squares_right + counts[i] * counts[i]
    cdef double unsplit = squares_right / <double>total, best = unsplit * (1 + 1e-9)
    for i in range(segment.start + 1, segment.stop):
        label, weight = entries[i - 1].label, entries[i - 1].weight
        before = left[label]
        squares_left += weight * (2 * before + weight)
        squares_right -= weight * (2 * (counts[label] - before) - weight)
        left[label], n_left = before + weight, n_left + weight
        on_left, on_right = n_left, total - n_left
        merit = squares_left * on_right + squares_right * on_left
        if merit > best * on_left * on_right and entries[i].key != entries[i - 1].key and on_right > 0:
            best, split = merit / (on_left * on_right), i
    segment.split, segment.merit = split, best - unsplit


cdef inline double most_gain(const Sample* sample, const Segment* segment, Py_ssize_t first,
                             Py_ssize_t last) noexcept nogil:
    """A bound on the merit of the splits from `first` to `last`, of two classes. It is exact for a single split.

    The merit is twice the square of a lead over the product of the three weights. The lead is linear in the classes
    on the left, and the product is least at an end.
    """
    cdef double zeros, ones, last_zeros, last_ones, all_zeros = segment.counts[0], all_ones = segment.counts[1]
    zeros, ones = count_both(sample, segment.start, first)
    last_zeros, last_ones = count_both(sample, segment.start, last)
    cdef double lead = max(last_zeros * all_ones - ones * all_zeros, last_ones * all_zeros - zeros * all_ones)
    cdef double total = all_zeros + all_ones, on_left = zeros + ones, last_on_left = last_zeros + last_ones
    cdef double product = min(on_left * (total - on_left), last_on_left * (total - last_on_left)) * total
    return 2 * lead * lead / product if product > 0 else 0 if first == last else INFINITY


cdef void split_two_classes(const Sample* sample, Segment* segment) noexcept nogil:
    """As `split_by_class`, to the last bit, but it reads few of the entries."""
    cdef int64_t zeros, ones, all_zeros = segment.counts[0], all_ones = segment.counts[1], total = all_zeros + all_ones
    cdef double unsplit = (all_zeros * all_zeros + all_ones * all_ones) / <double>total, best = unsplit * (1 + 1e-9)
    cdef double merit, on_left, on_right, reached = 0
    cdef Py_ssize_t i, run, first, stop, split = 0
    cdef Py_ssize_t n_runs = (segment.stop - segment.start + RUN - 2) // RUN if all_zeros and all_ones else 0
    for run in range(1, n_runs):
        first = segment.start + 1 + run * RUN
        if is_boundary(sample, first):
            reached = max(reached, most_gain(sample, segment, first, first))
    # The margin is far wider than any rounding.
    reached -= 1e-9 * total
    for run in range(n_runs):
        first = segment.start + 1 + run * RUN
        stop = min(first + RUN, segment.stop)
        if most_gain(sample, segment, first, stop - 1) < reached:
            continue
        for i in range(first, stop):
            zeros, ones = count_both(sample, segment.start, i)
            on_left, on_right = zeros + ones, total - zeros - ones
            merit = ((zeros * zeros + ones * ones) * on_right
                     + ((all_zeros - zeros) * (all_zeros - zeros) + (all_ones - ones) * (all_ones - ones)) * on_left)
            if merit > best * on_left * on_right and is_boundary(sample, i) and on_right > 0:
                best, split = merit / (on_left * on_right), i
    segment.split, segment.merit = split, best - unsplit


cdef void split_in_half(const Sample* sample, Segment* segment) noexcept nogil:
    cdef const int32_t* rows = sample.rows_before
    segment.split, segment.merit = 0, rows[segment.stop] - rows[segment.start]
    if sample.entries[segment.start].key == sample.entries[segment.stop - 1].key:
        return
    cdef Py_ssize_t middle = (<Py_ssize_t>rows[segment.start] + rows[segment.stop]) // 2
    cdef Py_ssize_t low = entry_of_row(sample, segment, middle), high = low + 1
    while low > segment.start and not is_boundary(sample, low):
        low -= 1
    while high < segment.stop and not is_boundary(sample, high):
        high += 1
    if low > segment.start and (high == segment.stop or middle - rows[low] <= rows[high] - middle):
        segment.split = low
    else:
        segment.split = high


cdef Py_ssize_t farthest_good_split(const Sample* sample, const Segment* segment, int direction) noexcept nogil:
    """How far up (1) or down (-1) the split can move, within a bin or so, and part the classes about as well.

    It never gives a side a class that the side lacks, so an exact concept stays exact. It needs `count_sides`.
    """
    cdef const int64_t* gaining = sample.left if direction > 0 else sample.right
    cdef const int64_t* losing = sample.right if direction > 0 else sample.left
    cdef double n_losing = 0, n_gaining = 0, bits, total = 0, squares = 0
    cdef Py_ssize_t i, n_rows, label, n_moved = 0, place = segment.split + direction, farthest = segment.split
    cdef const Entry* entry
    for i in range(sample.n_classes):
        n_losing, n_gaining, sample.bits[i] = n_losing + losing[i], n_gaining + gaining[i], NAN
    while segment.start < place < segment.stop:
        entry = sample.entries + (place - 1 if direction > 0 else place)
        label, n_rows = entry.label, 1 if sample.is_weighted else entry.weight
        n_moved += n_rows
        if n_moved > max(sample.n_rows // 40, 3) or not gaining[label] > 0:
            break
        if sample.bits[label] != sample.bits[label]:
            sample.bits[label] = log2(losing[label] / n_losing * n_gaining / gaining[label])
        bits = entry.weight / sample.mean_weight * sample.bits[label] if sample.is_weighted else sample.bits[label]
        # Rounding makes the sums exact, so the order in which the sort left equal numbers does not matter.
        bits = round(bits * 256) / 256
        total, squares = total + n_rows * bits, squares + n_rows * (bits * bits)
        if is_boundary(sample, place) and (
            total <= SLACK_BITS + SLACK_DEVIATIONS * sqrt(max(squares - total * total / n_moved, 0.0))
        ):
            farthest = place
        place += direction
    return farthest


cdef inline double within_gap(const Sample* sample, const Segment* segment, Py_ssize_t row,
                              double share) noexcept nogil:
    """The number that lies this share of the way from the row before `row` to that row."""
    cdef Py_ssize_t above = entry_of_row(sample, segment, row), below = above - (sample.rows_before[above] == row)
    return number_at(sample, below) * (1 - share) + number_at(sample, above) * share


cdef double round_split(const Sample* sample, Segment* segment, bint by_class) noexcept nogil:
    """Moves the split to the roundest threshold that does about as well, and returns that threshold."""
    cdef const int32_t* rows = sample.rows_before
    cdef Py_ssize_t low, high, split = segment.split
    cdef double cut = cut_between(number_at(sample, split - 1), number_at(sample, split))
    if by_class:
        count_sides(sample, segment)
        low, high = rows[farthest_good_split(sample, segment, -1)], rows[farthest_good_split(sample, segment, 1)]
    else:
        low = rows[split] - (rows[split] - rows[segment.start]) // 2
        high = rows[split] + (rows[segment.stop] - rows[split]) // 2
    if low == high:
        return cut
    # A threshold keeps clear of the rows at both ends, as it does in a single gap.
    cdef double rounded = roundest(within_gap(sample, segment, low, 0.25), within_gap(sample, segment, high, 0.75),
                                   cut, True)
    if not number_at(sample, segment.start) <= rounded < number_at(sample, segment.stop - 1):
        return cut
    while number_at(sample, split - 1) > rounded:
        split -= 1
    while number_at(sample, split) <= rounded:
        split += 1
    segment.split = split
    return rounded


cdef void share_counts(const Sample* sample, Segment* lower, Segment* upper, Py_ssize_t counted) noexcept nogil:
    """Gives two halves their classes, from those on each side of the entry `counted`, where the split first was."""
    cdef Py_ssize_t i, sign = 1 if upper.start > counted else -1
    memcpy(lower.counts, sample.left, sample.n_classes * 8)
    memcpy(upper.counts, sample.right, sample.n_classes * 8)
    for i in range(min(counted, upper.start), max(counted, upper.start)):
        lower.counts[sample.entries[i].label] += sign * sample.entries[i].weight
        upper.counts[sample.entries[i].label] -= sign * sample.entries[i].weight


cdef Py_ssize_t divide(const Sample* sample, Segment* segments, Py_ssize_t n, Py_ssize_t n_wanted,
                       bint by_class) noexcept nogil:
    """Splits the most deserving segment until there are `n_wanted` or none can be split."""
    cdef void (*split)(const Sample*, Segment*) noexcept nogil
    cdef Py_ssize_t i, best, unrounded
    cdef double cut, merit
    split = split_in_half if not by_class else split_two_classes if sample.n_classes == 2 else split_by_class
    for i in range(n):
        split(sample, segments + i)
    while n < n_wanted:
        best, merit = -1, -INFINITY
        for i in range(n):
            if segments[i].split and segments[i].merit > merit:
                best, merit = i, segments[i].merit
        if best < 0:
            break
        unrounded = segments[best].split
        cut = round_split(sample, segments + best, by_class)
        segments[n] = Segment(segments[best].split, segments[best].stop, 0, 0, cut, NULL)
        segments[best].stop = segments[best].split
        if by_class:
            segments[n].counts = segments[0].counts + n * sample.n_classes
            share_counts(sample, segments + best, segments + n, unrounded)
        n += 1
        if n < n_wanted:
            split(sample, segments + best)
            split(sample, segments + n - 1)
    return n


cdef Py_ssize_t cut_rows(const Cells* numbers, const int32_t* labels, const int32_t* weights, Py_ssize_t n_by_class,
                         Py_ssize_t n_bins, double* cuts) except -1 nogil:
    """Fills `cuts` in ascending order, and returns how many there are."""
    cdef Py_ssize_t i, j, n = 0
    cdef int32_t all_bits = 0
    cdef int64_t total = 0, ones = 0
    for i in range(numbers.n):
        all_bits |= labels[i]
    # This may be up to twice the number of classes, but it is found with vector instructions on any CPU.
    cdef Py_ssize_t n_classes = all_bits + <Py_ssize_t>1
    if not 0 < n_classes <= 65536:
        with gil:
            raise ValueError("expected labels from 0 to 65,535")
    # It is not zeroed, so the pages that merged rows leave unused are never touched.
    cdef int64_t* counts = <int64_t*>malloc((n_by_class + 3) * n_classes * 8 + (2 * numbers.n + 1) * sizeof(Entry))
    if counts == NULL:
        with gil:
            raise MemoryError(f"could not allocate room to sort {numbers.n:,} numbers")
    cdef int64_t* spare = counts + n_by_class * n_classes
    cdef Entry* entries = <Entry*>(spare + 3 * n_classes)
    cdef Py_ssize_t n_entries = sort_rows(numbers, labels, n_classes, weights, entries, entries + numbers.n)
    cdef int32_t* rows = <int32_t*>(entries + numbers.n)
    cdef int32_t* ones_before = rows + n_entries + 1
    cdef int32_t* all_before = ones_before + n_entries + 1
    rows[0] = ones_before[0] = all_before[0] = 0
    for i in range(n_entries):
        total, ones = total + entries[i].weight, ones + entries[i].weight * (entries[i].label & 1)
        rows[i + 1], ones_before[i + 1], all_before[i + 1] = i + 1 if weights else total, ones, total
    memset(counts, 0, n_classes * 8)
    if n_classes == 2:
        counts[0], counts[1] = total - ones, ones
    else:
        for i in range(n_entries):
            counts[entries[i].label] += entries[i].weight
    cdef Sample sample = Sample(entries, rows, ones_before, all_before, spare, spare + n_classes,
                                <double*>(spare + 2 * n_classes), n_classes, rows[n_entries],
                                total / <double>max(rows[n_entries], 1), weights != NULL)
    cdef Segment segments[256]
    if n_entries:
        segments[0] = Segment(0, n_entries, 0, 0, 0, counts)
        n = divide(&sample, segments, divide(&sample, segments, 1, n_by_class, True), n_bins, False) - 1
    for i in range(n):
        j = i
        while j and cuts[j - 1] > segments[i + 1].cut:
            cuts[j], j = cuts[j - 1], j - 1
        cuts[j] = segments[i + 1].cut
    free(counts)
    return n


cdef const int32_t* integers_of(array, Py_ssize_t n) except? NULL:
    cdef Cells cells = cells_of(array)
    if cells.kind != c"i" or cells.size != 4 or cells.n != n or (n > 1 and cells.step != 4):
        raise ValueError("expected a label and a weight per number, in contiguous arrays of type int32")
    return <const int32_t*>cells.data


def choose_cuts(numbers, labels, weights, Py_ssize_t n_by_class, Py_ssize_t n_bins):
    """Ascending cuts for numbers in any order: first where the classes part, then so as to even out the bins.

    NaN is left out. `weights` are whole numbers, or None if each row counts once.
    """
    cdef Cells cells = cells_of(numbers)
    cdef const int32_t* row_labels = integers_of(labels, cells.n)
    cdef const int32_t* row_weights = NULL
    if not 0 < n_by_class <= n_bins <= 256 or cells.n >= 2**31:
        raise ValueError("expected at most 256 bins, and fewer than 2**31 rows")
    if weights is not None:
        row_weights = integers_of(weights, cells.n)
        if weights.min(initial=0) < 0 or weights.sum(dtype=np.int64) >= 2**31:
            raise ValueError("expected weights that are not negative and add up to less than 2**31")
    cdef double cuts[256]
    cdef Py_ssize_t n_cuts
    with nogil:
        n_cuts = cut_rows(&cells, row_labels, row_weights, n_by_class, n_bins, cuts)
    found = np.empty(n_cuts)
    memcpy(<void*>cells_of(found).data, cuts, n_cuts * 8)
    return found
