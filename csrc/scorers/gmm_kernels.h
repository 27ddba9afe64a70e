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
    float pause_depth;     /* as in hs_scorer */
} hs_gmm_settings;

/* A density's cost, its negated log likelihood plus a constant that keeps it positive, is its base cost
 * plus the sum over dimensions of (scale * feature + shift) squared. */
typedef struct {
    float scales[HS_GMM_GROUP], shifts[HS_GMM_GROUP];
} hs_gmm_dimension;

/* The same cost in integers is a base plus, for each dimension, a pair of 16-bit products. The feature is
 * mapped from its range to +-1; then it and its square are scaled by these numbers, which balance their
 * rounding errors against those of the factors. */
enum { HS_GMM_LINEAR_SCALE = 8192, HS_GMM_SQUARE_SCALE = 32767 };

typedef struct {
    uint32_t factors[HS_GMM_GROUP]; /* the feature's in the lower half, the square's in the upper */
} hs_gmm_integer_dimension;

typedef struct {
    float centre, inverse_radius;
} hs_gmm_range;

/* Integers serve the first densities of a codebook and stream; the others are too narrow for them. */
typedef struct {
    int32_t count; /* in whole groups */
    float unit;    /* the cost that 1 stands for */
} hs_gmm_integer_share;

/* Up to HS_MAX_LANES consecutive senones. */
typedef struct {
    int32_t first, count;
} hs_gmm_strip;

/* Two strips of one codebook. Their weights for one density fill a cache line, a word for each lane. Shifted
 * left by 16 bits, the word is the first strip's weight as a float; as it stands, it is the second's. */
typedef struct {
    int32_t codebook;
    hs_gmm_strip strips[2];
} hs_gmm_panel;

typedef struct {
    hs_gmm_settings settings;
    const int32_t *stream_widths;                       /* [stream] */
    const float *base_costs;                            /* [stream][codebook][density] */
    const hs_gmm_dimension *dimensions;                 /* [stream][codebook][group][dimension] */
    const hs_gmm_range *ranges;                         /* [feature] */
    const hs_gmm_integer_share *integer_shares;         /* [stream][codebook] */
    const uint32_t *integer_bases;                      /* like base_costs */
    const hs_gmm_integer_dimension *integer_dimensions; /* like dimensions */
    const hs_gmm_panel *panels;                         /* sorted by codebook */
    size_t panel_count;
    const uint32_t *weights; /* [panel][stream][density][HS_MAX_LANES] */

    bool exact;

    /* Scratch, in vectors with a lane for each frame. */
    void *columns, *pairs; /* [feature], as floats and for the integer form */
    void *keys;            /* [density] */
    void *rankings;        /* [stream][codebook][HS_GMM_TOP] */
} hs_gmm;

typedef struct {
    int (*score)(void *gmm, const float *features, int32_t frame_count, float *scores);
} hs_gmm_kernels;

HS_DECLARE_KERNELS(hs_gmm_kernels);

#endif
