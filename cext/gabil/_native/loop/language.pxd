cdef enum:
    ANY_LABEL = -1


cdef struct Language:
    # The hypotheses that a search may form.
    Py_ssize_t max_rules, max_conditions, n_classes
    Py_ssize_t default_label, rule_label  # each may be ANY_LABEL
