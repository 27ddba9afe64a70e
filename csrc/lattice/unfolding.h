/* The trellis, replayed into an acyclic graph that names each symbol of one level where its frames end.
 *
 * A vertex is a point with all that the search merged there but a replay needs: the pending symbols, and each
 * n-gram's true history. So scores here are true, even where the search backed off by an empty arc.
 */
#ifndef HS_LATTICE_UNFOLDING_H
#define HS_LATTICE_UNFOLDING_H

#include "base/heap.h"
#include "lattice/pending.h"
#include "lattice/trellis.h"

enum { HS_NO_NAME = -1 };

typedef struct {
    double score;
    int32_t target;
    int32_t way;  /* -1 if it only releases a unit */
    int32_t name; /* of the unit that ends with it, or HS_NO_NAME */
    float language;
} hs_transition;

typedef struct {
    double outlook;           /* the best score from here to the end */
    int32_t first_transition; /* the range ends where the next vertex's begins */
    int32_t frame;
} hs_vertex;

/* Vertices are in topological order, from the start to the end. One more closes the last range. */
typedef struct {
    hs_search *search;
    hs_trellis trellis;
    hs_aligner aligner;
    HS_VECTOR(hs_vertex) vertices;
    HS_VECTOR(hs_transition) transitions;
    int32_t end;

    hs_states states;
    hs_floats losses; /* by state: the least on the way from the start */
    hs_integers key, ngrams, batch;
    hs_heap agenda;
} hs_unfolding;

/* The trellis must have been built. */
void hs_unfold(hs_unfolding *unfolding, int32_t level);
void hs_unfolding_free(hs_unfolding *unfolding);

/* The best score from a transition's source to the end by way of it. A rival gives up a trifle, so that ties
 * fall as they did in the search. */
static inline double hs_outlook_through(const hs_unfolding *unfolding, const hs_transition *transition) {
    bool is_rival = transition->way >= 0 && unfolding->trellis.ways.items[transition->way].is_rival;
    return transition->score + unfolding->vertices.items[transition->target].outlook - (is_rival ? 5e-5 : 0);
}

#endif
