/* What unfolding and alignment work in. */
#ifndef HS_TRAIN_TRAINER_H
#define HS_TRAIN_TRAINER_H

#include "scorers/mixtures.h"
#include "search/junctions.h"
#include "train/training.h"

/* One state in one frame. Each frame's forward probabilities are scaled so that the best is 1. */
typedef struct {
    double forward;
    double gain; /* `forward` over what arrived: the frame's likelihood, with that scaling */
    int32_t state;
    int32_t best_source; /* a cell of the frame before */
} hs_cell;

typedef struct {
    int32_t block; /* that the scores are for */
    float scores[HS_MIXTURE_BLOCK];
} hs_scored_output;

struct hs_trainer {
    hs_escape escape;

    hs_space space;
    HS_VECTOR(hs_state) states;
    HS_VECTOR(hs_state_transition) transitions;
    hs_integers hmm_links;      /* those whose HMMs have been given states */
    hs_integers state_of_link;  /* its HMM's first; 0 while it has none */
    hs_integers open_junctions; /* those that the empty links being followed have passed */

    HS_VECTOR(hs_cell) cells;
    hs_integers first_cell; /* by frame; cell 0 is the start, before them all */
    hs_integers cell_of_state;
    HS_VECTOR(double) backward; /* by state, for two frames in turn */
    HS_VECTOR(hs_scored_output) scored;
    HS_VECTOR(hs_occupancy) occupancies;
};

static inline void hs_trainer_forget_scores(hs_trainer *trainer, const hs_mixtures *mixtures) {
    hs_resize(&trainer->escape, &trainer->scored, mixtures->output_count);
    for (int32_t output = 0; output < trainer->scored.count; output++)
        trainer->scored.items[output].block = -1;
}

/* The frame's block must be loaded. An output scores all of that block when it is first needed. */
static inline float hs_trainer_frame_score(hs_trainer *trainer, const hs_mixtures *mixtures, int32_t frame,
                                           int32_t output) {
    hs_scored_output *scored = &trainer->scored.items[output];
    if (scored->block != frame / HS_MIXTURE_BLOCK) {
        scored->block = frame / HS_MIXTURE_BLOCK;
        mixtures->kernels->score(mixtures, output, scored->scores);
    }
    return scored->scores[frame % HS_MIXTURE_BLOCK];
}

#endif
