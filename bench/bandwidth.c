/* Reads a buffer over and over with the CPU's widest loads. It is compiled with -march=native. */
#include <stdint.h>

#if defined(__AVX512F__)
#define WIDTH 64
#elif defined(__AVX2__)
#define WIDTH 32
#else
#define WIDTH 16
#endif
typedef uint64_t vec __attribute__((vector_size(WIDTH)));

uint64_t read_buffer(const char *buffer, long n_bytes, long n_passes) {
    const vec *start = (const vec *)(((uintptr_t)buffer + 63) & ~(uintptr_t)63);
    vec sums[8] = {{0}};
    for (long pass = 0; pass < n_passes; pass++) {
        __asm__ volatile("" ::: "memory");
        for (const vec *at = start; at < start + n_bytes / WIDTH; at += 8)
            for (int i = 0; i < 8; i++) sums[i] |= at[i];
    }
    for (int i = 1; i < 8; i++) sums[0] |= sums[i];
    uint64_t all = 0;
    for (int lane = 0; lane < WIDTH / 8; lane++) all |= sums[0][lane];
    return all;
}
