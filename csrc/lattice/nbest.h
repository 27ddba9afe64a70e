/* The paths of an unfolding, best first, one for each text: A* with exact outlooks. */
#ifndef HS_LATTICE_NBEST_H
#define HS_LATTICE_NBEST_H

#include "lattice/unfolding.h"
#include "result/result.h"

/* A partial path. */
typedef struct {
    uint64_t text; /* a hash */
    int32_t previous, transition;
} hs_prefix;

typedef struct {
    HS_VECTOR(hs_prefix) prefixes;
    hs_heap agenda;    /* of prefixes, by how much their best whole paths lose to the best of all */
    hs_states visited; /* a vertex with a text; the texts given out are at no vertex */
    hs_integers path;
    double latest_score;
} hs_nbest;

/* The unfolding must be that of the text's level. */
void hs_nbest_start(hs_nbest *nbest, const hs_unfolding *unfolding);
/* Returns false when no text is left. */
bool hs_nbest_next(hs_nbest *nbest, const hs_unfolding *unfolding, hs_builder *builder, hs_result *result);
void hs_nbest_free(hs_nbest *nbest);

#endif
