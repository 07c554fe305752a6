"""Objectives. Each says what a hypothesis costs, and what a row is worth to a rule that is being grown.

The operators know none of them by name. Costs are whole 1/256ths of a bit, so that ties are exact.
"""
from libc.math cimport ceil, round

# A rate at which one row is worth more than the bits of any rule.
cdef double ANY_PRICE = 1e6


cdef class Objective:
    def __cinit__(self, DescriptionLength code not None, *arguments):
        self.code = code

    cdef double cost(self, const Hypothesis* h) noexcept nogil:
        """What the search minimises, for a scored hypothesis."""
        return 0

    cdef Prices prices(self, int64_t errors) noexcept nogil:
        """The prices at which a rule lowers the cost of a list with these errors."""
        return self.tidying_prices()

    cdef Schedule schedule(self, int64_t errors, double luck) noexcept nogil:
        """`luck`, from 0 to 1, makes some children more generous than others."""
        cdef double rate = self.prices(errors).rate * (1 + luck * luck)
        return Schedule(n_rounds=1, growth=rate, polish=rate)

    cdef Prices tidying_prices(self) noexcept nogil:
        """The prices at which only the rules and conditions that change nothing are dropped."""
        return Prices(ANY_PRICE, 1, self.allowed)


cdef class ShortestDescription(Objective):
    """The bits that name the errors, plus `parsimony` times the bits that name the rules."""
    cdef double parsimony

    def __init__(self, code, double parsimony):
        if not parsimony > 0:
            raise ValueError("the parsimony must be positive")
        self.parsimony = parsimony

    cdef double cost(self, const Hypothesis* h) noexcept nogil:
        return round(256 * (self.code.error_bits(self.code.total - h.correct) + self.parsimony * h.bits))

    cdef Prices prices(self, int64_t errors) noexcept nogil:
        return Prices(self.code.error_rate(errors) / self.parsimony, 1, 0)


cdef class ConsistencyFloor(Objective):
    """The fewest bits of rules that get a share of the rows right. `ceiling` is the most weight that any can."""

    def __init__(self, code, double consistency, int64_t ceiling):
        cdef int64_t wanted = <int64_t>ceil(consistency * self.code.total * (1 - 1e-14))
        self.has_floor, self.lowered = True, wanted > ceiling
        self.allowed = self.code.total - min(wanted, ceiling)

    cdef double cost(self, const Hypothesis* h) noexcept nogil:
        cdef int64_t excess = self.code.total - h.correct - self.allowed
        return excess * 2.0**40 if excess > 0 else round(256 * h.bits)

    cdef Schedule schedule(self, int64_t errors, double luck) noexcept nogil:
        """Cheap rules come first, and the price of an error rises only as far as it must."""
        return Schedule(n_rounds=4, growth=self.code.error_rate(errors) * (1 + 3 * luck), polish=ANY_PRICE)


cdef class UserFitness(Objective):
    """The cost that the user's fitness has given a hypothesis. Rules are grown as for `guide`."""
    cdef Objective guide

    def __init__(self, code, Objective guide not None):
        self.guide = guide

    cdef double cost(self, const Hypothesis* h) noexcept nogil:
        return h.cost

    cdef Prices prices(self, int64_t errors) noexcept nogil:
        return self.guide.prices(errors)
