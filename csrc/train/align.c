/* Forward-backward and Viterbi, on probabilities rather than their logs, so that a sum is one addition. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "train/trainer.h"

#define WIDEST_BEAM 600.f
#define LEAST_SHARE 1e-4

typedef struct {
    hs_trainer *trainer;
    const hs_state_graph *graph;
    hs_mixtures *mixtures;
    const float *frames;
    int32_t frame_count, width;
    hs_trainer_options options;
} pass;

static float frame_score(const pass *job, int32_t frame, int32_t output) {
    if (!job->mixtures) return job->frames[(size_t)frame * job->width + output];
    return hs_trainer_frame_score(job->trainer, job->mixtures, frame, output);
}

/* The cells from `first` on are the new frame's. There is room for one for each state. */
static inline void arrive(const pass *job, int32_t first, int32_t source, double amount, int32_t state) {
    hs_trainer *trainer = job->trainer;
    int32_t index = trainer->cell_of_state.items[state];
    if (index < first || index >= trainer->cells.count || trainer->cells.items[index].state != state) {
        trainer->cell_of_state.items[state] = trainer->cells.count;
        trainer->cells.items[trainer->cells.count++] = (hs_cell){amount, 0, state, source};
        return;
    }
    hs_cell *cell = &trainer->cells.items[index];
    if (!job->options.viterbi)
        cell->forward += amount;
    else if (amount > cell->forward)
        *cell = (hs_cell){amount, 0, state, source};
}

static void take_transitions(const pass *job, int32_t first_source, int32_t first) {
    hs_reserve(&job->trainer->escape, &job->trainer->cells, job->graph->state_count);
    for (int32_t source = first_source; source < first; source++) {
        hs_cell cell = job->trainer->cells.items[source];
        const hs_state *state = &job->graph->states[cell.state];
        if (state->stay > 0) arrive(job, first, source, cell.forward * state->stay, cell.state);
        for (int32_t index = 0; index < state->transition_count; index++) {
            hs_state_transition transition = job->graph->transitions[state->first_transition + index];
            arrive(job, first, source, cell.forward * transition.weight, transition.target);
        }
    }
}

/* Weighs the new cells by the frame, and prunes them. Returns the log of what it scaled them down by. */
static double hear(const pass *job, int32_t frame, int32_t first, double floor) {
    hs_cell *cells = job->trainer->cells.items;
    int32_t end = job->trainer->cells.count, kept = first;
    double best_score = -INFINITY, best = 0;
    for (hs_cell *cell = cells + first; cell < cells + end; cell++) {
        cell->gain =
            job->options.acoustic_scale * frame_score(job, frame, job->graph->states[cell->state].output);
        if (!(cell->gain < INFINITY))
            hs_raise(&job->trainer->escape, HS_ERROR_INPUT, "the scores hold NaN or +infinity");
        best_score = HS_MAX(best_score, cell->gain);
    }
    for (hs_cell *cell = cells + first; cell < cells + end; cell++) {
        cell->gain = exp(cell->gain - best_score);
        cell->forward *= cell->gain;
        best = cell->forward > best ? cell->forward : best;
    }
    double scale = 1 / best;
    if (!isfinite(scale)) return -INFINITY;
    for (int32_t index = first; index < end; index++) {
        hs_cell cell = cells[index];
        cells[kept] = (hs_cell){cell.forward * scale, cell.gain * scale, cell.state, cell.best_source};
        kept += cells[kept].forward >= floor;
    }
    job->trainer->cells.count = kept;
    return best_score + log(best);
}

/* Returns the log of the scale of the last frame's cells. */
static double go_forward(const pass *job) {
    hs_trainer *trainer = job->trainer;
    double score = 0, floor = exp(-HS_MIN(job->options.beam, WIDEST_BEAM));
    *hs_push(&trainer->escape, &trainer->cells) = (hs_cell){.forward = 1};
    for (int32_t frame = 0, previous = 0; frame < job->frame_count && score > -INFINITY; frame++) {
        if (job->mixtures && frame % HS_MIXTURE_BLOCK == 0)
            hs_mixtures_load_block(job->mixtures, job->frames + (size_t)frame * job->width,
                                   HS_MIN(job->frame_count - frame, HS_MIXTURE_BLOCK));
        int32_t first = trainer->first_cell.items[frame] = trainer->cells.count;
        take_transitions(job, previous, first);
        hs_work(&trainer->escape, trainer->cells.count - first);
        score += hear(job, frame, first, floor);
        previous = first;
    }
    trainer->first_cell.items[job->frame_count] = trainer->cells.count;
    return score;
}

static void occupy(const pass *job, int32_t frame, int32_t state, double share, double staying) {
    *hs_push(&job->trainer->escape, &job->trainer->occupancies) =
        (hs_occupancy){frame, job->graph->states[state].output, (float)share, (float)staying};
}

