"""Which rules a scorecard may hold, and the bits that it takes to name them."""
cimport cython
from libc.math cimport log2

from gabil._native.data.bits cimport count_bits, has_bit
from gabil._native.data.layout cimport bin_range, count_conditions, next_condition
from gabil._native.loop.language cimport allows_set, open_side

# Surcharges on the plain code lengths, for the many candidates that a search tries. One set serves all tables.
cdef double CONDITION_BITS = 1
cdef double CUT_FACTOR = 1.5
cdef double SECOND_CUT_BITS = 3
cdef double SET_FACTOR = 2  # on what a set takes beyond its first value
cdef double AND_BITS = 6


@cython.final
cdef class Grammar:
    def __cinit__(self, Layout layout not None, Py_ssize_t n_fixed, pooled):
        """`pooled` holds a flag per feature. The search sets `language`, which cannot pass through Python."""
        cdef Py_ssize_t i, n_features = 0, largest = max(layout.sizes)
        self.layout, self.n_fixed, self.prior_scale, self.arena = layout, n_fixed, 1, Arena()
        self.pooled = <bint*>self.arena.take(layout.n_features * sizeof(bint))
        self.cut_bits = <double*>self.arena.take(layout.n_features * sizeof(double))
        for i in range(layout.n_features):
            self.pooled[i] = pooled[i]
            self.cut_bits[i] = CUT_FACTOR * log2(max(layout.features[i].n_bins - 1, 1))
            n_features += layout.features[i].stop - layout.features[i].first > 1
        self.feature_bits = CONDITION_BITS + log2(max(n_features, 1))
        self.log_factorials = <double*>self.arena.take((largest + 1) * sizeof(double))
        for i in range(2, largest + 1):
            self.log_factorials[i] = self.log_factorials[i - 1] + log2(i)

    cdef double set_bits(self, const Feature* feature, Py_ssize_t n_named) noexcept nogil:
        cdef Py_ssize_t size = feature.stop - feature.first
        cdef double choices = (
            self.log_factorials[size] - self.log_factorials[n_named] - self.log_factorials[size - n_named])
        cdef double first = self.log_factorials[size] - self.log_factorials[size - 1]
        return self.feature_bits + (first if size > 2 else 0) + SET_FACTOR * max(0.0, choices - first)

    cdef double interval_bits(self, const Feature* feature, Py_ssize_t n_cuts, bint missing) noexcept nogil:
        cdef double bits = self.feature_bits + n_cuts * self.cut_bits[feature - self.layout.features]
        if n_cuts == 2:
            bits += SECOND_CUT_BITS
        return bits + 1 if missing else bits

    cdef double rule_bits(self, const uint64_t* rule) noexcept nogil:
        cdef double bits = -AND_BITS
        cdef Py_ssize_t low, high, size, n_allowed
        cdef const Feature* feature = next_condition(self.layout, rule, NULL)
        while feature != NULL:
            size = feature.stop - feature.first
            bits += AND_BITS
            if feature.n_bins:
                low, high = bin_range(feature, rule)
                bits += self.interval_bits(
                    feature, (0 < low < high) + (high < feature.n_bins), size > feature.n_bins)
            else:
                n_allowed = count_bits(rule, feature.first, feature.stop)
                bits += self.set_bits(feature, min(n_allowed, size - n_allowed))
            feature = next_condition(self.layout, rule, feature)
        return bits

    cdef int interval_sign(self, const Feature* feature, Py_ssize_t low, Py_ssize_t high) noexcept nogil:
        """The sign that keeps points for the bins [low, high) monotonic."""
        cdef int direction = open_side(&self.language, feature - self.layout.features, 1), sign = ANY_SIGN
        if direction == 0 or low >= high:
            return ANY_SIGN
        if low > 0:
            sign |= POSITIVE if direction > 0 else NEGATIVE
        if high < feature.n_bins:
            sign |= NEGATIVE if direction > 0 else POSITIVE
        return sign

    cdef int boolean_sign(self, const Feature* feature, int lean) noexcept nogil:
        """Booleans are the only nominal features with a direction. `lean` is 1 for True alone, -1 for False alone."""
        cdef int direction = lean * open_side(&self.language, feature - self.layout.features, 1)
        return ANY_SIGN if direction == 0 else POSITIVE if direction > 0 else NEGATIVE

    cdef int rule_sign(self, const uint64_t* rule) noexcept nogil:
        """A sum of rules that are each monotonic in a feature is monotonic in it."""
        cdef int sign = ANY_SIGN
        cdef Py_ssize_t low, high
        cdef const Feature* feature = next_condition(self.layout, rule, NULL)
        while feature != NULL:
            if feature.n_bins:
                low, high = bin_range(feature, rule)
                sign |= self.interval_sign(feature, low, high)
            elif feature.stop - feature.first > 1:
                sign |= self.boolean_sign(feature, has_bit(rule, feature.first + 1) - has_bit(rule, feature.first))
            feature = next_condition(self.layout, rule, feature)
        return sign

    cdef bint may_name(self, const Feature* feature, Py_ssize_t n_allowed, bint allows_last) noexcept nogil:
        cdef Py_ssize_t size = feature.stop - feature.first
        if not self.pooled[feature - self.layout.features]:
            return allows_set(&self.language, size, n_allowed)
        # The pooled values cannot be named, so the condition names those on the other side.
        if self.language.equality_only:
            return n_allowed == 1 and not allows_last
        return (size - n_allowed if allows_last else n_allowed) <= self.language.max_values

    cdef bint allows(self, const uint64_t* rule) noexcept nogil:
        """Whether the search may form the rule, the rows that it covers aside."""
        cdef const Feature* feature = next_condition(self.layout, rule, NULL)
        while feature != NULL:
            if not feature.n_bins and not self.may_name(
                    feature, count_bits(rule, feature.first, feature.stop), has_bit(rule, feature.stop - 1)):
                return False
            feature = next_condition(self.layout, rule, feature)
        return (0 < count_conditions(self.layout, rule) <= self.language.max_conditions
                and self.rule_sign(rule) != NO_SIGN)
