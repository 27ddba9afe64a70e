/* A kernel machine as a scorer of segments, through their composite vectors.
 *
 * Segments are scored a block at a time: every duration from HS_BLOCK_STARTS consecutive starts. Over the
 * window of frames that a block touches, the features are summed from the window's start. A part's mean is
 * the difference of two such sums over its length, and so is its dot product with a vector, once the sums'
 * own dot products are known. As the sums begin anew in each block, long utterances lose no precision. */
#ifndef HS_SCORERS_KERNEL_SEGMENTS_H
#define HS_SCORERS_KERNEL_SEGMENTS_H

#include "scorers/composite.h"
#include "scorers/kernel_machine.h"

enum { HS_BLOCK_STARTS = 64, HS_KEPT_BLOCKS = 8 };

typedef struct {
    int32_t feature_count, output_count, longest, context;
} hs_kernel_segment_settings;

/* A duration that some output allows. */
typedef struct {
    int32_t frames;
    float standardized_log;           /* the composite vector's last value */
    hs_span parts[HS_MOST_PARTS];     /* counted from `context` frames before the start */
    float reciprocals[HS_MOST_PARTS]; /* of the parts' lengths */
} hs_duration;

typedef struct hs_kernel_segments hs_kernel_segments;

typedef struct {
    /* Fills scores[HS_BLOCK_STARTS][duration][output] for the segments that end within the utterance. */
    void (*score_block)(const hs_kernel_segments *segments, const float *features, int32_t frame_count,
                        int32_t first_start, float *scores);
} hs_kernel_segment_kernels;

HS_DECLARE_KERNELS(hs_kernel_segment_kernels);

struct hs_kernel_segments {
    hs_kernel_machine machine;
    hs_kernel_segment_settings settings;
    const float *gains;  /* [frames - 1] */
    const float *tables; /* [frames - 1][output] */
    const hs_kernel_segment_kernels *kernels;

    hs_duration *durations; /* ascending */
    int32_t duration_count;
    int32_t window; /* the places in a block's running sums, in whole vectors of full depth */

    /* Scratch. A cell is one duration from a vector's worth of starts. */
    float *sums;      /* [part][stretch of the window][feature][place in the stretch] */
    float *products;  /* [part][member][place], of one group */
    void *norm_terms; /* [cell] */
    void *decisions;  /* [decision][cell] */

    /* The latest blocks, each in the slot of its number modulo HS_KEPT_BLOCKS. */
    float *kept_scores;
    int32_t kept_blocks[HS_KEPT_BLOCKS]; /* -1 if empty */
    const float *features;               /* of the utterance that they belong to */
    int32_t frame_count;
};

#endif
