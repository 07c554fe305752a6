"""Chooses the thresholds of a numeric feature."""
from libc.math cimport fabs, floor, isfinite, log2, log10, pow, round, sqrt
from libc.stdint cimport int32_t

import numpy as np

# A cut may move to a rounder number if the rows that change sides then take at most this many more bits, plus this
# many standard deviations of those bits.
cdef double SLACK_BITS = 3.0
cdef double SLACK_DEVIATIONS = 2.0


cdef struct Segment:
    # The sorted rows [start, stop), and the best place to split them (0: none).
    Py_ssize_t start, stop, split
    double merit
    double cut  # the threshold just below row `start`


cdef struct Sample:
    const double* numbers
    const int32_t* labels
    const double* weights
    double* counts  # scratch for two counts per class
    Py_ssize_t n_classes, n_rows
    double mean_weight


cdef inline double nearest_multiple(double number, int exponent, double halves) noexcept nogil:
    """Of 10**exponent / halves. Powers of ten are exact up to the 22nd, so it is the double nearest a decimal."""
    cdef double scale = pow(10, fabs(exponent))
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


cdef void split_by_class(const Sample* sample, Segment* segment) noexcept nogil:
    """Finds the split that lowers the Gini impurity most."""
    cdef double* left = sample.counts
    cdef double* right = left + sample.n_classes
    cdef double weight, merit, n_left = 0, n_right = 0, squares_left = 0, squares_right = 0
    cdef Py_ssize_t i, label
    for i in range(2 * sample.n_classes):
        left[i] = 0
    for i in range(segment.start, segment.stop):
        right[sample.labels[i]] += sample.weights[i]
    for i in range(sample.n_classes):
        n_right, squares_right = n_right + right[i], squares_right + right[i] * right[i]
    cdef double unsplit = squares_right / n_right, best = unsplit * (1 + 1e-9)
    segment.split = 0
    for i in range(segment.start + 1, segment.stop):
        label, weight = sample.labels[i - 1], sample.weights[i - 1]
        squares_left += weight * (2 * left[label] + weight)
        squares_right -= weight * (2 * right[label] - weight)
        left[label] += weight
        right[label] -= weight
        n_left, n_right = n_left + weight, n_right - weight
        merit = squares_left * n_right + squares_right * n_left
        if merit > best * n_left * n_right and sample.numbers[i] != sample.numbers[i - 1] and n_right > 0:
            best, segment.split = merit / (n_left * n_right), i
    segment.merit = best - unsplit


cdef void split_in_half(const Sample* sample, Segment* segment) noexcept nogil:
    cdef Py_ssize_t middle = (segment.start + segment.stop) // 2, low = middle, high = middle
    segment.split, segment.merit = 0, segment.stop - segment.start
    if sample.numbers[segment.start] == sample.numbers[segment.stop - 1]:
        return
    while not segment.split:
        if low > segment.start and sample.numbers[low] != sample.numbers[low - 1]:
            segment.split = low
        elif high < segment.stop and sample.numbers[high] != sample.numbers[high - 1]:
            segment.split = high
        low, high = low - 1, high + 1


