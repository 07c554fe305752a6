"""The range of a binned column."""
from libc.math cimport INFINITY
from libc.stdint cimport uint16_t

ctypedef fused real:
    float
    double


def extremes(const real[:] numbers not None, const uint16_t[::1] codes not None, Py_ssize_t last_bin):
    """The lowest number of bin 0 and the highest of `last_bin`. It reads no other number, so a stride costs little."""
    if numbers.shape[0] != codes.shape[0]:
        raise ValueError("expected one code per number")
    cdef double lowest = INFINITY, highest = -INFINITY
    cdef Py_ssize_t i
    with nogil:
        for i in range(codes.shape[0]):
            if codes[i] == 0:
                lowest = min(lowest, numbers[i])
            if codes[i] == last_bin:
                highest = max(highest, numbers[i])
    return lowest, highest
