/* A 128-bit vector for loops in Cython. Every x86-64 and 64-bit Arm CPU has one, so it needs no choice of kernel. */
#ifndef GABIL_SHORT_VECTORS_H
#define GABIL_SHORT_VECTORS_H

#include "platform.h"

#ifdef GABIL_X86

#include <emmintrin.h>

typedef __m128i int64_pair;

static inline int64_pair make_pair(int64_t first, int64_t second) { return _mm_set_epi64x(second, first); }
static inline void add_pair(int64_pair *sum, int64_pair added) { *sum = _mm_add_epi64(*sum, added); }

#elif defined(GABIL_ARM)

#include <arm_neon.h>

typedef int64x2_t int64_pair;

static inline int64_pair make_pair(int64_t first, int64_t second) {
    return vcombine_s64(vdup_n_s64(first), vdup_n_s64(second));
}

static inline void add_pair(int64_pair *sum, int64_pair added) { *sum = vaddq_s64(*sum, added); }

#else

typedef struct { int64_t lanes[2]; } int64_pair;

static inline int64_pair make_pair(int64_t first, int64_t second) { return (int64_pair){{first, second}}; }

static inline void add_pair(int64_pair *sum, int64_pair added) {
    for (int i = 0; i < 2; i++) sum->lanes[i] += added.lanes[i];
}

#endif

#endif
