# The hypotheses that a search may form.
from libc.stdint cimport int8_t, uint64_t

from gabil._native.data.bits cimport count_bits, has_bit
from gabil._native.data.layout cimport Feature, Layout, bin_range, next_condition


cdef enum:
    ANY_LABEL = -1


cdef struct Language:
    Py_ssize_t max_rules, max_conditions, n_classes
    Py_ssize_t default_label, rule_label  # each may be ANY_LABEL
    Py_ssize_t max_total_conditions
    Py_ssize_t min_rows                   # that a rule must decide, whatever their weights
    Py_ssize_t max_values                 # that a condition may name
    bint equality_only
    const int8_t* monotonic               # per feature, 1, -1 or 0 for the probability of `pos_label`; or NULL
    Py_ssize_t pos_label
    const int8_t* pooled                  # per feature, whether its last gene stands for all other values; or NULL


cdef inline Language plain_language(Py_ssize_t max_rules, Py_ssize_t max_conditions, Py_ssize_t n_classes,
                                    Py_ssize_t default_label, Py_ssize_t rule_label) noexcept nogil:
    return Language(max_rules, max_conditions, n_classes, default_label, rule_label, max_total_conditions=1LL << 60,
                    min_rows=0, max_values=65536, equality_only=False, monotonic=NULL, pos_label=0,
                    pooled=NULL)


cdef inline bint restricts_conditions(const Language* language) noexcept nogil:
    return language.equality_only or language.max_values < 65535 or language.monotonic != NULL


cdef inline bint allows_set(const Language* language, Py_ssize_t size, Py_ssize_t n_allowed) noexcept nogil:
    """A condition names the values that it allows or those that it forbids, whichever are fewer."""
    if language.equality_only:
        return n_allowed == 1
    return min(n_allowed, size - n_allowed) <= language.max_values


cdef inline int open_side(const Language* language, Py_ssize_t feature, Py_ssize_t label) noexcept nogil:
    """1 if a rule for the label must allow the feature's highest values, -1 if its lowest, and otherwise 0."""
    if language.monotonic == NULL:
        return 0
    return language.monotonic[feature] if label == language.pos_label else -language.monotonic[feature]


cdef inline bint allows_condition(const Language* language, Layout layout, const Feature* feature,
                                  const uint64_t* rule) noexcept nogil:
    cdef Py_ssize_t low, high, size = feature.stop - feature.first
    cdef int side = open_side(language, feature - layout.features, rule[layout.n_words])
    if feature.n_bins:
        low, high = bin_range(feature, rule)
        return side == 0 or low == high or (high == feature.n_bins if side > 0 else low == 0)
    # The only nominal features with a direction are booleans, whose first two genes are False and True.
    if size > 1 and side * (has_bit(rule, feature.first + 1) - has_bit(rule, feature.first)) < 0:
        return False
    cdef Py_ssize_t n_allowed = count_bits(rule, feature.first, feature.stop)
    if language.pooled == NULL or not language.pooled[feature - layout.features]:
        return allows_set(language, size, n_allowed)
    # "All other values" have no name, so a condition that allows them must name what it forbids.
    if has_bit(rule, feature.stop - 1):
        return not language.equality_only and size - n_allowed <= language.max_values
    return n_allowed <= (1 if language.equality_only else language.max_values)


cdef inline bint allows_conditions(const Language* language, Layout layout, const uint64_t* rule) noexcept nogil:
    if not restricts_conditions(language):
        return True
    cdef const Feature* feature = next_condition(layout, rule, NULL)
    while feature != NULL and allows_condition(language, layout, feature, rule):
        feature = next_condition(layout, rule, feature)
    return feature == NULL
