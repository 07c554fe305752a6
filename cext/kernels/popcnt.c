/* SSE2 logic with the scalar POPCNT instruction. */
#ifdef __x86_64__
#include <stdint.h>

typedef uint64_t vec __attribute__((vector_size(16), may_alias));
#define TILE 4
#define TARGET __attribute__((target("popcnt")))
#define KERNEL popcnt_kernel
#define NAME "popcnt"

static inline TARGET vec lane_counts(vec v) {
    return (vec){(uint64_t)__builtin_popcountll(v[0]), (uint64_t)__builtin_popcountll(v[1])};
}

static inline TARGET int64_t lane_sum(vec v) { return (int64_t)(v[0] + v[1]); }

#include "loops.h"
#endif
