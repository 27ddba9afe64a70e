#include "train/trellis.h"

#include <stdlib.h>

#include "base/error.h"

hs_status hs_trellis_create(hs_trellis **created, hs_error *error) {
    *created = calloc(1, sizeof **created);
    return *created ? HS_OK : hs_fail_memory(error);
}

void hs_trellis_destroy(hs_trellis *trellis) {
    if (!trellis) return;
    free(trellis->states.items);
    free(trellis->transitions.items);
    free(trellis->hmm_links.items);
    free(trellis->state_of_link.items);
    free(trellis->open_junctions.items);
    free(trellis->cells.items);
    free(trellis->first_cell.items);
    free(trellis->cell_of_state.items);
    free(trellis->backward.items);
    free(trellis->scored.items);
    free(trellis->occupancies.items);
    free(trellis);
}
