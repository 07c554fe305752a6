from libc.stdint cimport int64_t

from gabil._native.data.population cimport Hypothesis
from gabil._native.guided.description_length cimport DescriptionLength


cdef struct Prices:
    # What rows are worth to a rule.
    double rate      # bits per unit of weight put right
    int64_t caution  # how many gains it takes to make up for one loss
    int64_t allowed  # errors up to this weight cost nothing


cdef struct Schedule:
    # The rates at which a child regrows its rules and then polishes them. Each round of growth quadruples its rate.
    int n_rounds
    double growth, polish


cdef class Objective:
    cdef DescriptionLength code
    cdef int64_t allowed
    cdef bint has_floor  # it asks for at most `allowed` errors, which a search can meet or miss
    cdef bint lowered    # it asked for fewer errors than the rows permit, and `allowed` is the least that they do

    cdef double cost(self, const Hypothesis* h) noexcept nogil
    cdef Prices prices(self, int64_t errors) noexcept nogil
    cdef Schedule schedule(self, int64_t errors, double luck) noexcept nogil
    cdef Prices tidying_prices(self) noexcept nogil
