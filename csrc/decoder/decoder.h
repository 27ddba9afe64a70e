/* What the public calls on a decoder share. */
#ifndef HS_DECODER_DECODER_H
#define HS_DECODER_DECODER_H

#include <math.h>

#include "decoder/pause.h"
#include "lattice/determinize.h"
#include "lattice/nbest.h"
#include "result/result.h"
#include "search/outlook.h"
#include "search/sieve.h"
#include "search/stacks.h"

struct hs_decoder {
    const hs_network *network;
    hs_options options;
    hs_escape escape;
    hs_search search;
    hs_outlook outlook;
    hs_sieve sieve;
    hs_stacks stacks;
    hs_trace trace;
    hs_builder builder;
    hs_pause pause;
    hs_floats chosen_features, scores; /* of the latest block */
    float best_score;                  /* of the latest frame */
    bool in_utterance;

    float rival_beam;
    int32_t max_markers;
    bool has_trellis, has_nbest;
    int32_t unfolded_level; /* -1 for none */
    hs_unfolding unfolding;
    hs_nbest nbest;
    hs_determinizer determinizer;
};

/* `frames` holds the scorer's features or, with no scorer, the scores themselves. */
void hs_feed(hs_decoder *decoder, const hs_scorer *scorer, const float *frames, int32_t frame_count);
void hs_search_ready_frames(hs_decoder *decoder, bool input_ended);

/* Drops the utterance and the cache, which a failure may have left half-written. Returns that failure. */
hs_status hs_abandon(hs_decoder *decoder);

static inline hs_result hs_nothing(hs_outcome outcome) {
    return (hs_result){.outcome = outcome, .score = -INFINITY, .text = ""};
}

#endif
