/* AVX2 has no population count, so each nibble is looked up with a byte shuffle. */
#ifdef __x86_64__
#include <immintrin.h>
#include <stdint.h>

typedef __m256i vec;
#define TILE 8
#define TARGET __attribute__((target("avx2")))
#define KERNEL avx2_kernel
#define NAME "avx2"

static inline TARGET vec lane_counts(vec v) {
    const vec counts = _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    const vec nibble = _mm256_set1_epi8(15);
    vec low = _mm256_shuffle_epi8(counts, v & nibble);
    vec high = _mm256_shuffle_epi8(counts, _mm256_srli_epi16(v, 4) & nibble);
    return _mm256_sad_epu8(_mm256_add_epi8(low, high), _mm256_setzero_si256());
}

static inline TARGET int64_t lane_sum(vec v) {
    __m128i halves = _mm256_castsi256_si128(v) + _mm256_extracti128_si256(v, 1);
    return halves[0] + halves[1];
}

#include "loops.h"
#endif
