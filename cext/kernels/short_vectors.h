/* 128-bit vectors for loops in Cython. Every x86-64 CPU has them, so they need no choice of kernel. */
#ifndef GABIL_SHORT_VECTORS_H
#define GABIL_SHORT_VECTORS_H

#include "platform.h"

#ifdef GABIL_X86

#include <emmintrin.h>

typedef __m128i int64_pair;
typedef __m128i int32_quad;

static inline void add_pair(int64_pair *sum, int64_pair added) { *sum = _mm_add_epi64(*sum, added); }

/* Adds `value` to the lanes in which `mask` is all ones. */
static inline void add_where(int32_quad *sum, int32_quad mask, int32_t value) {
    *sum = _mm_add_epi32(*sum, _mm_and_si128(mask, _mm_set1_epi32(value)));
}

#elif defined(GABIL_ARM)

#include <arm_neon.h>

typedef int64x2_t int64_pair;
typedef int32x4_t int32_quad;

static inline void add_pair(int64_pair *sum, int64_pair added) { *sum = vaddq_s64(*sum, added); }

static inline void add_where(int32_quad *sum, int32_quad mask, int32_t value) {
    *sum = vaddq_s32(*sum, vandq_s32(mask, vdupq_n_s32(value)));
}

#else

typedef struct { int64_t lanes[2]; } int64_pair;
typedef struct { int32_t lanes[4]; } int32_quad;

static inline void add_pair(int64_pair *sum, int64_pair added) {
    for (int i = 0; i < 2; i++) sum->lanes[i] += added.lanes[i];
}

static inline void add_where(int32_quad *sum, int32_quad mask, int32_t value) {
    for (int i = 0; i < 4; i++) sum->lanes[i] += mask.lanes[i] & value;
}

#endif

#endif
