/* Forward-backward over a lattice. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"

static double log_add(double one, double other) {
    double larger = fmax(one, other);
    return larger == -INFINITY ? larger : larger + log1p(exp(-fabs(one - other)));
}

static bool is_in_order(const hs_lattice_arc *arcs, int32_t arc_count, int32_t node_count) {
    for (int32_t index = 0, source = 0; index < arc_count; source = arcs[index++].source)
        if (arcs[index].source < source || arcs[index].target <= arcs[index].source ||
            arcs[index].target >= node_count)
            return false;
    return node_count > 0;
}

hs_status hs_lattice_posteriors(const hs_lattice *lattice, const double *scores, double *posteriors,
                                hs_error *error) {
    const hs_lattice_arc *arcs = lattice->arcs;
    int32_t node_count = lattice->node_count;
    if (!is_in_order(arcs, lattice->arc_count, node_count))
        return hs_fail(error, HS_ERROR_ARGUMENT, "the lattice's arcs are not in topological order");
    double *forward = malloc(2 * (size_t)node_count * sizeof *forward);
    if (!forward) return hs_fail_memory(error);
    double *backward = forward + node_count;
    for (int32_t node = 0; node < node_count; node++) forward[node] = backward[node] = -INFINITY;
    forward[0] = backward[node_count - 1] = 0;

    for (int32_t index = 0; index < lattice->arc_count; index++)
        forward[arcs[index].target] =
            log_add(forward[arcs[index].target], forward[arcs[index].source] + scores[index]);
    for (int32_t index = lattice->arc_count - 1; index >= 0; index--) {
        double onward = scores[index] + backward[arcs[index].target];
        backward[arcs[index].source] = log_add(backward[arcs[index].source], onward);
        double through = forward[arcs[index].source] + onward;
        posteriors[index] = through == -INFINITY ? 0 : fmin(exp(through - forward[node_count - 1]), 1);
    }
    free(forward);
    return HS_OK;
}
