/* What training gathers from continuous mixtures. Only the Python package and the trainers call it. */
#ifndef HS_SCORERS_STATISTICS_H
#define HS_SCORERS_STATISTICS_H

#include "hsearch.h"

/* Continuous Gaussian mixtures, with scratch memory. hs_gmm_scorer_init takes the same blob. */
typedef struct hs_mixtures hs_mixtures;

hs_status hs_mixtures_create(const void *blob, size_t size, hs_simd simd, hs_mixtures **mixtures,
                             hs_error *error);
void hs_mixtures_destroy(hs_mixtures *mixtures);

typedef struct {
    int32_t frame, output;
    float share;   /* the probability of being in one state with this output */
    float staying; /* the part of it that takes the state's self-loop next */
} hs_occupancy;

/* Sums over the frames and densities, each term weighted by its posterior. */
typedef struct {
    double *counts;  /* [component] */
    double *moments; /* [density][2][feature]: the features, and their squares */
    float *pulls;    /* [frame][2][feature]: the precisions, and the means times those. May be NULL. */
} hs_statistics;

/* Adds to the statistics. A share may be negative, as discriminative training needs. */
hs_status hs_mixtures_accumulate(hs_mixtures *mixtures, const float *features, int32_t frame_count,
                                 const hs_occupancy *occupancies, int32_t occupancy_count,
                                 const hs_statistics *statistics, hs_error *error);

#endif
