#include "scorers/mixtures.h"

#include <stdlib.h>

#include "base/blob.h"
#include "base/error.h"
#include "base/vector.h"

bool hs_holds_mixtures(const void *bytes, size_t size) {
    hs_blob blob = hs_blob_open(bytes, size, NULL);
    return hs_blob_sized_array(&blob, "mixture_width", sizeof(int32_t), 1);
}

static bool within(int32_t first, int32_t count, size_t total) {
    return first >= 0 && count > 0 && (size_t)first + (size_t)count <= total;
}

static hs_status read_tables(hs_mixtures *mixtures, const void *bytes, size_t size, hs_error *error) {
    hs_blob blob = hs_blob_open(bytes, size, error);
    const int32_t *width = hs_blob_sized_array(&blob, "mixture_width", sizeof *width, 1);
    if (!hs_blob_require(&blob, width && *width > 0, "mixture_width")) return blob.status;

    size_t output_count, density_count, component_count;
    mixtures->feature_count = *width;
    mixtures->stride = hs_simd_padded(*width);
    mixtures->spans = hs_blob_array(&blob, "spans", sizeof *mixtures->spans, &output_count);
    mixtures->densities =
        hs_blob_array(&blob, "densities", mixtures->stride * sizeof(float[2]), &density_count);
    mixtures->bases = hs_blob_array(&blob, "bases", sizeof(float), &component_count);
    mixtures->output_count = (int32_t)output_count;
    for (size_t output = 0; output < output_count && blob.status == HS_OK; output++) {
        hs_mixture_span span = mixtures->spans[output];
        bool sound = within(span.first_density, span.count, density_count) &&
                     within(span.first_component, span.count, component_count);
        hs_blob_require(&blob, sound, "spans");
    }
    return blob.status;
}

hs_status hs_mixtures_create(const void *blob, size_t size, hs_simd simd, hs_mixtures **created,
                             hs_error *error) {
    hs_mixtures tables = {0};
    hs_status status = hs_simd_resolve(&simd, error);
    if (status == HS_OK) status = read_tables(&tables, blob, size, error);
    if (status != HS_OK) return status;

    hs_mixtures *mixtures = malloc(sizeof *mixtures);
    if (!mixtures) return hs_fail_memory(error);
    *mixtures = tables;
    int32_t most_components = 0;
    for (int32_t output = 0; output < tables.output_count; output++)
        most_components = HS_MAX(most_components, tables.spans[output].count);
    mixtures->kernels = HS_CHOOSE_KERNELS(hs_mixture_kernels, simd);
    mixtures->columns = hs_simd_allocate(tables.feature_count * sizeof(float[HS_MIXTURE_BLOCK]));
    mixtures->frame = hs_simd_allocate(tables.stride * sizeof(float));
    mixtures->shares = hs_simd_allocate(hs_simd_padded(most_components) * sizeof(float));
    if (!mixtures->columns || !mixtures->frame || !mixtures->shares) {
        hs_mixtures_destroy(mixtures);
        return hs_fail_memory(error);
    }
    *created = mixtures;
    return HS_OK;
}

void hs_mixtures_destroy(hs_mixtures *mixtures) {
    if (!mixtures) return;
    free(mixtures->columns);
    free(mixtures->frame);
    free(mixtures->shares);
    free(mixtures);
}

void hs_mixtures_load_block(hs_mixtures *mixtures, const float *features, int32_t frame_count) {
    mixtures->loaded_count = frame_count;
    for (int32_t frame = 0; frame < frame_count; frame++)
        for (int32_t feature = 0; feature < mixtures->feature_count; feature++)
            mixtures->columns[feature * HS_MIXTURE_BLOCK + frame] = *features++;
}

static int score(void *payload, const float *features, int32_t frame_count, float *scores) {
    hs_mixtures *mixtures = payload;
    size_t output_count = mixtures->output_count;
    for (int32_t first = 0, count; first < frame_count; first += count) {
        count = HS_MIN(frame_count - first, HS_MIXTURE_BLOCK);
        hs_mixtures_load_block(mixtures, features + (size_t)first * mixtures->feature_count, count);
        for (int32_t output = 0; output < mixtures->output_count; output++) {
            float block[HS_MIXTURE_BLOCK];
            mixtures->kernels->score(mixtures, output, block);
            for (int32_t frame = 0; frame < count; frame++)
                scores[(first + frame) * output_count + output] = block[frame];
        }
    }
    return 0;
}

static void release(void *payload) {
    hs_mixtures_destroy(payload);
}

hs_status hs_mixtures_scorer_init(const void *blob, size_t size, hs_simd simd, hs_scorer *scorer,
                                  hs_error *error) {
    hs_mixtures *mixtures;
    hs_status status = hs_mixtures_create(blob, size, simd, &mixtures, error);
    if (status != HS_OK) return status;
    *scorer = (hs_scorer){
        .size = sizeof *scorer,
        .payload = mixtures,
        .feature_count = mixtures->feature_count,
        .output_count = mixtures->output_count,
        .score = score,
        .release = release,
    };
    return HS_OK;
}

hs_status hs_mixtures_accumulate(hs_mixtures *mixtures, const float *features, int32_t frame_count,
                                 const hs_occupancy *occupancies, int32_t occupancy_count,
                                 const hs_statistics *statistics, hs_error *error) {
    for (int32_t index = 0; index < occupancy_count; index++) {
        hs_occupancy occupancy = occupancies[index];
        if (!hs_is_cell(mixtures, occupancy, frame_count))
            return hs_fail(error, HS_ERROR_ARGUMENT, "occupancy %d names no frame or no output", index);
        mixtures->kernels->accumulate(mixtures, features + (size_t)occupancy.frame * mixtures->feature_count,
                                      occupancy, statistics);
    }
    return HS_OK;
}
