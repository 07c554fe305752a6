"""The best condition on a feature, from the weight per value of the rows that a rule would put right
(its gains) and wrong (its losses)."""
cimport cython
from libc.math cimport INFINITY
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memset

from gabil._native.data.bits cimport fill_bits, find_bit, lowest_bit, set_bit
from gabil._native.data.kernels cimport BLOCK_WORDS
from gabil._native.data.layout cimport allow_only
from gabil._native.data.table cimport count_rows, intersect, new_bitmap, row_weight
from gabil._native.loop.random_numbers cimport below

# A tally of more rows than twice this reads a sample of the blocks. Its user verifies the outcome exactly.
cdef Py_ssize_t SAMPLE_ROWS = 8192
# Imagined losses, which keep a condition that holds few rows from looking pure.
cdef double PRIOR = 4.0


cdef enum:
    RUN_ROWS = 128


cdef extern from * nogil:
    void prefetch "__builtin_prefetch"(const void*)


cdef inline double rough_log2(double x) noexcept nogil:
    """Within 0.008, and several times as fast as the library's."""
    cdef int64_t pattern
    memcpy(&pattern, &x, 8)
    cdef double mantissa = (pattern & 0xfffffffffffffLL) * (1.0 / 4503599627370496.0)
    return (pattern >> 52) - 1023 + mantissa * (1.3466 - 0.3466 * mantissa)


cdef inline double information(double gain, double loss, double base, double unit) noexcept nogil:
    """FOIL's gain, in bits times `unit`, over a rule whose log precision is `base`."""
    return gain * (rough_log2(gain / (gain + loss + PRIOR * unit)) - base)


cdef int compare(const void* a, const void* b) noexcept nogil:
    cdef const Ranked* x = <const Ranked*>a
    cdef const Ranked* y = <const Ranked*>b
    return (x.key < y.key) - (x.key > y.key) or (x.value > y.value) - (x.value < y.value)


