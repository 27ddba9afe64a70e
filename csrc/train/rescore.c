/* The inner loops of discriminative training: new scores for a lattice's arcs, and what its paths are worth.
 */
#include <stdlib.h>

#include "base/error.h"
#include "train/trainer.h"

static void score_cells(hs_trainer *trainer, hs_mixtures *mixtures, const float *features,
                        int32_t frame_count, const hs_occupancy *cells, int32_t cell_count, float *scores) {
    hs_trainer_forget_scores(trainer, mixtures);
    for (int32_t index = 0, loaded = -1; index < cell_count; index++) {
        hs_occupancy cell = cells[index];
        if (!hs_is_cell(mixtures, cell, frame_count))
            hs_raise(&trainer->escape, HS_ERROR_ARGUMENT, "a cell names no frame or no output");
        int32_t first = cell.frame - cell.frame % HS_MIXTURE_BLOCK;
        if (first != loaded)
            hs_mixtures_load_block(mixtures, features + (size_t)first * mixtures->feature_count,
                                   HS_MIN(frame_count - first, HS_MIXTURE_BLOCK));
        loaded = first;
        scores[index] = hs_trainer_frame_score(trainer, mixtures, cell.frame, cell.output);
    }
}

hs_status hs_trainer_score(hs_trainer *trainer, hs_mixtures *mixtures, const float *features,
                           int32_t frame_count, const hs_occupancy *cells, int32_t cell_count, float *scores,
                           hs_error *error) {
    trainer->escape.error = error;
    if (setjmp(trainer->escape.jump)) return trainer->escape.status;
    score_cells(trainer, mixtures, features, frame_count, cells, cell_count, scores);
    return HS_OK;
}

/* The paths on one side of a node: their share of all paths, and their accuracies weighted by that. */
typedef struct {
    double share, accuracy;
} side;

static double average(side paths) {
    return paths.share > 0 ? paths.accuracy / paths.share : 0;
}

static void extend(side *longer, side shorter, double posterior, double accuracy) {
    longer->share += posterior;
    longer->accuracy += posterior * (average(shorter) + accuracy);
}

hs_status hs_lattice_expected_accuracy(const hs_lattice *lattice, const double *posteriors,
                                       const double *accuracies, double *expected, double *derivatives,
                                       hs_error *error) {
    const hs_lattice_arc *arcs = lattice->arcs;
    side *before = calloc(2 * (size_t)lattice->node_count, sizeof *before);
    if (!before) return hs_fail_memory(error);
    side *after = before + lattice->node_count;
    for (int32_t index = 0; index < lattice->arc_count; index++)
        extend(&before[arcs[index].target], before[arcs[index].source], posteriors[index], accuracies[index]);
    *expected = average(before[lattice->node_count - 1]);
    for (int32_t index = lattice->arc_count - 1; index >= 0; index--) {
        hs_lattice_arc arc = arcs[index];
        extend(&after[arc.source], after[arc.target], posteriors[index], accuracies[index]);
        double through = average(before[arc.source]) + accuracies[index] + average(after[arc.target]);
        derivatives[index] = posteriors[index] * (through - *expected);
    }
    free(before);
    return HS_OK;
}
