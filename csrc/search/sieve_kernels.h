#ifndef HS_SEARCH_SIEVE_KERNELS_H
#define HS_SEARCH_SIEVE_KERNELS_H

#include "simd/dispatch.h"

typedef struct {
    /* Lists the outputs within `beam` of the best, and returns how many they are. */
    int32_t (*sift)(const float *scores, int32_t count, float beam, int32_t *survivors);
} hs_sieve_kernels;

HS_DECLARE_KERNELS(hs_sieve_kernels);

#endif
