"""The weight of a set of rows per value of some features.

A feature with few values is counted on its bitmaps, and one with many from the rows' codes. Both give the same sums.
"""
cimport cython
from libc.stdint cimport uint16_t
from libc.string cimport memset

from gabil._native.data.bits cimport lowest_bit, set_bit
from gabil._native.data.kernels cimport BLOCK_WORDS
from gabil._native.data.platform cimport prefetch
from gabil._native.data.table cimport count_rows, intersect, new_bitmap, row_weight
from gabil._native.loop.random_numbers cimport below

# What it costs to find a row and to count one of its codes, where a block of a bitmap costs 1.
cdef double ROW_COST = 2
cdef double CODE_COST = 0.6


cdef enum:
    RUN_ROWS = 128
    RUN_WORDS = 128


cdef struct Word:
    uint64_t rows
    Py_ssize_t first_row


cdef inline bint has_few_values(const Feature* feature, Py_ssize_t most_values) noexcept nogil:
    return feature.bitmap >= 0 and feature.stop - feature.first <= most_values


cdef void add_rows(Table table, const Py_ssize_t* rows, Py_ssize_t n_rows, const Column* columns,
                   Py_ssize_t n_columns, int64_t scale, int64_t* out) noexcept nogil:
    """Adds each row's weight to its value in each column, four rows at a time."""
    cdef Py_ssize_t i, c, index, row, start = 0
    cdef const uint16_t* codes[4]
    cdef int64_t weights[4]
    cdef int64_t* counts
    while start < n_rows:
        for i in range(4):
            row = rows[min(start + i, n_rows - 1)]
            codes[i] = table.codes + row * table.layout.n_features
            weights[i] = scale * row_weight(table, row) * (start + i < n_rows)
        for c in range(n_columns):
            counts, index = out + columns[c].first, columns[c].index
            for i in range(4):
                counts[codes[i][index]] += weights[i]
        start += 4


