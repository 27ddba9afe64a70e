/* The markers and rivals that lie on a whole path within the beam, as a graph that runs forward. */
#ifndef HS_LATTICE_TRELLIS_H
#define HS_LATTICE_TRELLIS_H

#include "search/search.h"

/* A marker's own way in, or a rival's. */
typedef struct {
    double gain; /* as the search scored it */
    float loss;
    int32_t target, choice;
    uint32_t stays;
    int32_t next; /* the next way out of the same point, or -1 */
    int32_t link; /* HS_UNKNOWN until it is first replayed */
    bool is_rival;
} hs_way;

typedef struct {
    int32_t frame;
    float deficit;
    int32_t first_way;
    int32_t junction; /* known once a way to it is replayed */
} hs_point;

/* The first point is the start and the last is the end. A way leads to a later point, unless it closes a
 * cycle that consumes no frame. */
typedef struct {
    HS_VECTOR(hs_point) points;
    HS_VECTOR(hs_way) ways;
    hs_integers point_of, first_rival, next_rival, stack;
} hs_trellis;

/* The search's last marker must be the end of its best path. */
void hs_build_trellis(hs_trellis *trellis, hs_search *search);
void hs_trellis_free(hs_trellis *trellis);

#endif
