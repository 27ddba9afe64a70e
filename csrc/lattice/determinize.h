/* From an unfolding to a lattice in which each sequence of timed symbols is one path, with its best score.
 *
 * This is weighted determinization, with a symbol and its last frame as the label. It merges what differs
 * only in pronunciation, context or route through the grammar, which posteriors would otherwise count twice.
 */
#ifndef HS_LATTICE_DETERMINIZE_H
#define HS_LATTICE_DETERMINIZE_H

#include "lattice/unfolding.h"

/* A vertex, with the scores that a path to it has gained since the node in hand. */
typedef struct {
    double score;
    float language;
    int32_t vertex;
    int32_t name, frame; /* the label, once it has met one */
} hs_token;

/* A node to be: the tokens that share a history. */
typedef struct {
    double best; /* from the start */
    int32_t first_token, token_count;
    int32_t node;
} hs_subset;

typedef struct {
    HS_VECTOR(hs_subset) subsets;
    hs_states subset_ids;
    HS_VECTOR(hs_token) members, labelled, by_vertex;
    hs_heap agenda, frontier;
    HS_VECTOR(hs_lattice_arc) arcs;
    hs_integers frames;
    int64_t steps_left;
} hs_determinizer;

hs_lattice hs_determinize(hs_determinizer *determinizer, const hs_unfolding *unfolding);
void hs_determinizer_free(hs_determinizer *determinizer);

#endif
