from libc.stdint cimport int64_t, intptr_t, uint64_t


cdef extern from "kernels.h" nogil:
    enum:
        BLOCK_WORDS
        HAS_REST

    ctypedef intptr_t op_t

    ctypedef struct Genes:
        const uint64_t* rules
        Py_ssize_t n_rules, default_label
        int64_t* correct

    ctypedef struct ByteTable:
        const uint64_t* rejected
        Py_ssize_t n_bytes, n_rows, label

    ctypedef struct Targets:
        const uint64_t* classes
        const uint64_t* planes
        const int64_t* plane_weights
        Py_ssize_t n_classes, n_planes, n_words, pitch

    ctypedef struct Kernel:
        const char* name
        void cover(const op_t*, const uint64_t*, uint64_t*, Py_ssize_t) noexcept nogil
        void score(const op_t*, Py_ssize_t, const Targets*, const uint64_t*, int, int64_t*) noexcept nogil
        void score_block(const Genes*, Py_ssize_t, const ByteTable*, const Targets*) noexcept nogil
        void tally(const uint64_t*, Py_ssize_t, Py_ssize_t, const uint64_t*, Py_ssize_t, Py_ssize_t, int64_t,
                   int64_t*) noexcept nogil
        int64_t count(const uint64_t*, const uint64_t*, Py_ssize_t) noexcept nogil
        void blend(uint64_t*, const uint64_t*, const uint64_t*, const uint64_t*, Py_ssize_t) noexcept nogil
        void decide(const op_t*, const op_t*, Py_ssize_t, uint64_t*, Py_ssize_t) noexcept nogil
        void count_two(const uint64_t*, const uint64_t*, const uint64_t*, const uint64_t*, Py_ssize_t,
                       int64_t*) noexcept nogil

    const Kernel* supported_kernel(int index)
