"""Where each feature's genes lie in a rule.

A rule is `stride` words: one gene per feature value, set if the rule allows that value, and then a word for
its label. Bits past the last gene are set. The allowed bins of an ordered feature are always contiguous.
"""
cimport cython

# Bitmaps cost a bit per row and value. Past this many values a feature is matched through its codes.
cdef int MOST_BITMAPS = 96


@cython.final
cdef class Layout:
    def __cinit__(self, sizes, bins):
        self.sizes, self.bins = tuple(sizes), tuple(bins)
        if not self.sizes or not all(
            0 < size <= 65536 and n_bins in (0, size - 1, size)
            for size, n_bins in zip(self.sizes, self.bins, strict=True)
        ):
            raise ValueError("a layout needs features of 1 to 65,536 values each")
        self.n_features = len(self.sizes)
        self.n_genes = sum(self.sizes)
        if self.n_genes > 1 << 24:
            raise ValueError(f"the features have {self.n_genes:,} values in all; the limit is {1 << 24:,}")
        self.n_words = (self.n_genes + 63) // 64
        self.stride = self.n_words + 1
        self.arena = Arena()
        self.features = <Feature*>self.arena.take(self.n_features * sizeof(Feature))
        self.owners = <int*>self.arena.take(self.n_genes * sizeof(int))
        cdef int f, gene, n_values, first = 0
        for f, n_values in enumerate(self.sizes):
            self.features[f] = Feature(first, first + n_values, self.bins[f], -1)
            if n_values <= MOST_BITMAPS:
                self.features[f].bitmap = self.n_bitmaps
                self.n_bitmaps += n_values
            self.has_ordered |= self.features[f].n_bins > 0
            for gene in range(first, first + n_values):
                self.owners[gene] = f
            first += n_values

    def __reduce__(self):
        return Layout, (self.sizes, self.bins)

    def __eq__(self, other):
        return isinstance(other, Layout) and (self.sizes, self.bins) == (other.sizes, other.bins)