static void trace_back(const pass *job, int32_t last_cell) {
    const hs_cell *cells = job->trainer->cells.items, *cell = cells + last_cell;
    for (int32_t frame = job->frame_count - 1, next_state = 0; frame >= 0; frame--) {
        occupy(job, frame, cell->state, 1, cell->state == next_state);
        next_state = cell->state;
        cell = cells + cell->best_source;
    }
}

/* `later` holds, for the next frame's cells, the backward probability times the gain; it is 0 elsewhere. */
static void go_backward(const pass *job, double total) {
    hs_trainer *trainer = job->trainer;
    const hs_cell *cells = trainer->cells.items;
    const int32_t *first_cell = trainer->first_cell.items;
    hs_resize(&trainer->escape, &trainer->backward, 2 * (int64_t)job->graph->state_count);
    memset(trainer->backward.items, 0, hs_bytes(&trainer->backward));
    for (int32_t frame = job->frame_count - 1; frame >= 0; frame--) {
        double *now = trainer->backward.items + frame % 2 * job->graph->state_count;
        double *later = trainer->backward.items + (frame + 1) % 2 * job->graph->state_count;
        hs_work(&trainer->escape, first_cell[frame + 1] - first_cell[frame]);
        bool is_last = frame == job->frame_count - 1;
        for (const hs_cell *cell = cells + first_cell[frame]; cell < cells + first_cell[frame + 1]; cell++) {
            const hs_state *state = &job->graph->states[cell->state];
            double staying = state->stay * later[cell->state];
            double backward = is_last ? state->end / total : staying;
            for (int32_t index = 0; index < state->transition_count; index++) {
                hs_state_transition transition = job->graph->transitions[state->first_transition + index];
                backward += transition.weight * later[transition.target];
            }
            double share = cell->forward * backward;
            if (share >= LEAST_SHARE) occupy(job, frame, cell->state, share, cell->forward * staying);
            /* What is left out here would soon be subnormal, and slow. */
            now[cell->state] = share < LEAST_SHARE * 1e-12 ? 0 : backward * cell->gain;
        }
        for (int32_t index = first_cell[frame + 1]; !is_last && index < first_cell[frame + 2]; index++)
            later[cells[index].state] = 0;
    }
}

static double align(const pass *job) {
    hs_trainer *trainer = job->trainer;
    hs_resize(&trainer->escape, &trainer->first_cell, (int64_t)job->frame_count + 1);
    hs_resize(&trainer->escape, &trainer->cell_of_state, job->graph->state_count);
    memset(trainer->cell_of_state.items, 0, hs_bytes(&trainer->cell_of_state));
    if (job->mixtures) hs_trainer_forget_scores(trainer, job->mixtures);
    trainer->cells.count = trainer->occupancies.count = 0;

    double score = go_forward(job), total = 0, best = 0;
    if (score == -INFINITY) return score;
    int32_t best_cell = 0;
    for (int32_t index = trainer->first_cell.items[job->frame_count - 1]; index < trainer->cells.count;
         index++) {
        hs_cell cell = trainer->cells.items[index];
        double ending = cell.forward * job->graph->states[cell.state].end;
        total += ending;
        if (ending > best) best = ending, best_cell = index;
    }
    if (total == 0) return -INFINITY;
    if (job->options.viterbi)
        trace_back(job, best_cell);
    else
        go_backward(job, total);
    return score + log(job->options.viterbi ? best : total);
}

static bool fits(const pass *job) {
    int32_t output_count = job->mixtures ? job->mixtures->output_count : job->width;
    for (int32_t state = 0; state < job->graph->state_count; state++)
        if (job->graph->states[state].output >= output_count) return false;
    return job->frame_count > 0 && (!job->mixtures || job->width == job->mixtures->feature_count);
}

hs_status hs_trainer_align(hs_trainer *trainer, const hs_state_graph *graph, hs_mixtures *mixtures,
                           const float *frames, int32_t frame_count, int32_t width,
                           const hs_trainer_options *options, hs_alignment *alignment, hs_error *error) {
    const pass job = {trainer, graph, mixtures, frames, frame_count, width, *options};
    if (!(options->beam > 0 && options->acoustic_scale > 0))
        return hs_fail(error, HS_ERROR_ARGUMENT, "the beam and the acoustic scale must be above 0");
    if (!fits(&job)) return hs_fail(error, HS_ERROR_ARGUMENT, "the frames are none, or do not fit the model");
    trainer->escape.error = error;
    if (setjmp(trainer->escape.jump)) return trainer->escape.status;
    double score = align(&job);
    *alignment = (hs_alignment){score, trainer->occupancies.items, trainer->occupancies.count};
    return HS_OK;
}
