#include "scorers/kernel_frames.h"

#include <stdlib.h>

#include "base/error.h"

static hs_status read_tables(hs_kernel_frames *frames, const void *bytes, size_t size, hs_error *error) {
    hs_blob blob = hs_blob_open(bytes, size, error);
    if (!hs_kernel_machine_read(&frames->machine, &blob)) return blob.status;
    const hs_kernel_settings *counts = &frames->machine.settings;
    size_t vector_count = (size_t)counts->group_count * HS_KERNEL_GROUP;
    size_t pair_count = (counts->dimension_count + 1) / 2;
    const hs_kernel_frame_settings *settings = hs_blob_sized_array(&blob, "frames", sizeof *settings, 1);
    if (settings) frames->settings = *settings;
    frames->offsets = hs_blob_sized_array(&blob, "offsets", sizeof(float), counts->class_count);
    frames->integer_vectors =
        hs_blob_sized_array(&blob, "integer_vectors", sizeof(uint32_t), vector_count * pair_count);
    frames->units = hs_blob_sized_array(&blob, "units", sizeof(float), vector_count);
    return blob.status;
}

static void release(void *payload) {
    hs_kernel_frames *frames = payload;
    if (!frames) return;
    hs_kernel_machine_free(&frames->machine);
    free(frames->columns);
    free(frames->pairs);
    free(frames->decisions);
    free(frames);
}

static bool allocate_scratch(hs_kernel_frames *frames) {
    const hs_kernel_settings *counts = &frames->machine.settings;
    size_t pair_count = (counts->dimension_count + 1) / 2;
    frames->columns = hs_allocate_lanes(2 * pair_count * HS_KERNEL_DEPTH);
    frames->pairs = hs_allocate_lanes(pair_count * HS_KERNEL_DEPTH);
    frames->decisions = hs_allocate_lanes((size_t)counts->decision_count * HS_KERNEL_DEPTH);
    return hs_kernel_machine_allocate(&frames->machine) && frames->columns && frames->pairs &&
           frames->decisions;
}

hs_status hs_kernel_scorer_init(const void *blob, size_t size, bool exact, hs_simd simd, hs_scorer *scorer,
                                hs_error *error) {
    hs_kernel_frames *frames = calloc(1, sizeof *frames);
    hs_status status = frames ? hs_simd_resolve(&simd, error) : hs_fail_memory(error);
    if (status == HS_OK) status = read_tables(frames, blob, size, error);
    if (status == HS_OK && !allocate_scratch(frames)) status = hs_fail_memory(error);
    if (status != HS_OK) {
        release(frames);
        return status;
    }
    if (exact) frames->settings.integers_suffice = false;
    *scorer = (hs_scorer){
        .size = sizeof *scorer,
        .payload = frames,
        .feature_count = frames->machine.settings.dimension_count,
        .output_count = frames->machine.settings.class_count,
        .score = HS_CHOOSE_KERNELS(hs_kernel_frame_kernels, simd)->score,
        .release = release,
    };
    return HS_OK;
}
