/* The flat graph that the frame loop sees: the chain's lowest states, with their arcs cached. */
#ifndef HS_SEARCH_JUNCTIONS_H
#define HS_SEARCH_JUNCTIONS_H

#include "search/chain.h"

enum { HS_UNKNOWN = -1, HS_JUNCTION_BITS = 25 };

typedef struct {
    float weight;
    int32_t first_output; /* of its HMM, to test before an instance is made; of an empty link, its gate */
    uint16_t first_lane;  /* in the outlook: of its HMM's first state, which is this modulo 4 */
    uint16_t exit_lane;   /* in the outlook: of entering what must follow */
    int32_t instance;     /* -1 while it has none */
    int32_t label;        /* an HMM, HS_EMPTY or HS_FINAL */
    int32_t choice;
    int32_t target;     /* HS_UNKNOWN until first followed */
    int32_t ngram_move; /* this and `closes` are known with the target */
    uint32_t source : HS_JUNCTION_BITS, closes : 32 - HS_JUNCTION_BITS;
} hs_link;

/* Its links are the final ones, then the empty ones, then those with HMMs; each kind is best first. */
typedef struct {
    int32_t first_link; /* HS_UNKNOWN until first visited */
    int32_t first_empty, first_hmm, end;
    int32_t arrival; /* the frame loop's note of who got here; it may be stale */
} hs_junction;

typedef struct {
    hs_chain chain;
    HS_VECTOR(hs_junction) junctions; /* by state of the last context stage */
    HS_VECTOR(hs_link) links;
    HS_VECTOR(uint64_t) order;
} hs_space;

int32_t hs_space_start(hs_space *space);
void hs_space_expand(hs_space *space, int32_t junction);
void hs_space_resolve(hs_space *space, int32_t link);

static inline hs_junction hs_space_visit(hs_space *space, int32_t junction) {
    if (space->junctions.items[junction].first_link == HS_UNKNOWN) hs_space_expand(space, junction);
    return space->junctions.items[junction];
}

static inline const hs_link *hs_space_follow(hs_space *space, int32_t link) {
    if (space->links.items[link].target == HS_UNKNOWN) hs_space_resolve(space, link);
    return &space->links.items[link];
}

/* The index of the junction's link with this choice. */
int32_t hs_space_find(hs_space *space, int32_t junction, int32_t choice);

size_t hs_space_bytes(const hs_space *space);
void hs_space_flush(hs_space *space);
/* The new id of a junction from before the latest flush. */
int32_t hs_space_carry(hs_space *space, int32_t old_junction);
void hs_space_free(hs_space *space);

#endif
