#include "scorers/kernel_segments.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

static bool sound_settings(const hs_kernel_segment_settings *settings, const hs_kernel_settings *machine) {
    return settings->context >= 0 && settings->context <= HS_MAX_SEGMENT_CONTEXT && settings->longest > 0 &&
           settings->longest <= HS_MAX_KERNEL_SEGMENT && settings->output_count > 0 &&
           settings->output_count <= machine->class_count && settings->feature_count > 0 &&
           (int64_t)settings->feature_count * hs_part_count(settings->context) + 1 ==
               machine->dimension_count;
}

static hs_status read_tables(hs_kernel_segments *segments, const void *bytes, size_t size, hs_error *error) {
    hs_blob blob = hs_blob_open(bytes, size, error);
    if (!hs_kernel_machine_read(&segments->machine, &blob)) return blob.status;
    const hs_kernel_segment_settings *settings = hs_blob_sized_array(&blob, "segments", sizeof *settings, 1);
    bool sound = settings && sound_settings(settings, &segments->machine.settings);
    if (!hs_blob_require(&blob, sound, "segment settings")) return blob.status;
    segments->settings = *settings;
    segments->gains = hs_blob_sized_array(&blob, "gains", sizeof(float), settings->longest);
    segments->tables = hs_blob_sized_array(&blob, "tables", sizeof(float),
                                           (size_t)settings->longest * settings->output_count);
    return blob.status;
}

static bool is_allowed(const hs_kernel_segments *segments, int32_t frames) {
    size_t output_count = segments->settings.output_count;
    for (size_t output = 0; output < output_count; output++)
        if (segments->tables[(frames - 1) * output_count + output] > -INFINITY) return true;
    return false;
}

static hs_duration describe_duration(const hs_kernel_machine *machine, int32_t frames, int32_t context) {
    int32_t last = machine->settings.dimension_count - 1;
    hs_duration duration = {
        .frames = frames,
        .standardized_log = (logf((float)frames) - machine->shifts[last]) * machine->scales[last],
    };
    hs_composition composition = hs_compose(frames, context);
    for (int part = 0; part < hs_part_count(context); part++) {
        hs_span span = composition.parts[part];
        duration.parts[part] = (hs_span){span.start + context, span.end + context};
        duration.reciprocals[part] = 1.f / (span.end - span.start);
    }
    return duration;
}

static size_t block_size(const hs_kernel_segments *segments) {
    return (size_t)HS_BLOCK_STARTS * segments->duration_count * segments->settings.output_count;
}

static bool prepare(hs_kernel_segments *segments) {
    hs_kernel_segment_settings settings = segments->settings;
    hs_kernel_machine *machine = &segments->machine;
    if (!(segments->durations = malloc(settings.longest * sizeof(hs_duration)))) return false;
    for (int32_t frames = 1; frames <= settings.longest; frames++)
        if (is_allowed(segments, frames))
            segments->durations[segments->duration_count++] =
                describe_duration(machine, frames, settings.context);

    int32_t stretch = HS_MAX_LANES * HS_KERNEL_DEPTH;
    segments->window =
        (HS_BLOCK_STARTS + settings.longest + 2 * settings.context + stretch - 1) / stretch * stretch;
    size_t window_size = segments->window * sizeof(float);
    size_t cell_count = (size_t)segments->duration_count * HS_BLOCK_STARTS / HS_MAX_LANES;
    segments->sums = hs_simd_allocate(window_size * machine->settings.dimension_count);
    segments->products = hs_simd_allocate(window_size * HS_MOST_PARTS * HS_KERNEL_GROUP);
    segments->norm_terms = hs_allocate_lanes(cell_count);
    segments->decisions = hs_allocate_lanes((cell_count + 1) * machine->settings.decision_count);
    segments->kept_scores = hs_simd_allocate(HS_KEPT_BLOCKS * block_size(segments) * sizeof(float));
    return hs_kernel_machine_allocate(machine) && segments->sums && segments->products &&
           segments->norm_terms && segments->decisions && segments->kept_scores;
}

static void release(void *payload) {
    hs_kernel_segments *segments = payload;
    if (!segments) return;
    hs_kernel_machine_free(&segments->machine);
    free(segments->durations);
    free(segments->sums);
    free(segments->products);
    free(segments->norm_terms);
    free(segments->decisions);
    free(segments->kept_scores);
    free(segments);
}

/* The scores from one start, as [allowed duration][output]. */
static const float *scores_from(hs_kernel_segments *segments, const float *features, int32_t frame_count,
                                int32_t start) {
    if (start == 0 || features != segments->features || frame_count != segments->frame_count) {
        for (int slot = 0; slot < HS_KEPT_BLOCKS; slot++) segments->kept_blocks[slot] = -1;
        segments->features = features;
        segments->frame_count = frame_count;
    }
    int32_t block = start / HS_BLOCK_STARTS, slot = block % HS_KEPT_BLOCKS;
    float *scores = segments->kept_scores + slot * block_size(segments);
    if (segments->kept_blocks[slot] != block)
        segments->kernels->score_block(segments, features, frame_count, block * HS_BLOCK_STARTS, scores);
    segments->kept_blocks[slot] = block;
    return scores + start % HS_BLOCK_STARTS * (block_size(segments) / HS_BLOCK_STARTS);
}

static int score_segments(void *payload, const float *features, int32_t frame_count, int32_t start,
                          int32_t count, float *scores) {
    hs_kernel_segments *segments = payload;
    if (start < 0 || start >= frame_count || count < 0 || count > frame_count - start) return 1;
    size_t output_count = segments->settings.output_count;
    const float *kept = scores_from(segments, features, frame_count, start);
    for (size_t index = 0; index < count * output_count; index++) scores[index] = -INFINITY;
    for (int32_t index = 0; index < segments->duration_count; index++, kept += output_count) {
        int32_t frames = segments->durations[index].frames;
        if (frames <= count) memcpy(scores + (frames - 1) * output_count, kept, output_count * sizeof(float));
    }
    return 0;
}

hs_status hs_kernel_segment_scorer_init(const void *blob, size_t size, hs_simd simd, hs_scorer *scorer,
                                        hs_error *error) {
    hs_kernel_segments *segments = calloc(1, sizeof *segments);
    hs_status status = segments ? hs_simd_resolve(&simd, error) : hs_fail_memory(error);
    if (status == HS_OK) status = read_tables(segments, blob, size, error);
    if (status == HS_OK && !prepare(segments)) status = hs_fail_memory(error);
    if (status != HS_OK) {
        release(segments);
        return status;
    }
    segments->kernels = HS_CHOOSE_KERNELS(hs_kernel_segment_kernels, simd);
    *scorer = (hs_scorer){
        .size = sizeof *scorer,
        .payload = segments,
        .feature_count = segments->settings.feature_count,
        .output_count = segments->settings.output_count,
        .longest_segment = segments->settings.longest,
        .score_segments = score_segments,
        .release = release,
    };
    return HS_OK;
}
