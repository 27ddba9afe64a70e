#ifndef HS_SCORERS_POSTERIOR_KERNELS_H
#define HS_SCORERS_POSTERIOR_KERNELS_H

#include "simd/dispatch.h"

typedef struct {
    /* The log softmax of one frame's logits, plus the offsets. */
    void (*normalize)(const float *logits, const float *offsets, int32_t count, float *scores);
} hs_posterior_kernels;

HS_DECLARE_KERNELS(hs_posterior_kernels);

#endif
