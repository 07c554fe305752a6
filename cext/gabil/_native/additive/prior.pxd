# A Student prior on a rule's points, in doublings of the odds. It shrinks points within about `scale` like a
# ridge, and lets those of a clear-cut rule be large.
from libc.math cimport M_LN2, log2


cdef enum:
    PRIOR_STRENGTH = 2  # three degrees of freedom


cdef inline double prior_bits(double points, double scale) noexcept nogil:
    return PRIOR_STRENGTH * log2(1 + points * points / (scale * scale))


cdef inline double stiffness(double points, double scale) noexcept nogil:
    """The strength of the ridge that has the prior's slope at `points`."""
    return 2 * PRIOR_STRENGTH / (M_LN2 * (scale * scale + points * points))
