/* The scorer of a network's outputs, which only normalizes them. */
#include <stdlib.h>

#include "base/blob.h"
#include "base/error.h"
#include "scorers/posterior_kernels.h"

typedef struct {
    const hs_posterior_kernels *kernels;
    const float *offsets;
    size_t output_count;
} posteriors;

static int score(void *payload, const float *logits, int32_t frame_count, float *scores) {
    const posteriors *own = payload;
    for (size_t row = 0; row < (size_t)frame_count * own->output_count; row += own->output_count)
        own->kernels->normalize(logits + row, own->offsets, (int32_t)own->output_count, scores + row);
    return 0;
}

hs_status hs_posterior_scorer_init(const void *bytes, size_t size, hs_simd simd, hs_scorer *scorer,
                                   hs_error *error) {
    if (hs_simd_resolve(&simd, error) != HS_OK) return HS_ERROR_ARGUMENT;
    hs_blob blob = hs_blob_open(bytes, size, error);
    posteriors tables = {.kernels = HS_CHOOSE_KERNELS(hs_posterior_kernels, simd)};
    tables.offsets = hs_blob_array(&blob, "offsets", sizeof(float), &tables.output_count);
    if (!hs_blob_require(&blob, tables.output_count > 0 && tables.output_count <= INT32_MAX, "offsets"))
        return blob.status;
    posteriors *payload = malloc(sizeof *payload);
    if (!payload) return hs_fail_memory(error);
    *payload = tables;
    *scorer = (hs_scorer){.size = sizeof *scorer,
                          .payload = payload,
                          .feature_count = (int32_t)tables.output_count,
                          .output_count = (int32_t)tables.output_count,
                          .score = score,
                          .release = free};
    return HS_OK;
}
