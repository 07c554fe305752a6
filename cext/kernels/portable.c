/* 128-bit generic vectors, which the compiler turns into SSE2 or NEON. */
#include <stdint.h>

typedef uint64_t vec __attribute__((vector_size(16), may_alias));
#define TILE 4
#define TARGET
#define KERNEL portable_kernel
#define NAME "portable"

static inline vec lane_counts(vec v) {
    v -= v >> 1 & 0x5555555555555555u;
    v = (v & 0x3333333333333333u) + (v >> 2 & 0x3333333333333333u);
    v = (v + (v >> 4)) & 0x0f0f0f0f0f0f0f0fu;
    v += v >> 8;
    v += v >> 16;
    return (v + (v >> 32)) & 127;
}

static inline int64_t lane_sum(vec v) { return (int64_t)(v[0] + v[1]); }

#include "loops.h"
