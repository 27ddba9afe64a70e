/* The scores of an utterance's segments, for the searches of stacks.h. A frame scorer's are one frame long.
 */
#ifndef HS_SEARCH_SEGMENTS_H
#define HS_SEARCH_SEGMENTS_H

#include "base/vector.h"
#include "search/outlook_kernels.h"

/* Of the segments with one start and one end. */
typedef struct {
    float best;
    float rise; /* of the bound between the two, when this start was first heard */
} hs_peak;

typedef struct {
    hs_escape *escape;
    const hs_outlook_kernels *kernels;
    const hs_scorer *scorer; /* NULL if the frames are scores already */
    const float *frames;
    int32_t frame_count, output_count, longest;

    /* Scores are cached in pages of consecutive starts, each page in the slot of its number. */
    int32_t starts_per_page;
    hs_integers page_in_slot;
    hs_floats pages;

    /* Least upper bounds, by frame: the best score of any string of symbols up to there, among the starts
     * heard so far, and from there to the end. */
    HS_VECTOR(double) bounds, rests;
    HS_VECTOR(hs_peak) peaks; /* [start][duration - 1] */
    int32_t heard_count;
} hs_segments;

/* The segments with one start. */
typedef struct {
    const float *scores; /* [duration - 1][output] */
    const hs_peak *peaks;
    int32_t count;
    const float *promises; /* by output: how near its best segment comes to the bound; at most 0 */
} hs_fan;

/* `cache_bytes` may be 0 if the starts will be asked for in order. */
void hs_segments_start(hs_segments *segments, const hs_scorer *scorer, const float *frames,
                       int32_t frame_count, int32_t block_frames, size_t cache_bytes);
/* Valid until the next call. The first call for a start extends the bounds, so those must come in order. */
hs_fan hs_segments_from(hs_segments *segments, int32_t start);
/* Hears every start, and sets `rests`. */
void hs_segments_bound_rests(hs_segments *segments);
void hs_segments_free(hs_segments *segments);

static inline bool hs_scores_segments(const hs_scorer *scorer) {
    return scorer && scorer->size > offsetof(hs_scorer, score_segments) && scorer->score_segments;
}

#endif
