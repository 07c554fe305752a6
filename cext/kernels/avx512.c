/* AVX-512 with the vector population count (Ice Lake, Zen 4 and later). */
#ifdef __x86_64__
#include <immintrin.h>
#include <stdint.h>

typedef __m512i vec;
#define TILE 8
#define TARGET __attribute__((target("avx512f,avx512vpopcntdq")))
#define KERNEL avx512_kernel
#define NAME "avx512"

static inline TARGET vec lane_counts(vec v) { return _mm512_popcnt_epi64(v); }

static inline TARGET int64_t lane_sum(vec v) { return _mm512_reduce_add_epi64(v); }

#include "loops.h"
#endif
