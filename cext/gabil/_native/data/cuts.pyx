"""Chooses the thresholds of a numeric feature."""
from libc.math cimport fabs, floor, isfinite, log10, pow, round
from libc.stdint cimport int32_t

import numpy as np


cdef struct Segment:
    # The sorted rows [start, stop), and the best place to split them (0: none).
    Py_ssize_t start, stop, split
    double merit


cdef struct Sample:
    const double* numbers
    const int32_t* labels
    const double* weights
    double* counts  # scratch for two counts per class
    Py_ssize_t n_classes


cpdef double cut_between(double low, double high) noexcept nogil:
    """A number of few digits near the middle of [low, high)."""
    cdef double middle = low / 2 + high / 2, margin = high / 4 - low / 4, scale, rounded
    if not isfinite(margin):
        return low if isfinite(low) else min(0.0, 2 * high - 1) if high > -8e307 else -1.7976931348623157e308
    cdef int exponent, top = <int>floor(log10(margin)) + 2 if margin > 0 else 99
    for exponent in range(top, top - 3, -1):
        # Powers of ten are exact up to the 22nd, so the result is the double nearest to a short decimal.
        if -22 <= exponent <= 22:
            scale = pow(10, fabs(exponent))
            rounded = round(middle / scale) * scale if exponent >= 0 else round(middle * scale) / scale
            if fabs(rounded - middle) <= margin and low <= rounded < high:
                return rounded + 0.0
    return middle if low <= middle < high else low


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


cdef Py_ssize_t divide(const Sample* sample, Segment* segments, Py_ssize_t n, Py_ssize_t n_wanted,
                       void (*split)(const Sample*, Segment*) noexcept nogil) noexcept nogil:
    """Splits the most deserving segment until there are `n_wanted` or none can be split."""
    cdef Py_ssize_t i, best
    for i in range(n):
        split(sample, segments + i)
    while n < n_wanted:
        best = -1
        for i in range(n):
            if segments[i].split and (best < 0 or segments[i].merit > segments[best].merit):
                best = i
        if best < 0:
            break
        segments[n] = Segment(segments[best].split, segments[best].stop, 0, 0)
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
    cdef Sample sample = Sample(&numbers[0], &labels[0], &weights[0], &counts[0], n_classes)
    cdef Segment segments[256]
    segments[0] = Segment(0, n_rows, 0, 0)
    if n_rows:
        with nogil:
            n = divide(&sample, segments, 1, n_by_class, split_by_class)
            n = divide(&sample, segments, n, n_bins, split_in_half)
            for i in range(1, n):
                cuts[i] = cut_between(numbers[segments[i].start - 1], numbers[segments[i].start])
    return np.sort(np.asarray(cuts)[1:n])