@cython.final
cdef class Tally:
    def __cinit__(self, Table table not None):
        self.table, self.arena = table, Arena()
        self.features = <const Feature**>self.arena.take(table.layout.n_features * sizeof(void*))
        self.columns = <Column*>self.arena.take(table.layout.n_features * sizeof(Column))
        self.scratch = new_bitmap(table, self.arena)

    def of(self, mask, features, Py_ssize_t sample_rows, uint64_t seed):
        """For tests: the weight of the masked rows per gene, which is 0 for the features that are not listed."""
        cdef uint64_t* rows = new_bitmap(self.table, self.arena)
        cdef int64_t* out = <int64_t*>self.arena.take(self.table.layout.n_genes * sizeof(int64_t))
        cdef Py_ssize_t index
        begin_choice(self, max(1, sample_rows))
        for index in range(self.table.layout.n_features):
            if index in features:
                choose(self, self.table.layout.features + index)
        for index in range(self.table.n_rows):
            if mask[index]:
                set_bit(rows, index)
        self.count(rows, 1, &seed, out)
        return [out[index] for index in range(self.table.layout.n_genes)]

    cdef void count(self, const uint64_t* rows, int64_t scale, uint64_t* rng, int64_t* out) noexcept nogil:
        """Sets `out`, for the genes of the chosen features, to `scale` times the weight of the rows."""
        cdef Py_ssize_t i, n_columns = 0, n_rows = count_rows(self.table, rows)
        cdef Py_ssize_t n_blocks = self.table.n_words // BLOCK_WORDS, step = max(1, n_rows // self.sample_rows)
        cdef Sample sample = Sample(below(rng, step) * BLOCK_WORDS, step)
        cdef const Feature* feature
        cdef double per_value = max(self.table.targets.n_planes, 1) * (n_blocks // step + 2)
        cdef double per_column = CODE_COST * n_rows / step
        cdef double saving = -ROW_COST * n_rows / step - 4 * n_blocks // step  # of reading codes at all
        cdef Py_ssize_t most_values = <Py_ssize_t>(per_column / per_value) + 1
        cdef bint needs_codes = False
        for i in range(self.n_features):
            feature = self.features[i]
            memset(out + feature.first, 0, (feature.stop - feature.first) * 8)
            if not has_few_values(feature, most_values):
                self.columns[n_columns] = Column(feature - self.table.layout.features, feature.first)
                n_columns += 1
                saving += (feature.stop - feature.first - 1) * per_value - per_column
                needs_codes |= feature.bitmap < 0
        if saving <= 0 and not needs_codes:
            n_columns, most_values = 0, self.table.layout.n_genes
        if n_columns:
            self.count_codes(rows, n_columns, sample, scale * step, out)
        if n_columns < self.n_features:
            self.count_bitmaps(rows, most_values, sample, scale * step, out)

    cdef void count_bitmaps(self, const uint64_t* rows, Py_ssize_t most_values, Sample sample, int64_t scale,
                            int64_t* out) noexcept nogil:
        """Every row has one value of each feature, so the last value gets the weight that the others leave."""
        cdef Py_ssize_t i, p, gene, pitch = self.table.pitch, n_words = self.table.n_words - sample.word
        cdef const Feature* feature
        cdef const uint64_t* weighed = rows + sample.word
        cdef int64_t weight = scale, total = 0, left
        for p in range(max(self.table.targets.n_planes, 1)):
            if self.table.weights != NULL:
                intersect(self.table, self.scratch, rows, self.table.targets.planes + p * pitch)
                weighed, weight = self.scratch + sample.word, scale * self.table.plane_weights[p]
            self.table.kernel.tally(weighed, 1, pitch, weighed, n_words, sample.step, weight, &total)
            for i in range(self.n_features):
                feature = self.features[i]
                if has_few_values(feature, most_values):
                    self.table.kernel.tally(self.table.bitmaps + feature.bitmap * pitch + sample.word,
                                            feature.stop - feature.first - 1, pitch, weighed, n_words, sample.step,
                                            weight, out + feature.first)
        for i in range(self.n_features):
            feature, left = self.features[i], total
            if has_few_values(feature, most_values):
                # The bitmap of a bin holds the lower bins too.
                for gene in range(min(feature.first + feature.n_bins, feature.stop - 1) - 1, feature.first, -1):
                    out[gene] -= out[gene - 1]
                for gene in range(feature.first, feature.stop - 1):
                    left -= out[gene]
                out[feature.stop - 1] = left

    cdef void count_codes(self, const uint64_t* rows, Py_ssize_t n_columns, Sample sample, int64_t scale,
                          int64_t* out) noexcept nogil:
        """Lists a run of rows and fetches their codes before it counts any, so that cache misses overlap."""
        cdef Py_ssize_t i, n_rows, n_left, n_kept, word = sample.word, n_features = self.table.layout.n_features
        cdef Word left[RUN_WORDS + BLOCK_WORDS]
        cdef Py_ssize_t listed[RUN_ROWS + RUN_WORDS + BLOCK_WORDS]
        cdef Word one
        n_rows = 0
        while word < self.table.n_words:
            n_left = 0
            while word < self.table.n_words and n_left < RUN_WORDS:
                for i in range(word, word + BLOCK_WORDS):
                    left[n_left] = Word(rows[i], 64 * i)
                    n_left += rows[i] != 0
                word += sample.step * BLOCK_WORDS
            # Each round takes one row from every word that has any left. A loop over the rows of one word would
            # end where the CPU cannot foresee it, which costs more than the rows do.
            while n_left:
                n_kept = 0
                for i in range(n_left):
                    one = left[i]
                    listed[n_rows + i] = one.first_row + lowest_bit(one.rows)
                    prefetch(self.table.codes + listed[n_rows + i] * n_features)
                    prefetch(self.table.codes + (listed[n_rows + i] + 1) * n_features - 1)
                    one.rows &= one.rows - 1
                    left[n_kept] = one
                    n_kept += one.rows != 0
                n_rows, n_left = n_rows + n_left, n_kept
                if n_rows >= RUN_ROWS:
                    add_rows(self.table, listed, n_rows, self.columns, n_columns, scale, out)
                    n_rows = 0
        add_rows(self.table, listed, n_rows, self.columns, n_columns, scale, out)
