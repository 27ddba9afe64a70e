#ifndef HS_FRONTEND_MFCC_KERNELS_H
#define HS_FRONTEND_MFCC_KERNELS_H

#include "frontend/tables.h"
#include "simd/dispatch.h"

/* Inside, samples are on the scale of 16-bit integers. */
#define HS_FULL_SCALE 32768.f

/* In full scales. No power overflows below it. */
#define HS_LOUDEST_SAMPLE 65536.f

/* The most frames that one call turns into cepstra. */
enum { HS_MFCC_BLOCK = HS_MAX_LANES };

/* The rows of the noise tracker's state. */
enum { HS_NOISE_POWER, HS_NOISE_LEVEL, HS_NOISE_FLOOR, HS_NOISE_PEAK, HS_NOISE_ROWS };

/* Every array is aligned, and every row of filters is padded, for any vector. */
typedef struct {
    float *samples;  /* pre-emphasized, from the start of a frame: a block of frames and a spare vector */
    float *spectrum; /* [fft_size][lane] */
    float *energies; /* [HS_MFCC_BLOCK][filter] */
    float *gains;    /* [2][HS_MFCC_BLOCK][filter], before and after smoothing */
    float *noise;    /* HS_NOISE_ROWS vectors for each vector of filters */
    bool noise_known;
} hs_mfcc_workspace;

typedef struct {
    bool (*all_in_range)(const float *samples, size_t count);
    /* Scales and pre-emphasizes at least one sample; `previous` is the one before the first. */
    void (*emphasize)(const float *samples, size_t count, float previous, float preemphasis,
                      float *emphasized);
    /* Fills cepstra[frame_count][cepstrum_count] from the first frames in the workspace's samples. */
    void (*cepstra)(const hs_frontend_tables *tables, hs_mfcc_workspace *work, int frame_count,
                    float *cepstra);
} hs_mfcc_kernels;

HS_DECLARE_KERNELS(hs_mfcc_kernels);

#endif