cdef inline void sort_down(Ranked* items, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef Ranked item
    if n > 32:
        qsort(items, n, sizeof(Ranked), compare)
        return
    for i in range(1, n):
        item, j = items[i], i
        while j and items[j - 1].key < item.key:
            items[j] = items[j - 1]
            j -= 1
        items[j] = item


cdef void add_rows(Table table, const Py_ssize_t* rows, Py_ssize_t n_rows, const Feature* features,
                   Py_ssize_t n_features, int64_t scale, int64_t* out) noexcept nogil:
    """Adds each row's weight to its value of each feature, four rows at a time."""
    cdef const uint16_t* first_codes = table.codes + (features - table.layout.features)
    cdef const uint16_t* codes[4]
    cdef int64_t weights[4]
    cdef int64_t* counts
    cdef Py_ssize_t i, f, row, start = 0
    while start < n_rows:
        for i in range(4):
            row = rows[min(start + i, n_rows - 1)]
            codes[i] = first_codes + row * table.layout.n_features
            weights[i] = scale * row_weight(table, row) * (start + i < n_rows)
        for f in range(n_features):
            counts = out + features[f].first
            for i in range(4):
                counts[codes[i][f]] += weights[i]
        start += 4


@cython.final
cdef class ConditionScan:
    def __cinit__(self, Table table not None, DescriptionLength code not None):
        self.table, self.code, self.arena = table, code, Arena()
        self.gains = <int64_t*>self.arena.take(2 * table.layout.n_genes * 8)
        self.losses = self.gains + table.layout.n_genes
        self.proposal = <uint64_t*>self.arena.take(table.layout.stride * 8)
        self.ranking = <Ranked*>self.arena.take(max(table.layout.sizes) * sizeof(Ranked))
        self.scratch = new_bitmap(table, self.arena)

    cdef void tally(self, const uint64_t* rows, const Feature* only, int64_t scale, uint64_t* rng,
                    int64_t* out) noexcept nogil:
        """`scale` times the weight of `rows` per value of one feature or all, by bitmaps or rows as is cheaper."""
        cdef const Feature* feature = only
        if only == NULL:
            feature = self.table.layout.features
        cdef const Feature* end = feature + (self.table.layout.n_features if only == NULL else 1)
        cdef Py_ssize_t p, gene, n_genes = (end - 1).stop - feature.first
        cdef Py_ssize_t n_rows = count_rows(self.table, rows), n_planes = max(self.table.targets.n_planes, 1)
        cdef Py_ssize_t step = max(1, n_rows // SAMPLE_ROWS), word = below(rng, step) * BLOCK_WORDS
        cdef Py_ssize_t n_blocks = self.table.n_words // BLOCK_WORDS
        cdef int64_t by_rows = n_rows * (end - feature + 4) // step + 4 * n_blocks
        cdef int64_t by_bitmaps = n_genes * n_planes * (n_blocks // step + 2)
        cdef const uint64_t* weighed = rows
        scale *= step
        memset(out + feature.first, 0, n_genes * 8)
        if by_rows < by_bitmaps or (only != NULL and only.bitmap < 0):
            self.work += by_rows + 3 * n_genes
            self.tally_rows(rows, feature, end, word, step, scale, out)
            return
        self.work += by_bitmaps + 3 * n_genes
        cdef const Feature* stop
        while feature < end:
            stop = feature + 1
            if feature.bitmap < 0:
                self.tally_rows(rows, feature, stop, word, step, scale, out)
                feature = stop
                continue
            while stop < end and stop.bitmap >= 0:
                stop += 1
            for p in range(n_planes):
                if self.table.weights != NULL:
                    intersect(self.table, self.scratch, rows, self.table.targets.planes + p * self.table.pitch)
                    weighed = self.scratch
                self.table.kernel.tally(
                    self.table.bitmaps + feature.bitmap * self.table.pitch + word, (stop - 1).stop - feature.first,
                    self.table.pitch, weighed + word, self.table.n_words - word, step,
                    scale * (self.table.plane_weights[p] if self.table.weights != NULL else 1), out + feature.first)
            while feature < stop:
                for gene in range(feature.first + feature.n_bins - 1, feature.first, -1):
                    out[gene] -= out[gene - 1]
                feature += 1

    cdef void tally_rows(self, const uint64_t* rows, const Feature* feature, const Feature* end, Py_ssize_t word,
                         Py_ssize_t step, int64_t scale, int64_t* out) noexcept nogil:
        """Lists a run of rows and fetches their codes before it counts any, so that cache misses overlap."""
        cdef Py_ssize_t w, n = 0, n_features = self.table.layout.n_features
        cdef const uint16_t* codes = self.table.codes + (feature - self.table.layout.features)
        cdef uint64_t left
        cdef Py_ssize_t listed[RUN_ROWS + 64]
        while word < self.table.n_words:
            for w in range(word, word + BLOCK_WORDS):
                left = rows[w]
                while left:
                    listed[n] = w * 64 + lowest_bit(left)
                    prefetch(codes + listed[n] * n_features)
                    prefetch(codes + listed[n] * n_features + (end - feature) - 1)
                    left &= left - 1
                    n += 1
                if n >= RUN_ROWS:
                    add_rows(self.table, listed, n, feature, end - feature, scale, out)
                    n = 0
            word += step * BLOCK_WORDS
        add_rows(self.table, listed, n, feature, end - feature, scale, out)

    cdef double fit(self, const Feature* feature, double rate, double to_beat) noexcept nogil:
        """The condition that saves most: `rate` bits per unit of net loss shed, less its own bits.

        It is proposed, and its saving returned, only if that exceeds `to_beat`.
        """
        if feature.n_bins:
            return self.fit_interval(feature, rate, to_beat)
        return self.fit_set(feature, rate, to_beat)

    cdef double fit_set(self, const Feature* feature, double rate, double to_beat) noexcept nogil:
        cdef Py_ssize_t i, size = feature.stop - feature.first, best = 0
        cdef int64_t net, harm = 0
        cdef double saving, shed = 0
        for i in range(size):
            net = self.gains[feature.first + i] - self.losses[feature.first + i]
            self.ranking[i] = Ranked(net, i)
            harm -= min(net, 0)
        if rate * harm - 1 <= to_beat:
            return to_beat
        sort_down(self.ranking, size)
        for i in range(size - 1, 0, -1):
            shed -= self.ranking[i].key
            saving = rate * shed - self.code.set_bits(feature, i)
            if saving > to_beat:
                to_beat, best = saving, i
        if best:
            fill_bits(self.proposal, feature.first, feature.stop, False)
            for i in range(best):
                set_bit(self.proposal, feature.first + self.ranking[i].value)
        return to_beat

    cdef double fit_interval(self, const Feature* feature, double rate, double to_beat) noexcept nogil:
        cdef const int64_t* gains = self.gains + feature.first
        cdef const int64_t* losses = self.losses + feature.first
        cdef Py_ssize_t i, shape, low, high, end, n = feature.n_bins
        # `net` runs over the bins below a cut. The best interval lies between a trough and a later peak.
        cdef int64_t net = 0, peak = -(1LL << 62), trough = 1LL << 62, rise = -(1LL << 62)
        cdef Py_ssize_t at_peak = n, at_trough = 0, rise_from = 0, rise_to = n
        for i in range(1, n):
            net += gains[i - 1] - losses[i - 1]
            if net - trough > rise:
                rise, rise_from, rise_to = net - trough, at_trough, i
            if net > peak:
                peak, at_peak = net, i
            if net < trough:
                trough, at_trough = net, i
        net += gains[n - 1] - losses[n - 1]
        cdef bint has_missing = feature.first + n < feature.stop, missing, keep_missing = False
        cdef int64_t absent = gains[n] - losses[n] if has_missing else 0
        cdef int64_t[5] kept = [peak, net - trough, rise, net, 0]
        cdef Py_ssize_t best = -1
        cdef double saving
        for shape in range(5 if has_missing else 3):
            # The last two shapes are "is not missing" and "is missing".
            missing = shape == 4 or (shape < 3 and rate * absent > 1)
            saving = rate * (kept[shape] - net - (0 if missing else absent)) - self.code.interval_bits(
                feature, (shape < 3) + (shape == 2), missing)
            if saving > to_beat:
                to_beat, best, keep_missing = saving, shape, missing
        if best < 0:
            return to_beat
        low = at_trough if best == 1 else rise_from if best == 2 else 0
        high = at_peak if best == 0 else rise_to if best == 2 else n if best < 4 else 0
        # Where bins are neutral, a threshold goes to the middle of them.
        end = low
        while 0 < end < high - 1 and gains[end] == losses[end]:
            end += 1
        low, end = (low + end) // 2, high
        while 0 < end < n - 1 and gains[end] == losses[end]:
            end += 1
        fill_bits(self.proposal, feature.first, feature.stop, True)
        allow_only(self.proposal, feature, low, (high + end + 1) // 2)
        if keep_missing:
            set_bit(self.proposal, feature.stop - 1)
        return to_beat

    cdef const Feature* specialise(self, const uint64_t* rule, const uint16_t* seed, bint may_add, double price,
                                   uint64_t* rng) noexcept nogil:
        """Proposes the most informative condition that keeps the row `seed`, at `price` per bit of its own.

        Returns its feature, or NULL if no condition sheds a loss.
        """
        cdef Py_ssize_t i, f, n_features = self.table.layout.n_features, start = below(rng, n_features)
        cdef const Feature* feature = self.table.layout.features
        cdef const Feature* best = NULL
        cdef double gain = 0, loss = 0, promise, to_beat = -INFINITY
        for i in range(feature.stop):
            gain, loss = gain + self.gains[i], loss + self.losses[i]
        cdef double base = rough_log2(gain / (gain + loss + PRIOR * self.code.unit))
        for i in range(n_features):
            f = start + i if start + i < n_features else start + i - n_features
            feature = self.table.layout.features + f
            if not may_add and find_bit(rule, feature.first, feature.stop, False) == feature.stop:
                continue
            # Passing over half of the features varies the rules that one row can grow.
            if best != NULL and below(rng, 2):
                continue
            if feature.n_bins:
                promise = self.specialise_interval(feature, seed[f], base, price * self.code.unit, to_beat)
            else:
                promise = self.specialise_set(feature, seed[f], base, price * self.code.unit, to_beat)
            if promise > to_beat:
                to_beat, best = promise, feature
        return best

    cdef double specialise_set(self, const Feature* feature, Py_ssize_t seed, double base, double price,
                               double to_beat) noexcept nogil:
        cdef const int64_t* gains = self.gains + feature.first
        cdef const int64_t* losses = self.losses + feature.first
        cdef Py_ssize_t i, gene, n = 0, best = -1, size = feature.stop - feature.first
        cdef double promise, gain = gains[seed], loss = losses[seed], all_loss = loss
        for i in range(size):
            if i != seed and gains[i] + losses[i]:
                self.ranking[n] = Ranked(gains[i] / <double>(gains[i] + losses[i]) if size > 2 else 0, i)
                all_loss += losses[i]
                n += 1
        sort_down(self.ranking, n)
        for i in range(n):
            if loss == all_loss:
                break
            promise = information(gain, loss, base, self.code.unit) - price * self.code.set_bits(
                feature, min(i + 1, n - i))
            if promise > to_beat:
                to_beat, best = promise, i
            gain, loss = gain + gains[self.ranking[i].value], loss + losses[self.ranking[i].value]
        if best >= 0:
            # Values without rows side with the longer list, which the condition need not name.
            fill_bits(self.proposal, feature.first, feature.stop, n - best < best + 1)
            set_bit(self.proposal, feature.first + seed)
            for i in range(n):
                gene = feature.first + self.ranking[i].value
                fill_bits(self.proposal, gene, gene + 1, i < best)
        return to_beat

    cdef double specialise_interval(self, const Feature* feature, Py_ssize_t seed, double base, double price,
                                    double to_beat) noexcept nogil:
        cdef const int64_t* gains = self.gains + feature.first
        cdef const int64_t* losses = self.losses + feature.first
        cdef Py_ssize_t i, low = -1, high = -1, n = feature.n_bins
        cdef int64_t gain = 0, loss = 0, all_gain = 0, all_loss = 0
        cdef double promise, unit = self.code.unit, cost = price * self.code.interval_bits(feature, 1, False)
        for i in range(n):
            all_gain, all_loss = all_gain + gains[i], all_loss + losses[i]
        if seed == n:
            promise = information(gains[n], losses[n], base, unit) - price
            if all_loss and promise > to_beat:
                to_beat, low, high = promise, n, n + 1
        elif feature.first + n < feature.stop and losses[n]:
            promise = information(all_gain, all_loss, base, unit) - price
            if promise > to_beat:
                to_beat, low, high = promise, 0, n
        # A cut is worth trying only where the next bin beyond it holds a loss.
        for i in range(1, n if seed < n else 0):
            gain, loss = gain + gains[i - 1], loss + losses[i - 1]
            if i <= seed:
                if losses[i - 1]:
                    promise = information(all_gain - gain, all_loss - loss, base, unit) - cost
                    if promise > to_beat:
                        to_beat, low, high = promise, i, n
            elif losses[i]:
                promise = information(gain, loss, base, unit) - cost
                if promise > to_beat:
                    to_beat, low, high = promise, 0, i
        if low >= 0:
            fill_bits(self.proposal, feature.first, feature.stop, True)
            allow_only(self.proposal, feature, low, high)
        return to_beat
