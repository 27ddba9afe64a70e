#include "simd/dispatch.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

bool hs_simd_available(hs_simd simd) {
#ifdef __x86_64__
    if (simd == HS_SIMD_AVX2) return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (simd == HS_SIMD_AVX512)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
               __builtin_cpu_supports("avx512vnni");
#endif
    return simd == HS_SIMD_BEST || simd == HS_SIMD_PORTABLE;
}

hs_status hs_simd_resolve(hs_simd *simd, hs_error *error) {
    if (!hs_simd_available(*simd))
        return hs_fail(error, HS_ERROR_ARGUMENT, "this processor lacks the instruction set asked for");
    if (*simd == HS_SIMD_BEST)
        *simd = hs_simd_available(HS_SIMD_AVX512) ? HS_SIMD_AVX512
                : hs_simd_available(HS_SIMD_AVX2) ? HS_SIMD_AVX2
                                                  : HS_SIMD_PORTABLE;
    return HS_OK;
}

void *hs_simd_allocate(size_t size) {
    size_t alignment = HS_MAX_LANES * sizeof(float);
    size_t whole_size = (size / alignment + 1) * alignment;
    void *memory = aligned_alloc(alignment, whole_size);
    return memory ? memset(memory, 0, whole_size) : NULL;
}
