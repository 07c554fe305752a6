"""Counts the points that lie within axis-parallel ranges. A point's NaN lies within every range."""
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t, uint8_t

import numpy as np

# Tests that one call spends on thinning. After them a point meets only the first few others. The points that
# stay for that reason are redundant, not wrong.
cdef int64_t MOST_TESTS = 20_000_000
cdef Py_ssize_t FIRST_FEW = 64


cdef inline bint is_within(const double* point, const double* low, const double* high, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t f
    for f in range(n):
        if point[f] < low[f] or point[f] > high[f]:
            return False
    return True


cdef inline bint holds_more(const double[:, ::1] points, int64_t* order, Py_ssize_t n_points, const double* low,
                            const double* high, Py_ssize_t allowed, int64_t* n_tests) noexcept nogil:
    """Whether more than `allowed` of the points `order[:n_points]` lie in the range.

    A point that does moves halfway to the front, so the points that settle most ranges are tried first.
    """
    cdef Py_ssize_t j
    for j in range(n_points):
        if is_within(&points[order[j], 0], low, high, points.shape[1]):
            order[j // 2], order[j] = order[j], order[j // 2]
            allowed -= 1
            if allowed < 0:
                n_tests[0] += j
                return True
    n_tests[0] += n_points
    return False


cdef int check_shapes(const double[:, ::1] lows, const double[:, ::1] highs, const double[:, ::1] points) except -1:
    if lows.shape[0] != highs.shape[0] or not lows.shape[1] == highs.shape[1] == points.shape[1]:
        raise ValueError("the ranges and the points have different shapes")
    return 0


def hold_more(const double[:, ::1] lows not None, const double[:, ::1] highs not None,
              const double[:, ::1] points not None, Py_ssize_t allowed):
    """Per range, whether it holds more than `allowed` points."""
    check_shapes(lows, highs, points)
    cdef uint8_t[::1] found = np.zeros(lows.shape[0], np.uint8)
    cdef int64_t[::1] order = np.arange(points.shape[0] + 1, dtype=np.int64)
    cdef int64_t n_tests = 0
    cdef Py_ssize_t i
    for i in range(lows.shape[0]):
        PyErr_CheckSignals()
        found[i] = holds_more(points, &order[0], points.shape[0], &lows[i, 0], &highs[i, 0], allowed, &n_tests)
    return np.asarray(found).view(bool)


def thin(const double[:, ::1] lows not None, const double[:, ::1] highs not None,
         const double[:, ::1] points not None, Py_ssize_t allowed, Py_ssize_t n_settled):
    """The numbers of the points to keep. The first `n_settled` are kept unchecked.

    Each point has a range, and is dropped if that holds more than `allowed` of the points kept before it.
    """
    check_shapes(lows, highs, points)
    if lows.shape[0] != points.shape[0] or not 0 <= n_settled <= points.shape[0]:
        raise ValueError("each point needs one range")
    cdef int64_t[::1] kept = np.arange(points.shape[0] + 1, dtype=np.int64)
    cdef int64_t n_tests = 0
    cdef Py_ssize_t i, n_rivals, n_kept = n_settled
    with nogil:
        for i in range(n_settled, points.shape[0]):
            n_rivals = n_kept if n_tests < MOST_TESTS else min(n_kept, FIRST_FEW)
            if not holds_more(points, &kept[0], n_rivals, &lows[i, 0], &highs[i, 0], allowed, &n_tests):
                kept[n_kept] = i
                n_kept += 1
    return np.asarray(kept)[:n_kept]
