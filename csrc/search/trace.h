/* What confidence compares a path with, for each frame of the utterance in hand. */
#ifndef HS_SEARCH_TRACE_H
#define HS_SEARCH_TRACE_H

#include <math.h>

#include "base/vector.h"
#include "network/network.h"

/* The scores of all the frames before one. */
typedef struct {
    double loop;    /* through a free loop of the scorer's outputs */
    double silence; /* through a loop of those for silence; -infinity if none are known */
} hs_baselines;

typedef HS_VECTOR(hs_baselines) hs_trace;

static inline void hs_trace_start(hs_trace *trace, hs_escape *escape) {
    trace->count = 0;
    *hs_push(escape, trace) = (hs_baselines){0, 0};
}

static inline void hs_trace_hear(hs_trace *trace, hs_escape *escape, const hs_network_settings *settings,
                                 const float *scores, float best) {
    float silence = -INFINITY;
    for (int state = 0; state < HS_HMM_STATES && settings->silence[state] >= 0; state++)
        silence = HS_MAX(silence, scores[settings->silence[state]]);
    const hs_baselines before = trace->items[trace->count - 1];
    *hs_push(escape, trace) = (hs_baselines){before.loop + best, before.silence + silence};
}

#endif
