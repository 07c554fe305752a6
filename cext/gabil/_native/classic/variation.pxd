from libc.stdint cimport uint64_t

from gabil._native.data.layout cimport Feature, Layout
from gabil._native.data.population cimport Hypothesis
from gabil._native.loop.language cimport Language


cdef struct Cuts:
    # Two cuts in a parent, each just before gene `offsets[i]` of rule `rules[i]`.
    Py_ssize_t rules[2]
    Py_ssize_t offsets[2]


cdef struct Mutator:
    # `gap` counts the genes before the next mutation. It runs on from one hypothesis to the next.
    # Gaps are drawn many at a time, so that no branch waits for a logarithm.
    double scale
    Py_ssize_t gap, n_drawn
    Py_ssize_t drawn[32]


cdef int randomise(Layout layout, const Language* language, uint64_t* rng, Hypothesis* h,
                   Py_ssize_t n_rules) except -1 nogil
cdef int cross(Layout layout, Py_ssize_t max_rules, uint64_t* rng, const Hypothesis* a, const Hypothesis* b,
               Hypothesis* first, Hypothesis* second) except -1 nogil
cdef Mutator new_mutator(double rate, uint64_t* rng) noexcept nogil
cdef void flip_genes(Layout layout, const Language* language, Mutator* mutator, uint64_t* rng,
                     Hypothesis* h) noexcept nogil
cdef const Feature* random_constrained(Layout layout, uint64_t* rng, const uint64_t* rule) noexcept nogil
cdef void add_alternative(Layout layout, uint64_t* rng, Hypothesis* h) noexcept nogil
cdef void drop_condition(Layout layout, uint64_t* rng, Hypothesis* h) noexcept nogil


cdef inline void mutate(Layout layout, const Language* language, Mutator* mutator, uint64_t* rng,
                        Hypothesis* h) noexcept nogil:
    if mutator.gap < h.n_rules * layout.n_genes:
        flip_genes(layout, language, mutator, rng, h)
    mutator.gap -= h.n_rules * layout.n_genes
