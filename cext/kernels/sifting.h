/* Applies a column's cuts to numbers that were never packed. This is plain C, which the compiler turns into the
 * vector instructions of the kernel that includes it. */

/* NaN is above no cut, so it needs only the change from the lowest bin's mask to its own. */
#define SIFT(name, real)                                                                                              \
    static TARGET void name(const real *numbers, const real *cuts, ptrdiff_t n_cuts, const uint32_t *masks,           \
                            uint32_t *standing) {                                                                     \
        uint32_t own[SIFTED_ROWS], lowest = masks[0], missing = masks[n_cuts + 1];                                    \
        ROLLED for (int i = 0; i < SIFTED_ROWS; i++) own[i] = numbers[i] == numbers[i] ? lowest : missing;            \
        for (ptrdiff_t c = 0; c < n_cuts; c++) {                                                                      \
            uint32_t change = masks[c] ^ masks[c + 1];                                                                \
            ROLLED for (int i = 0; i < SIFTED_ROWS; i++) own[i] ^= numbers[i] > cuts[c] ? change : 0;                 \
        }                                                                                                             \
        ROLLED for (int i = 0; i < SIFTED_ROWS; i++) standing[i] &= own[i];                                           \
    }

SIFT(sift_floats, float)
SIFT(sift_doubles, double)
