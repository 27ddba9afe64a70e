#include "train/trainer.h"

#include <stdlib.h>

#include "base/error.h"

hs_status hs_trainer_create(hs_trainer **created, hs_error *error) {
    *created = calloc(1, sizeof **created);
    return *created ? HS_OK : hs_fail_memory(error);
}

void hs_trainer_destroy(hs_trainer *trainer) {
    if (!trainer) return;
    free(trainer->states.items);
    free(trainer->transitions.items);
    free(trainer->hmm_links.items);
    free(trainer->state_of_link.items);
    free(trainer->open_junctions.items);
    free(trainer->cells.items);
    free(trainer->first_cell.items);
    free(trainer->cell_of_state.items);
    free(trainer->backward.items);
    free(trainer->scored.items);
    free(trainer->occupancies.items);
    free(trainer);
}

void hs_trainer_set_interrupt(hs_trainer *trainer, hs_interrupt interrupt, void *payload) {
    trainer->escape.interrupt = interrupt;
    trainer->escape.payload = payload;
}
