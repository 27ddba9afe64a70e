/* Continuous mixtures: each output sums all of its own densities, however many it has. Trained models have
 * this form. hsearch/scorers/gaussians.py makes the tables. */
#ifndef HS_SCORERS_MIXTURES_H
#define HS_SCORERS_MIXTURES_H

#include "base/blob.h"
#include "scorers/statistics.h"
#include "simd/dispatch.h"

enum { HS_MIXTURE_BLOCK = 2 * HS_MAX_LANES };

/* A component is a density with a weight. Outputs may share densities, but not components. */
typedef struct {
    int32_t first_density, first_component, count;
} hs_mixture_span;

typedef struct {
    /* Scores one output on the frames in `columns`. */
    void (*score)(const hs_mixtures *mixtures, int32_t output, float scores[HS_MIXTURE_BLOCK]);
    void (*accumulate)(hs_mixtures *mixtures, const float *features, hs_occupancy occupancy,
                       const hs_statistics *statistics);
} hs_mixture_kernels;

HS_DECLARE_KERNELS(hs_mixture_kernels);

/* A component's log likelihood is its base, less the sum over features of (scale * feature + shift)^2. */
struct hs_mixtures {
    int32_t feature_count, output_count;
    size_t stride;                /* feature_count, padded with zeros */
    const hs_mixture_span *spans; /* [output] */
    const float *densities;       /* [density][2][stride]: scales, and shifts */
    const float *bases;           /* [component] */
    const hs_mixture_kernels *kernels;

    /* Scratch. */
    float *columns;       /* [feature][HS_MIXTURE_BLOCK] */
    int32_t loaded_count; /* of frames in it */
    float *frame;         /* [stride] */
    float *shares;        /* for the components of one output */
};

static inline bool hs_is_cell(const hs_mixtures *mixtures, hs_occupancy cell, int32_t frame_count) {
    return hs_is_index(cell.frame, frame_count) && hs_is_index(cell.output, mixtures->output_count);
}

/* Fills `columns` from at most HS_MIXTURE_BLOCK frames. */
void hs_mixtures_load_block(hs_mixtures *mixtures, const float *features, int32_t frame_count);

bool hs_holds_mixtures(const void *blob, size_t size);
hs_status hs_mixtures_scorer_init(const void *blob, size_t size, hs_simd simd, hs_scorer *scorer,
                                  hs_error *error);

#endif
