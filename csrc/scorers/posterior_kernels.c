#include "scorers/posterior_kernels.h"

#include <math.h>

#include "simd/functions.h"

INLINE floats share(floats logits, float highest) {
    return exponential(maximum(logits - highest, splat(-80)));
}

/* A NaN or +infinity comes out as a NaN, for the search to refuse. */
static void normalize(const float *logits, const float *offsets, int32_t count, float *scores) {
    const float highest = highest_of(logits, count);
    const int32_t whole = count / LANES * LANES;
    floats sums = share(load_first(logits + whole, count - whole, -INFINITY), highest);
    for (int32_t index = 0; index < whole; index += LANES) sums += share(load(logits + index), highest);
    const float total = highest == -INFINITY ? 0 : highest + logf(sum_of_lanes(sums));
    for (int32_t index = 0; index < count; index++) scores[index] = logits[index] - total + offsets[index];
}

const hs_posterior_kernels HS_KERNELS(hs_posterior_kernels) = {normalize};
