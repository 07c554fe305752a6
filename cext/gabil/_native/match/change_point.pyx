"""Looks for the point in a stream at which the error rates of a model's lines change."""
from libc.math cimport exp, log
from libc.stdint cimport int32_t, int64_t

from gabil._native.data.memory cimport Arena


cdef struct Tally:
    int64_t rows, errors


cdef inline double x_log_x(int64_t x) noexcept nogil:
    return x * log(<double>x) if x > 1 else 0


cdef inline double log_likelihood(int64_t rows, int64_t errors) noexcept nogil:
    if errors == 0:
        return 0
    return x_log_x(errors) + x_log_x(rows - errors) - x_log_x(rows)


cdef inline double log_bayes_factor(Tally whole, Tally late, double unsplit) noexcept nogil:
    """For two error rates against one: the gain in likelihood, less the price of the second rate."""
    cdef int64_t n_early = whole.rows - late.rows
    if late.rows == 0 or n_early == 0:
        return 0
    cdef double split = log_likelihood(late.rows, late.errors) + log_likelihood(n_early, whole.errors - late.errors)
    return split - unsplit - 0.5 * log(1 + <double>late.rows * n_early / whole.rows)


cdef double evidence_of_split(const Tally* wholes, const Tally* lates, const double* unsplit,
                              Py_ssize_t n_lines) noexcept nogil:
    """The better of two accounts: one rate for the model has changed, or the rates of a few lines have.

    Entry `n_lines` of each array is for the whole model.
    """
    cdef double factor, by_line = 0, prior = min(0.5, 2.0 / n_lines)
    cdef Py_ssize_t line
    for line in range(n_lines):
        factor = log_bayes_factor(wholes[line], lates[line], unsplit[line])
        if factor > 30:
            by_line += factor + log(prior)
        elif factor != 0:
            by_line += log(1 - prior + prior * exp(factor))
    return max(by_line, log_bayes_factor(wholes[n_lines], lates[n_lines], unsplit[n_lines]))


def change_point(const int32_t[:] lines not None, const int32_t[:] labels not None,
                 const int32_t[::1] line_labels not None):
    """(rows before the likeliest change, the evidence for it in nats), given each row's line and true label.

    Only splits at distances from the end that grow by 40% are tried, so the cost is two passes over the rows.
    """
    cdef Py_ssize_t row, line, n = lines.shape[0], n_lines = line_labels.shape[0], best_row = 0, next_trial = 1
    cdef double evidence, best = 0
    cdef bint is_wrong
    if labels.shape[0] != n:
        raise ValueError("expected one label per row")
    cdef Arena arena = Arena()
    cdef Tally* wholes = <Tally*>arena.take(2 * (n_lines + 1) * sizeof(Tally))
    cdef Tally* lates = wholes + n_lines + 1
    cdef double* unsplit = <double*>arena.take((n_lines + 1) * sizeof(double))
    for row in range(n):
        line = lines[row]
        if not 0 <= line < n_lines:
            raise ValueError(f"row {row} names a line that the model does not have")
        wholes[line].rows += 1
        wholes[line].errors += labels[row] != line_labels[line]
    for line in range(n_lines):
        wholes[n_lines].rows += wholes[line].rows
        wholes[n_lines].errors += wholes[line].errors
    for line in range(n_lines + 1):
        unsplit[line] = log_likelihood(wholes[line].rows, wholes[line].errors)
    for row in range(n - 1, 0, -1):
        line = lines[row]
        is_wrong = labels[row] != line_labels[line]
        lates[line].rows += 1
        lates[line].errors += is_wrong
        lates[n_lines].errors += is_wrong
        if n - row == next_trial:
            lates[n_lines].rows = next_trial
            evidence = evidence_of_split(wholes, lates, unsplit, n_lines)
            if evidence > best:
                best, best_row = evidence, row
            next_trial += max(1, 2 * next_trial // 5)
    return best_row, best
