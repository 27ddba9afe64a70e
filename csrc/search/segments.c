#include "search/segments.h"

#include <math.h>
#include <stdlib.h>

#include "search/chain.h"

/* A start's scores, and then its promises. */
static int64_t fan_size(const hs_segments *segments) {
    return ((int64_t)segments->longest + 1) * segments->output_count;
}

void hs_segments_start(hs_segments *segments, const hs_scorer *scorer, const float *frames,
                       int32_t frame_count, int32_t block_frames, size_t cache_bytes) {
    bool is_segmental = hs_scores_segments(scorer);
    if (is_segmental && scorer->longest_segment < 1)
        hs_raise(segments->escape, HS_ERROR_ARGUMENT, "the scorer's longest segment must be above 0");
    segments->scorer = scorer;
    segments->frames = frames;
    segments->frame_count = frame_count;
    segments->heard_count = 0;
    segments->longest = is_segmental ? HS_MIN(scorer->longest_segment, frame_count) : 1;
    segments->starts_per_page = is_segmental ? 1 : HS_MIN(block_frames, frame_count);

    int64_t page_size = segments->starts_per_page * fan_size(segments);
    int64_t slot_count = (int64_t)(cache_bytes / sizeof(float) / (size_t)page_size);
    slot_count = 1 + HS_MIN(slot_count, (frame_count - 1) / segments->starts_per_page);
    hs_resize(segments->escape, &segments->pages, slot_count * page_size);
    hs_resize(segments->escape, &segments->page_in_slot, slot_count);
    hs_resize(segments->escape, &segments->bounds, (int64_t)frame_count + 1);
    hs_resize(segments->escape, &segments->peaks, (int64_t)frame_count * segments->longest);
    for (int32_t slot = 0; slot < slot_count; slot++) segments->page_in_slot.items[slot] = -1;
    for (int32_t frame = 0; frame <= frame_count; frame++)
        segments->bounds.items[frame] = frame ? -INFINITY : 0;
}

static int32_t durations_from(const hs_segments *segments, int32_t start) {
    return HS_MIN(segments->longest, segments->frame_count - start);
}

static const float *score_page(hs_segments *segments, int32_t first, int32_t start_count, float *room) {
    const hs_scorer *scorer = segments->scorer;
    if (!scorer) return segments->frames + (size_t)first * (size_t)segments->output_count;
    int failure =
        hs_scores_segments(scorer)
            ? scorer->score_segments(scorer->payload, segments->frames, segments->frame_count, first,
                                     durations_from(segments, first), room)
            : scorer->score(scorer->payload, segments->frames + (size_t)first * (size_t)scorer->feature_count,
                            start_count, room);
    if (failure) hs_raise(segments->escape, HS_ERROR_SCORER, "the scorer failed");
    return room;
}

static hs_peak *peaks_from(const hs_segments *segments, int32_t start) {
    return segments->peaks.items + start * segments->longest;
}

static void extend_bounds(hs_segments *segments, int32_t start, const float *scores) {
    const int32_t width = segments->output_count;
    double *bounds = segments->bounds.items + start;
    hs_peak *peak = peaks_from(segments, start);
    for (int32_t duration = 1; duration <= durations_from(segments, start); duration++, scores += width) {
        if (!segments->kernels->are_sound(scores, width))
            hs_raise(segments->escape, HS_ERROR_INPUT, "the scores hold NaN or +infinity");
        float best = -INFINITY;
        for (int32_t output = 0; output < width; output++) best = HS_MAX(best, scores[output]);
        bounds[duration] = HS_MAX(bounds[duration], bounds[0] + best);
        bool is_reached = bounds[0] + best >= HS_LOWEST_SCORE;
        *peak++ = (hs_peak){best, is_reached ? (float)(bounds[duration] - bounds[0]) : INFINITY};
    }
    segments->heard_count = start + 1;
}

static void make_promises(hs_segments *segments, int32_t start, const float *scores, float *promises) {
    const int32_t width = segments->output_count;
    if (start >= segments->heard_count) extend_bounds(segments, start, scores);
    const hs_peak *peaks = peaks_from(segments, start);
    for (int32_t output = 0; output < width; output++) promises[output] = -INFINITY;
    for (int32_t index = 0; index < durations_from(segments, start); index++, scores += width)
        for (int32_t output = 0; output < width; output++)
            promises[output] = HS_MAX(promises[output], scores[output] - peaks[index].rise);
}

hs_fan hs_segments_from(hs_segments *segments, int32_t start) {
    const int32_t per_page = segments->starts_per_page, page = start / per_page, first = page * per_page;
    const int32_t slot = page % segments->page_in_slot.count;
    const size_t width = (size_t)segments->output_count, scores_size = width * (size_t)segments->longest;
    float *room = segments->pages.items + (int64_t)slot * per_page * fan_size(segments);
    float *promises = room + (size_t)per_page * scores_size;

    if (segments->page_in_slot.items[slot] != page) {
        int32_t start_count = HS_MIN(per_page, segments->frame_count - first);
        const float *scores = score_page(segments, first, start_count, room);
        for (int32_t index = 0; index < start_count; index++)
            make_promises(segments, first + index, scores + index * scores_size, promises + index * width);
        segments->page_in_slot.items[slot] = page;
        hs_poll(segments->escape);
    }
    const float *scores =
        segments->scorer ? room + (start - first) * scores_size : segments->frames + start * width;
    return (hs_fan){scores, peaks_from(segments, start), durations_from(segments, start),
                    promises + (start - first) * width};
}

void hs_segments_bound_rests(hs_segments *segments) {
    for (int32_t start = 0; start < segments->frame_count; start++) hs_segments_from(segments, start);
    hs_resize(segments->escape, &segments->rests, (int64_t)segments->frame_count + 1);
    double *rests = segments->rests.items;
    rests[segments->frame_count] = 0;
    for (int32_t start = segments->frame_count - 1; start >= 0; start--) {
        const hs_peak *peaks = peaks_from(segments, start);
        rests[start] = -INFINITY;
        for (int32_t duration = 1; duration <= durations_from(segments, start); duration++)
            rests[start] = HS_MAX(rests[start], peaks[duration - 1].best + rests[start + duration]);
    }
}

void hs_segments_free(hs_segments *segments) {
    free(segments->page_in_slot.items);
    free(segments->pages.items);
    free(segments->bounds.items);
    free(segments->rests.items);
    free(segments->peaks.items);
}
