/* The losers of Viterbi merges, from which lattices and N-best lists are made.
 *
 * They are noted in a pass of their own after each closure, so a search that keeps none pays nothing.
 */
#ifndef HS_SEARCH_RIVALS_H
#define HS_SEARCH_RIVALS_H

#include "base/vector.h"

/* Another way into a marker. Over an empty link, `previous` may be a later marker of the same frame. */
typedef struct {
    float loss; /* against the marker's own way; never negative */
    int32_t marker, previous, choice;
    uint32_t stays;
} hs_rival;

typedef struct {
    float beam; /* finite; 0 keeps none */
    int32_t most_per_marker;
    HS_VECTOR(hs_rival) noted; /* in the order of their frames */
    hs_floats deficits;        /* by marker: the least loss on the way to a goal, or infinity */
} hs_rivals;

typedef struct hs_search hs_search;

void hs_note_rival(hs_search *search, hs_rival rival);
/* Sorts the rivals from `first` on by marker, and keeps each marker's best. */
void hs_order_rivals(hs_rivals *rivals, int32_t first);
void hs_note_rivals(hs_search *search);
void hs_note_final_rivals(hs_search *search, int32_t last_marker);

/* Given a deficit of 0 for each goal and of infinity for every other marker, works out the rest. */
void hs_spread_deficits(hs_search *search);

static inline bool hs_rival_survives(const hs_rivals *rivals, const hs_rival *rival) {
    return rivals->deficits.items[rival->marker] + rival->loss <= rivals->beam;
}

#endif
