/* The tables of a front end. hsearch/frontend/tables.py makes them, so C knows nothing of mel scales,
 * lifters or deltas. A matrix is [input][output], with its rows padded by hs_simd_padded. */
#ifndef HS_FRONTEND_TABLES_H
#define HS_FRONTEND_TABLES_H

#include "hsearch.h"

enum { HS_HIGHEST_ORDER = 32 };

typedef struct {
    int32_t window_size, hop, fft_size; /* in samples */
    int32_t filter_count, cepstrum_count, feature_count;
    int32_t reach; /* how many frames on each side a frame's features depend on */
    int32_t dither, remove_dc, remove_noise, normalize_variance;
    int32_t prediction_order; /* of perceptual linear prediction; 0 for mel cepstra */
    int32_t prior_frames;     /* what the initial mean counts as in an utterance's mean */
    int32_t fewest_frames;    /* that mean makes up for any that are lacking, but not in coefficient 0 */
    float preemphasis;
} hs_frontend_settings;

typedef struct {
    float cosine, sine;
} hs_twiddle;

typedef struct {
    int32_t first, end;
} hs_bin_range;

typedef struct {
    hs_frontend_settings settings;
    const float *window;             /* [fft_size], zero from window_size on */
    const hs_twiddle *twiddles;      /* [fft_size], once round the circle clockwise */
    const int32_t *bit_reversal;     /* [fft_size / 2] */
    const float *filters;            /* [filter][fft_size / 2] */
    const hs_bin_range *filter_bins; /* [filter], where it is not zero */
    const float *gain_smoothing;     /* matrix from filters to filters */
    const float *cosine_transform;   /* matrix from filters to cepstra, or to the lags of prediction */
    const float *prediction_lifter;  /* [cepstrum], with prediction only */
    const float *initial_mean;       /* [cepstrum] */
} hs_frontend_tables;

hs_status hs_frontend_tables_read(hs_frontend_tables *tables, const void *bytes, size_t size,
                                  hs_error *error);

#endif
