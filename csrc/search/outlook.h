/* Acoustic look-ahead: the search runs a few frames behind the scorer, and prunes by what is coming.
 *
 * HMMs of one shape are the same phone in different contexts. A free loop over the shapes, with each state
 * heard through its best output, says how well the next frames can go from each state. That is cheap, and
 * only pruning sees it: no score changes.
 */
#ifndef HS_SEARCH_OUTLOOK_H
#define HS_SEARCH_OUTLOOK_H

#include "base/vector.h"
#include "network/network.h"
#include "search/outlook_kernels.h"

typedef struct {
    const hs_network *network;
    const hs_outlook_kernels *kernels;
    float weight;
    int32_t depth; /* frames that it sees; 0 if it is off */
    int32_t heard_count, taken_count;
    const float *rows[HS_MOST_FRAMES_AHEAD + 1]; /* the scores of the frames that wait, by frame */
    hs_floats held;                              /* copies of rows whose owner needed them back */
    hs_outlook_loop loop;
    hs_floats tables;
    hs_floats lanes;
} hs_outlook;

/* `lanes` has four for each shape, and four of 0 after them. Each is at most 0, and says how a future
 * compares with the best: the first three from the shape's states after this frame, and the fourth from
 * entering the shape at this frame. */
enum { HS_ENTRY_LANE = 3 };

static inline uint16_t hs_first_lane(const hs_network *network, int32_t shape) {
    return (uint16_t)((network->settings.run_count ? 4 * shape : 0) + network->shapes[shape].first_state);
}

/* The lane for entering a symbol of the last level, or anything at all if that is -1. */
static inline uint16_t hs_exit_lane(const hs_network *network, int32_t symbol) {
    if (!network->settings.run_count) return HS_ENTRY_LANE;
    int32_t shape = symbol < 0 ? -1 : network->shape_of_symbol[symbol];
    return (uint16_t)(4 * (shape < 0 ? network->settings.shape_count : shape) + HS_ENTRY_LANE);
}

void hs_outlook_start(hs_outlook *outlook, hs_escape *escape, float weight);
/* Takes a frame's scores. If it `repeats`, they are those of the frame before. */
void hs_outlook_hear(hs_outlook *outlook, const float *scores, bool repeats);
/* The scores of the next frame to search, with `lanes` set for it; NULL if it must wait for more. */
const float *hs_outlook_take(hs_outlook *outlook, bool input_ended);
/* Copies the rows that still wait, so that the memory they came in may be used again. */
void hs_outlook_hold(hs_outlook *outlook);
void hs_outlook_free(hs_outlook *outlook);

#endif
