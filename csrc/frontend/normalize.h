/* Mean normalization of cepstra[frame_count][cepstrum_count], in place. A frame whose first coefficient is
 * negative is digital silence or close to it: it is normalized too, but stays out of the statistics. */
#ifndef HS_FRONTEND_NORMALIZE_H
#define HS_FRONTEND_NORMALIZE_H

#include "frontend/tables.h"

typedef struct {
    double *mean;       /* [cepstrum] */
    double *statistics; /* [cepstrum], the scale that was measured */
    int frames_seen;
} hs_normalizer;

bool hs_normalizer_allocate(hs_normalizer *normalizer, const hs_frontend_tables *tables);
void hs_normalizer_free(hs_normalizer *normalizer);
void hs_normalizer_reset(hs_normalizer *normalizer, const hs_frontend_tables *tables);

/* Finds the mean and scale of some frames. The `prior` mean counts as `prior_frames` more. */
void hs_normalizer_measure(hs_normalizer *normalizer, const hs_frontend_tables *tables, const float *cepstra,
                           size_t frame_count, const float *prior, int prior_frames);
void hs_normalizer_apply(const hs_normalizer *normalizer, const hs_frontend_tables *tables, float *cepstra,
                         size_t frame_count);

/* Called once, with all the frames. */
void hs_normalize_utterance(hs_normalizer *normalizer, const hs_frontend_tables *tables, float *cepstra,
                            size_t frame_count);

/* Called with each new run of frames. */
void hs_normalize_running(hs_normalizer *normalizer, const hs_frontend_tables *tables, float *cepstra,
                          size_t frame_count);

#endif
