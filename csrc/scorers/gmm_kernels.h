/* Gaussian mixtures of every kind of tying. The features are cut into streams. A codebook holds densities
 * for each stream, and a senone weighs those of one codebook. hsearch/scorers/gmm.py makes the tables. */
#ifndef HS_SCORERS_GMM_KERNELS_H
#define HS_SCORERS_GMM_KERNELS_H

#include "simd/dispatch.h"

enum {
    HS_GMM_TOP = 4,         /* how many densities of a codebook and stream count in a frame */
    HS_GMM_GROUP = 8,       /* densities are stored and evaluated in groups of this many */
    HS_GMM_MAX_STREAMS = 6, /* the product of more would leave the range of a float */
};

typedef struct {
    int32_t feature_count, senone_count, codebook_count, stream_count;
    int32_t density_count; /* of a codebook and stream, in whole groups */
    float clamp;           /* no density costs more than this above the frame's best of its stream */
    float offset;          /* added to every score */
} hs_gmm_settings;

/* A density's cost, its negated log likelihood plus a constant that keeps it positive, is its base cost
 * plus the sum over dimensions of (scale * feature + shift) squared. */
typedef struct {
    float scales[HS_GMM_GROUP], shifts[HS_GMM_GROUP];
} hs_gmm_dimension;

/* Up to HS_MAX_LANES consecutive senones. */
typedef struct {
    int32_t first, count;
} hs_gmm_strip;

/* Two strips of one codebook. Their weights for one density fill a cache line: the word of each lane holds
 * the upper half of a float for the first strip in its lower half, and is itself the float for the second. */
typedef struct {
    int32_t codebook;
    hs_gmm_strip strips[2];
} hs_gmm_panel;

typedef struct {
    hs_gmm_settings settings;
    const int32_t *stream_widths;       /* [stream] */
    const float *base_costs;            /* [codebook][stream][density] */
    const hs_gmm_dimension *dimensions; /* [codebook][stream][group][dimension] */
    const hs_gmm_panel *panels;         /* sorted by codebook */
    size_t panel_count;
    const uint32_t *weights; /* [panel][stream][density][HS_MAX_LANES] */

    void *columns; /* scratch: a vector of frames for each feature */
    void *ranks;   /* scratch: a vector of frames for each [codebook][stream][HS_GMM_TOP] */
} hs_gmm;

typedef struct {
    int (*score)(void *gmm, const float *features, int32_t frame_count, float *scores);
} hs_gmm_kernels;

HS_DECLARE_KERNELS(hs_gmm_kernels);

#endif
