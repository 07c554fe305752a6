#include "kernels.h"

extern const Kernel portable_kernel, popcnt_kernel, avx2_kernel, avx512_kernel;

const Kernel *supported_kernel(int index) {
    const Kernel *found[4] = {&portable_kernel};
    int n = 1;
#ifdef __x86_64__
    if (__builtin_cpu_supports("popcnt")) found[n++] = &popcnt_kernel;
    if (__builtin_cpu_supports("avx2")) found[n++] = &avx2_kernel;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vpopcntdq")) found[n++] = &avx512_kernel;
#endif
    return index < n ? found[index] : NULL;
}
