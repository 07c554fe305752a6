"""The logistic loss of one class against the rest, and its first two derivatives row by row.

Totals are whole ticks, so a table gives every probability and all sums are sums of integers. The derivatives are
also rounded to bit planes, in which the popcount kernels sum them over any set of rows.
"""
cimport cython
from libc.math cimport exp2, llround, log2
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from gabil._native.additive.card cimport TICKS
from gabil._native.data.bits cimport leading_zeros
from gabil._native.data.table cimport count_rows, intersect, new_bitmap


cdef extern from "short_vectors.h" nogil:
    ctypedef struct four_ticks "int32_quad":
        pass
    void add_where(four_ticks*, four_ticks mask, int32_t)


cdef enum:
    REACH = 19 * TICKS  # beyond this total the probability is within 2 / ONE of its limit, and is held there
    LOSS_UNIT = 1 << 15  # one bit
    N_PLANES = 16        # for the variance, and as many for the residual
    MIDDLE = 1 << (N_PLANES - 1)  # the level that stands for a residual of 0
    MEAN_VARIANCE_BITS = 4


cdef struct Outcome:
    int32_t miss, variance, loss


# By REACH plus the total in favour of the row's own side: the probability of the other side, and so on.
cdef Outcome OUTCOMES[2 * REACH + 1]
# By byte: eight lanes, all ones where the byte has a bit.
cdef four_ticks LANES[256][2]


cdef void fill_tables() noexcept:
    cdef Py_ssize_t i, bit
    cdef double miss
    cdef int32_t lanes[8]
    for i in range(2 * REACH + 1):
        miss = 1 / (1 + exp2((i - REACH) / <double>TICKS))
        OUTCOMES[i] = Outcome(llround(miss * ONE), llround(miss * (1 - miss) * ONE),
                              llround(-log2(1 - miss) * LOSS_UNIT))
    for i in range(256):
        for bit in range(8):
            lanes[bit] = -(i >> bit & 1)
        memcpy(LANES[i], lanes, sizeof(lanes))


fill_tables()


