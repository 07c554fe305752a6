"""Description lengths, in bits: of rules, and of the rows that they get wrong."""
cimport cython

from gabil._native.data.bits cimport count_bits, has_bit
from gabil._native.data.layout cimport bin_range, next_condition
from gabil._native.data.population cimport Population, rule_at
from gabil._native.data.table cimport Table, count_rows, members

# Tuned charges and factors on the plain code lengths. One set serves all tables.
cdef double RULE_BITS = 1.5
cdef double CONDITION_BITS = 2
cdef double CONDITION_BITS_PER_DOUBLING = 0.9  # of the rows per class, as the BIC charges a parameter
cdef double ROWS_PER_CLASS = 128  # from which those doublings count
cdef double CUT_FACTOR = 0.9
cdef double BITS_PER_DIGIT = 0.7
cdef double FEATURE_FACTOR = 0.9


@cython.final
cdef class DescriptionLength:
    def __cinit__(self, Table table not None, double unit, const double[::1] digits=None):
        """`unit` is the weight of one row. `digits` says, per gene of a bin, how many more digits the threshold
        above it has than is usual for its feature.
        """
        cdef Layout layout = table.layout
        cdef Py_ssize_t i, gene, n_features = 0, n_classes = 0, largest = max(layout.n_features, max(layout.sizes))
        self.layout, self.arena, self.unit, self.n_rows = layout, Arena(), unit, table.total / unit
        self.total = table.total
        if digits is not None and digits.shape[0] != layout.n_genes:
            raise ValueError("expected one number of digits per gene")
        for i in range(table.n_classes):
            n_classes += count_rows(table, members(table, i)) > 0
        self.class_bits = log2(max(n_classes - 1, 1))
        self.log_factorials = <double*>self.arena.take((largest + 1) * 8)
        for i in range(2, largest + 1):
            self.log_factorials[i] = self.log_factorials[i - 1] + log2(i)
        self.cut_bits = <double*>self.arena.take(layout.n_genes * 8)
        for i in range(layout.n_features):
            n_features += layout.features[i].stop - layout.features[i].first > 1
            for gene in range(layout.features[i].first, layout.features[i].first + layout.features[i].n_bins):
                self.cut_bits[gene] = CUT_FACTOR * log2(max(layout.features[i].n_bins - 1, 1))
                if digits is not None:
                    self.cut_bits[gene] = max(0.0, self.cut_bits[gene] + BITS_PER_DIGIT * digits[gene])
        self.choice_bits = <double*>self.arena.take((layout.n_features + 2) * 8)
        cdef double surcharge = CONDITION_BITS + CONDITION_BITS_PER_DOUBLING * log2(
            max(1.0, self.n_rows / max(n_classes, 2) / ROWS_PER_CLASS))
        # Without this, a rule of no conditions would save more in `order_bits` than it costs.
        self.choice_bits[0] = CONDITION_BITS
        for i in range(1, layout.n_features + 2):
            self.choice_bits[i] = surcharge * i
            if i <= n_features:
                self.choice_bits[i] += FEATURE_FACTOR * (
                    self.log_factorials[n_features] - self.log_factorials[i] - self.log_factorials[n_features - i])
            # A condition must never come free, although naming all the features costs less than naming half.
            self.choice_bits[i] = max(self.choice_bits[i], self.choice_bits[i - 1] - 0.75)

    def of_model(self, Population population not None, Py_ssize_t index):
        """The bits of one member's rules."""
        if population.layout != self.layout:
            raise ValueError("the population was made for another table")
        return self.model_bits(population.member(index))

    def of_errors(self, int64_t errors):
        return self.error_bits(errors)

    cdef double set_bits(self, const Feature* feature, Py_ssize_t n_allowed) noexcept nogil:
        """`in` or `not in`, how many values, and which."""
        cdef Py_ssize_t size = feature.stop - feature.first, n_named = max(1, min(n_allowed, size - n_allowed))
        cdef double sign_bits = 1 if size > 2 else 0, size_bits = 1 if n_named > 1 else 0
        return sign_bits + size_bits + max(
            1.0, self.log_factorials[size] - self.log_factorials[n_named] - self.log_factorials[size - n_named])

    cdef double interval_bits(self, const Feature* feature, Py_ssize_t low, Py_ssize_t high,
                              bint missing) noexcept nogil:
        """For the bins [low, high): a bit for the side, one if missing values are allowed, and each threshold."""
        cdef double bits = 2 if missing else 1
        if 0 < low < high:
            bits += self.cut_bits[feature.first + low - 1]
        if low < high < feature.n_bins:
            bits += self.cut_bits[feature.first + high - 1]
        return bits

    cdef double condition_bits(self, const Feature* feature, const uint64_t* rule) noexcept nogil:
        cdef Py_ssize_t low, high
        if not feature.n_bins:
            return self.set_bits(feature, count_bits(rule, feature.first, feature.stop))
        low, high = bin_range(feature, rule)
        return self.interval_bits(
            feature, low, high, feature.first + feature.n_bins < feature.stop and has_bit(rule, feature.stop - 1))

    cdef double rule_bits(self, const uint64_t* rule) noexcept nogil:
        cdef double bits = RULE_BITS
        cdef Py_ssize_t n_conditions = 0
        cdef const Feature* feature = next_condition(self.layout, rule, NULL)
        while feature != NULL:
            bits += self.condition_bits(feature, rule)
            n_conditions += 1
            feature = next_condition(self.layout, rule, feature)
        return bits + self.choice_bits[n_conditions]

    cdef double order_bits(self, Py_ssize_t n_rules) noexcept nogil:
        """What the nth rule saves, since most orders of the rules say the same."""
        return log2(n_rules) if n_rules < 16 else 4

    cdef double model_bits(self, const Hypothesis* h) noexcept nogil:
        cdef double bits = 0
        cdef Py_ssize_t i
        for i in range(h.n_rules):
            bits += self.rule_bits(rule_at(h, i)) - self.order_bits(i + 1)
        return bits

    cdef double error_bits(self, int64_t errors) noexcept nogil:
        """Which rows are wrong and what their classes are; past half of the rows, a flat rate."""
        cdef double n_errors = errors / self.unit, n = min(n_errors, self.n_rows / 2)
        return (log_factorial(self.n_rows) - log_factorial(n) - log_factorial(self.n_rows - n)
                + n_errors * self.class_bits + (n_errors - n) / 8)

    cdef double error_rate(self, int64_t errors) noexcept nogil:
        """The bits that a unit of weight put right saves here. Its floor lets a search leave chance level."""
        cdef double n_errors = errors / self.unit
        return max(1.0, self.class_bits + log2((self.n_rows - n_errors + 0.5) / (n_errors + 0.5))) / self.unit
