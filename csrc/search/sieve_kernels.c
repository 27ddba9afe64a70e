#include "search/sieve_kernels.h"

#include <math.h>

#include "simd/functions.h"

static int32_t sift(const float *scores, int32_t count, float beam, int32_t *survivors) {
    const float threshold = highest_of(scores, count) - beam;
    int32_t kept = 0;
    for (int32_t first = 0; first < count; first += LANES) {
        int32_t end = first + LANES < count ? first + LANES : count;
        if (end - first == LANES && highest_lane(load(scores + first)) <= threshold) continue;
        for (int32_t output = first; output < end; output++) {
            survivors[kept] = output;
            kept += scores[output] > threshold;
        }
    }
    return kept;
}

const hs_sieve_kernels HS_KERNELS(hs_sieve_kernels) = {sift};
