/* All that differs between compilers (GCC, Clang, MSVC) and between systems (POSIX, Windows), on 64-bit CPUs.
 *
 * The rest of the native code is standard C. It uses no `long`, which has 32 bits on Windows, and no operator on a
 * vector, which MSVC lacks. Its clock is Python's `perf_counter`.
 */
#ifndef GABIL_PLATFORM_H
#define GABIL_PLATFORM_H

#include <stdint.h>

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define GABIL_X86
#elif defined(__aarch64__) || defined(_M_ARM64)
#define GABIL_ARM
#endif

/* Lets one function use instructions that the rest of the program may not. MSVC allows them anywhere. */
#if defined(__GNUC__) || defined(__clang__)
#define USES(instructions) __attribute__((target(instructions)))
#else
#define USES(instructions)
#endif

#ifdef __GNUC__

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
/* For a short loop that is to be vectorised, which unrolling it first would prevent. */
#define ROLLED _Pragma("GCC unroll 1")
#define RARELY(condition) __builtin_expect(!!(condition), 0)

/* Neither may be given 0. */
static inline int lowest_bit(uint64_t word) { return __builtin_ctzll(word); }
static inline int leading_zeros(uint64_t word) { return __builtin_clzll(word); }

static inline void prefetch(const void *address) { __builtin_prefetch(address); }

/* A thread that loads a value sees all that was written before the value was stored or added. */
static inline int64_t load_acquire(const int64_t *shared) { return __atomic_load_n(shared, __ATOMIC_ACQUIRE); }
static inline void store_release(int64_t *shared, int64_t value) { __atomic_store_n(shared, value, __ATOMIC_RELEASE); }
static inline int64_t fetch_add(int64_t *shared, int64_t n) { return __atomic_fetch_add(shared, n, __ATOMIC_ACQ_REL); }
static inline int compare_and_swap(int64_t *shared, int64_t expected, int64_t value) {
    return __sync_bool_compare_and_swap(shared, expected, value);
}

#ifdef GABIL_X86
/* Tells the core that this thread is spinning. */
static inline void spin_hint(void) { __builtin_ia32_pause(); }

static inline int has_popcnt(void) { return __builtin_cpu_supports("popcnt"); }
static inline int has_avx2(void) { return __builtin_cpu_supports("avx2"); }
static inline int has_avx512_popcnt(void) {
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vpopcntdq");
}
#elif defined(GABIL_ARM)
static inline void spin_hint(void) { __asm__ volatile("yield"); }
#else
static inline void spin_hint(void) {}
#endif

#else /* MSVC */

#include <intrin.h>

#define ALWAYS_INLINE __forceinline
#define UNROLLED
#define ROLLED
#define RARELY(condition) (condition)

static inline int lowest_bit(uint64_t word) {
    unsigned long bit;
    _BitScanForward64(&bit, word);
    return (int)bit;
}

static inline int leading_zeros(uint64_t word) {
    unsigned long bit;
    _BitScanReverse64(&bit, word);
    return 63 - (int)bit;
}

/* With /volatile:ms, which setup.py passes, a volatile load acquires and a volatile store releases. */
static inline int64_t load_acquire(const int64_t *shared) { return *(const volatile int64_t *)shared; }
static inline void store_release(int64_t *shared, int64_t value) { *(volatile int64_t *)shared = value; }
static inline int64_t fetch_add(int64_t *shared, int64_t n) { return _InterlockedExchangeAdd64(shared, n); }
static inline int compare_and_swap(int64_t *shared, int64_t expected, int64_t value) {
    return _InterlockedCompareExchange64(shared, value, expected) == expected;
}

#ifdef GABIL_X86
static inline void prefetch(const void *address) { _mm_prefetch((const char *)address, _MM_HINT_T0); }
static inline void spin_hint(void) { _mm_pause(); }

enum { CPUID_EBX = 1, CPUID_ECX = 2 };

static inline int cpuid_bit(int leaf, int output, int bit) {
    int outputs[4];
    __cpuidex(outputs, 0, 0);
    if (leaf > outputs[0]) return 0;
    __cpuidex(outputs, leaf, 0);
    return outputs[output] >> bit & 1;
}

/* Wide registers are usable only if the system saves them when it switches threads. */
static inline USES("xsave") int system_saves(uint64_t registers) {
    return cpuid_bit(1, CPUID_ECX, 27) && (_xgetbv(0) & registers) == registers;
}

static inline int has_popcnt(void) { return cpuid_bit(1, CPUID_ECX, 23); }
static inline int has_avx2(void) { return system_saves(0x06) && cpuid_bit(7, CPUID_EBX, 5); }
static inline int has_avx512_popcnt(void) {
    return system_saves(0xe6) && cpuid_bit(7, CPUID_EBX, 16) && cpuid_bit(7, CPUID_EBX, 17) &&
           cpuid_bit(7, CPUID_EBX, 30) && cpuid_bit(7, CPUID_ECX, 14);
}
#else
static inline void prefetch(const void *address) { __prefetch(address); }
static inline void spin_hint(void) { __yield(); }
#endif

#endif

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <windows.h>
/* These macros would erase struct fields of the same names. */
#undef near
#undef far

static inline void yield_thread(void) { SwitchToThread(); }

/* `Sleep` would round up to the system's tick of 16 ms. */
static inline void sleep_microseconds(int n) {
    enum { HIGH_RESOLUTION = 2 };
    LARGE_INTEGER due;
    due.QuadPart = -10LL * n; /* in tenths of a microsecond; negative means from now */
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION, TIMER_ALL_ACCESS);
    if (!timer) return;
    if (SetWaitableTimer(timer, &due, 0, NULL, NULL, FALSE)) WaitForSingleObject(timer, INFINITE);
    CloseHandle(timer);
}

#else

#include <sched.h>
#include <unistd.h>

static inline void yield_thread(void) { sched_yield(); }
static inline void sleep_microseconds(int n) { usleep(n); }

#endif

#endif
