/* A filter stands between a layer's expansion stage and its window, and keeps one integer of state there.
 * It rewrites the expansion stage's arcs, and may add its own. */
#ifndef HS_SEARCH_FILTERS_H
#define HS_SEARCH_FILTERS_H

#include "search/chain.h"

/* The choices of such arcs. */
enum { HS_FILTER_CHOICE = -3, HS_OTHER_FILTER_CHOICE = -4 };

struct hs_filter {
    int32_t (*start)(const hs_layer *layer);
    /* Rewrites the chain's arcs from `first` on. */
    void (*arcs)(hs_layer *layer, int32_t state, int32_t first);
    /* Takes the place of hs_expansion_follow. */
    hs_move (*follow)(hs_layer *layer, int32_t walk, int32_t *state, int32_t choice);
};

/* Adds the hotwords' bonuses to the words of the text. */
extern const hs_filter hs_boosting;
/* Groups letters into pieces, in every way. */
extern const hs_filter hs_grouping;

#endif
