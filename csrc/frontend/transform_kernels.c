/* The outputs of a frame lie across the lanes, so no result depends on the frames beside it in a block. */
#include "frontend/multiply.h"
#include "frontend/parts.h"
#include "simd/functions.h"

#define NEGLIGIBLE_LOG (-70.f)
#define LEAST_POSTERIOR 1e-4f

static void splice(const hs_part_work *work) {
    for (size_t frame = 0; frame < work->frame_count; frame++)
        memcpy(work->outputs + frame * work->width, work->inputs[0] + frame * work->input_widths[0],
               work->width * sizeof(float));
}

/* The table's last row has the offsets. */
static void affine(const hs_part_work *work) {
    int input_width = work->input_widths[0];
    const float *offsets = work->table + input_width * hs_simd_padded(work->width);
    multiply(work->inputs[0], input_width, input_width, work->table, offsets, work->width, work->frame_count,
             work->outputs);
}

/* The table has a row of scales for each input, then one of shifts for each, and last the scores' bases. */
static void score_regions(const hs_part_work *work, const float *inputs, float *scores) {
    enum { SUMS = 4 }; /* independent ones, to hide the latency of each */
    size_t input_width = work->input_widths[0], stride = hs_simd_padded(work->width);
    for (int region = 0; region < work->width; region += LANES) {
        const float *scales = work->table + region, *shifts = scales + input_width * stride;
        floats sums[SUMS] = {load(shifts + input_width * stride)};
        for (size_t first = 0; first < input_width; first += SUMS) {
            UNROLLED for (size_t input = first; input < first + SUMS; input++) {
                if (input >= input_width) break;
                floats distance =
                    inputs[input] * load(scales + input * stride) + load(shifts + input * stride);
                sums[input - first] -= distance * distance;
            }
        }
        store_first(scores + region, (sums[0] + sums[1]) + (sums[2] + sums[3]), work->width - region);
    }
}

INLINE floats load_up_to(const float *source, int count, float padding) {
    return count < LANES ? load_first(source, count, padding) : load(source);
}

static void normalize_scores(float *scores, int count) {
    float best = highest_of(scores, count);
    floats total = {0};
    for (int at = 0; at < count; at += LANES) {
        floats below = load_up_to(scores + at, count - at, -__builtin_inff()) - best;
        floats likelihoods = exponential(maximum(below, splat(NEGLIGIBLE_LOG)));
        store_first(scores + at, likelihoods, count - at);
        total += likelihoods;
    }
    float unit = 1 / sum_of_lanes(total);
    for (int at = 0; at < count; at += LANES) {
        floats shares = load_up_to(scores + at, count - at, 0) * unit;
        store_first(scores + at, choose(shares >= LEAST_POSTERIOR, shares, splat(0)), count - at);
    }
}

static void posteriors(const hs_part_work *work) {
    for (size_t frame = 0; frame < work->frame_count; frame++)
        score_regions(work, work->inputs[0] + frame * work->input_widths[0],
                      work->outputs + frame * work->width);
    for (size_t frame = 0; frame < work->frame_count; frame++)
        normalize_scores(work->outputs + frame * work->width, work->width);
}

/* One vector of outputs of one projection. */
INLINE floats project(const float *inputs, size_t input_width, const float *columns, size_t stride) {
    enum { SUMS = 4 };
    floats sums[SUMS] = {0};
    size_t input = 0;
    for (; input + SUMS <= input_width; input += SUMS) {
        UNROLLED for (int sum = 0; sum < SUMS; sum++) sums[sum] +=
            inputs[input + sum] * load(columns + (input + sum) * stride);
    }
    for (; input < input_width; input++) sums[0] += inputs[input] * load(columns + input * stride);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* Projection by projection, so that each stays in the cache for all the frames that use it. */
static void mix(const hs_part_work *work) {
    size_t projection_count = work->input_widths[0], input_width = work->input_widths[1];
    size_t stride = hs_simd_padded(work->width);
    memset(work->outputs, 0, work->frame_count * work->width * sizeof(float));
    for (size_t projection = 0; projection < projection_count; projection++) {
        const float *matrix = work->table + projection * input_width * stride;
        for (size_t frame = 0; frame < work->frame_count; frame++) {
            float share = work->inputs[0][frame * projection_count + projection];
            if (share == 0) continue;
            float *outputs = work->outputs + frame * work->width;
            for (int at = 0; at < work->width; at += LANES) {
                floats projected =
                    project(work->inputs[1] + frame * input_width, input_width, matrix + at, stride);
                store_first(outputs + at, load_up_to(outputs + at, work->width - at, 0) + share * projected,
                            work->width - at);
            }
        }
    }
}

static void add(const hs_part_work *work) {
    for (size_t at = 0; at < work->frame_count * work->width; at++)
        work->outputs[at] = work->inputs[0][at] + work->inputs[1][at];
}

const hs_transform_kernels HS_KERNELS(hs_transform_kernels) = {{
    [HS_PART_SPLICE] = splice,
    [HS_PART_AFFINE] = affine,
    [HS_PART_POSTERIORS] = posteriors,
    [HS_PART_MIXING] = mix,
    [HS_PART_SUM] = add,
}};
