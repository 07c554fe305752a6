#include "kernels.h"
#include "platform.h"

extern const Kernel portable_kernel, popcnt_kernel, avx2_kernel, avx512_kernel, neon_kernel;

const Kernel *supported_kernel(int index) {
    /* Found once, because a virtual machine is slow to answer questions about its CPU. */
    static const Kernel *found[4];
    static int n;
    if (!n) {
        found[n++] = &portable_kernel;
#if defined(GABIL_X86)
        if (has_popcnt()) found[n++] = &popcnt_kernel;
        if (has_avx2()) found[n++] = &avx2_kernel;
        if (has_avx512_popcnt()) found[n++] = &avx512_kernel;
#elif defined(GABIL_ARM)
        found[n++] = &neon_kernel;
#endif
    }
    return index < n ? found[index] : NULL;
}