cdef Py_ssize_t farthest_good_split(const Sample* sample, const Segment* segment, int direction) noexcept nogil:
    """How far up (1) or down (-1) the split can move, within a bin or so, and part the classes about as well.

    It never gives a side a class that the side lacks, so an exact concept stays exact.
    """
    cdef double* losing = sample.counts
    cdef double* gaining = losing + sample.n_classes
    cdef double n_losing = 0, n_gaining = 0, bits, total = 0, squares = 0
    cdef Py_ssize_t i, n_moved, row, label, place, farthest = segment.split
    for i in range(2 * sample.n_classes):
        losing[i] = 0
    for i in range(segment.start, segment.stop):
        (gaining if (i < segment.split) == (direction > 0) else losing)[sample.labels[i]] += sample.weights[i]
    for i in range(sample.n_classes):
        n_losing, n_gaining = n_losing + losing[i], n_gaining + gaining[i]
    for n_moved in range(1, max(sample.n_rows // 40, 3) + 1):
        place = segment.split + direction * n_moved
        if not segment.start < place < segment.stop:
            break
        row = place - 1 if direction > 0 else place
        label = sample.labels[row]
        if not gaining[label] > 0:
            break
        bits = sample.weights[row] / sample.mean_weight * log2(losing[label] / n_losing * n_gaining / gaining[label])
        # Rounding makes the sums exact, so the order in which the sort left equal numbers does not matter.
        bits = round(bits * 256) / 256
        total, squares = total + bits, squares + bits * bits
        if sample.numbers[place] != sample.numbers[place - 1] and (
            total <= SLACK_BITS + SLACK_DEVIATIONS * sqrt(max(squares - total * total / n_moved, 0.0))
        ):
            farthest = place
    return farthest


cdef double round_split(const Sample* sample, Segment* segment, bint by_class) noexcept nogil:
    """Moves the split to the roundest threshold that does about as well, and returns that threshold."""
    cdef const double* numbers = sample.numbers
    cdef Py_ssize_t low, high, split = segment.split
    cdef double cut = cut_between(numbers[split - 1], numbers[split])
    if by_class:
        low, high = farthest_good_split(sample, segment, -1), farthest_good_split(sample, segment, 1)
    else:
        low, high = split - (split - segment.start) // 2, split + (segment.stop - split) // 2
    if low == high:
        return cut
    # A threshold keeps clear of the rows at both ends, as it does in a single gap.
    cdef double rounded = roundest(numbers[low - 1] * 0.75 + numbers[low] * 0.25,
                                   numbers[high - 1] * 0.25 + numbers[high] * 0.75, cut, True)
    if not numbers[segment.start] <= rounded < numbers[segment.stop - 1]:
        return cut
    while numbers[segment.split - 1] > rounded:
        segment.split -= 1
    while numbers[segment.split] <= rounded:
        segment.split += 1
    return rounded


cdef Py_ssize_t divide(const Sample* sample, Segment* segments, Py_ssize_t n, Py_ssize_t n_wanted,
                       bint by_class) noexcept nogil:
    """Splits the most deserving segment until there are `n_wanted` or none can be split."""
    cdef void (*split)(const Sample*, Segment*) noexcept nogil
    cdef Py_ssize_t i, best
    cdef double cut
    split = split_by_class if by_class else split_in_half
    for i in range(n):
        split(sample, segments + i)
    while n < n_wanted:
        best = -1
        for i in range(n):
            if segments[i].split and (best < 0 or segments[i].merit > segments[best].merit):
                best = i
        if best < 0:
            break
        cut = round_split(sample, segments + best, by_class)
        segments[n] = Segment(segments[best].split, segments[best].stop, 0, 0, cut)
        segments[best].stop = segments[best].split
        split(sample, segments + best)
        split(sample, segments + n)
        n += 1
    return n


def choose_cuts(const double[::1] numbers not None, const int32_t[::1] labels not None,
                const double[::1] weights not None, Py_ssize_t n_by_class, Py_ssize_t n_bins):
    """Ascending cuts for sorted numbers: first where the classes part, then so as to even out the bins."""
    cdef Py_ssize_t i, n = 1, n_rows = numbers.shape[0], n_classes = 1
    if labels.shape[0] != n_rows or weights.shape[0] != n_rows or not 0 < n_by_class <= n_bins <= 256:
        raise ValueError("expected a label and a weight per number, and at most 256 bins")
    for i in range(n_rows):
        if labels[i] < 0 or not numbers[i] >= numbers[max(i - 1, 0)]:
            raise ValueError("expected sorted numbers without NaN, and labels from 0")
        n_classes = max(n_classes, labels[i] + <Py_ssize_t>1)
    cdef double[::1] counts = np.empty(2 * n_classes), cuts = np.empty(n_bins)
    cdef Sample sample = Sample(&numbers[0], &labels[0], &weights[0], &counts[0], n_classes, n_rows,
                                np.sum(weights) / max(n_rows, 1))
    cdef Segment segments[256]
    segments[0] = Segment(0, n_rows, 0, 0, 0)
    if n_rows:
        with nogil:
            n = divide(&sample, segments, 1, n_by_class, True)
            n = divide(&sample, segments, n, n_bins, False)
            for i in range(1, n):
                cuts[i] = segments[i].cut
    return np.sort(np.asarray(cuts)[1:n])