cdef void add_ticks(const uint64_t** covers, const int32_t* ticks, Py_ssize_t n_terms, Py_ssize_t word,
                    int32_t* totals) noexcept nogil:
    """Adds to the totals of the 64 rows in `word` the ticks of each term that covers them."""
    cdef four_ticks sums[8]
    cdef Py_ssize_t half, term, i
    cdef const uint8_t* covered
    # Half a word's sums fit in the vector registers.
    for half in range(2):
        memcpy(sums, totals + 32 * half, sizeof(sums))
        for term in range(n_terms):
            covered = <const uint8_t*>(covers[term] + word) + 4 * half
            for i in range(8):
                add_where(sums + i, LANES[covered[i // 2]][i % 2], ticks[term])
        memcpy(totals + 32 * half, sums, sizeof(sums))


cdef inline int bit_length(int64_t n) noexcept nogil:
    return 64 - leading_zeros(n) if n else 0


cdef inline void swap_blocks(uint64_t* words, int size, uint64_t mask) noexcept nogil:
    cdef int block, i
    cdef uint64_t moved
    for block in range(16 // size):
        for i in range(2 * size * block, 2 * size * block + size):
            moved = (words[i] >> size ^ words[i + size]) & mask
            words[i] ^= moved << size
            words[i + size] ^= moved


cdef inline void transpose(uint64_t* words) noexcept nogil:
    """Transposes the 32 x 32 bits in the low halves of 32 words, and those in the high halves."""
    swap_blocks(words, 16, 0x0000ffff0000ffffULL)
    swap_blocks(words, 8, 0x00ff00ff00ff00ffULL)
    swap_blocks(words, 4, 0x0f0f0f0f0f0f0f0fULL)
    swap_blocks(words, 2, 0x3333333333333333ULL)
    swap_blocks(words, 1, 0x5555555555555555ULL)


cdef inline int64_t sum_levels(Table table, const uint64_t* planes, int n_planes,
                               const uint64_t* rows) noexcept nogil:
    cdef int64_t counts[N_PLANES]
    cdef int64_t levels = 0
    cdef int plane
    memset(counts, 0, sizeof(counts))
    table.kernel.tally(planes, n_planes, table.pitch, rows, table.n_words, 1, 1, counts)
    for plane in range(n_planes):
        levels += counts[plane] << plane
    return levels


@cython.final
cdef class Residuals:
    def __cinit__(self, Table table not None, double unit):
        self.table, self.unit, self.arena = table, unit, Arena()
        self.rows = <Moments*>self.arena.take(table.n_words * 64 * sizeof(Moments))
        self.planes = <uint64_t*>self.arena.take(2 * N_PLANES * table.pitch * 8)
        self.scratch = new_bitmap(table, self.arena)

    cdef double measure(self, const uint64_t** covers, const int32_t* ticks, Py_ssize_t n_terms) noexcept nogil:
        """Sets each row's moments under these terms, and returns the loss in bits."""
        cdef const uint64_t* members = self.table.classes + self.label * self.table.pitch
        cdef const int64_t* weights = self.table.weights
        cdef Moments* rows = self.rows
        cdef int32_t totals[64]
        cdef const Outcome* outcome
        cdef Py_ssize_t word, bit, row
        cdef uint64_t inside
        cdef int64_t side, lead, weight, miss, loss = 0, correct = 0, largest = 0, residual = 0, variance = 0
        for word in range((self.table.n_rows + 63) // 64):
            if self.offsets == NULL:
                memset(totals, 0, sizeof(totals))
            else:
                memcpy(totals, self.offsets + 64 * word, sizeof(totals))
            add_ticks(covers, ticks, n_terms, word, totals)
            inside = members[word]
            for bit in range(min(64, self.table.n_rows - 64 * word)):
                # The classes come in no order, so a branch on them would often be mispredicted.
                row, side = 64 * word + bit, 2 * <int64_t>(inside >> bit & 1) - 1
                lead = side * totals[bit]
                outcome = OUTCOMES + REACH + max(-REACH, min(REACH, lead))
                weight = 1 if weights == NULL else weights[row]
                miss = weight * outcome.miss
                rows[row] = Moments(side * miss, weight * outcome.variance)
                residual += side * miss
                variance += weight * outcome.variance
                largest = max(largest, miss)
                loss += weight * outcome.loss
                # At even odds the earlier class wins.
                correct += weight if 2 * lead > side else 0
        self.total, self.correct, self.largest = Moments(residual, variance), correct, largest
        return loss / (self.unit * LOSS_UNIT)

    cdef void quantise(self) noexcept nogil:
        """Rounds the moments to planes. Each row passes its rounding error on to the next, so sums are unbiased."""
        # No variance exceeds its residual, and a spare bit leaves room for the error passed on.
        cdef int residual_shift = max(0, bit_length(self.largest) + 2 - N_PLANES)
        cdef int variance_shift = max(residual_shift,
                                      bit_length(self.total.variance // self.table.n_rows) - MEAN_VARIANCE_BITS)
        cdef int64_t residual = 0, variance = 0, level, residual_levels = 0, variance_levels = 0
        cdef uint64_t levels[64]
        cdef uint64_t used = 0
        cdef const Moments* row = self.rows
        cdef uint64_t* planes = self.planes
        cdef Py_ssize_t word, i, pitch = self.table.pitch
        for word in range((self.table.n_rows + 63) // 64):
            for i in range(64):
                residual += row[i].residual
                variance += row[i].variance
                level = MIDDLE + (residual >> residual_shift) - residual_levels
                levels[i] = level << N_PLANES | (variance >> variance_shift) - variance_levels
                residual_levels, variance_levels = residual >> residual_shift, variance >> variance_shift
            row += 64
            for i in range(32):
                levels[i] |= levels[i + 32] << 32
                used |= levels[i]
            transpose(levels)
            for i in range(2 * N_PLANES):
                planes[i * pitch + word] = levels[i]
        self.residual_shift, self.variance_shift = residual_shift, variance_shift
        # The kernel counts four planes at a time.
        self.n_variance_planes = (bit_length((used | used >> 32) & 0xffff) + 3) // 4 * 4

    cdef double residual(self, const uint64_t* rows) noexcept nogil:
        """The sum over `rows` of y - p, from the planes."""
        cdef int64_t levels = sum_levels(self.table, self.planes + N_PLANES * self.table.pitch, N_PLANES, rows)
        return (levels - MIDDLE * count_rows(self.table, rows)) * (1LL << self.residual_shift) / (self.unit * ONE)

    cdef double variance(self, const uint64_t* a, const uint64_t* b) noexcept nogil:
        """The sum over the rows in both bitmaps of p (1 - p), from the planes."""
        intersect(self.table, self.scratch, a, b)
        cdef int64_t levels = sum_levels(self.table, self.planes, self.n_variance_planes, self.scratch)
        return (levels << self.variance_shift) / (self.unit * ONE)
