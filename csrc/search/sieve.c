#include "search/sieve.h"

#include <math.h>
#include <stdlib.h>

static void fill(hs_escape *escape, hs_floats *values, int32_t count) {
    if (values->count == count) return;
    hs_resize(escape, values, count);
    for (int32_t index = 0; index < count; index++) values->items[index] = -INFINITY;
}

/* Between frames, all of `row` and `gates` is -infinity. */
void hs_sieve_start(hs_sieve *sieve, float beam) {
    const hs_chain *chain = &sieve->search->space.chain;
    const hs_network_settings *settings = &chain->network->settings;
    sieve->beam = beam;
    sieve->sure_output = -1;
    sieve->has_heard = settings->blank < 0;
    if (settings->blank < 0) return;
    fill(chain->escape, &sieve->row, settings->output_count);
    fill(chain->escape, &sieve->gates, settings->piece_node_count);
    hs_resize(chain->escape, &sieve->survivors, (int64_t)settings->output_count + 1);
    sieve->open_gates.count = sieve->earlier.count = 0;
    hs_reserve(chain->escape, &sieve->open_gates, settings->piece_node_count);
    hs_reserve(chain->escape, &sieve->earlier, settings->output_count);
}

/* A node's gate is the best score among the pieces below it, less the frame's best. */
static void open_gates(hs_sieve *sieve, int32_t output, float gate) {
    const hs_pieces *pieces = &sieve->search->space.chain.network->pieces;
    float *gates = sieve->gates.items;
    for (int32_t node = pieces->node_of_output[output]; node > 0 && gate > gates[node];
         node = pieces->parents[node]) {
        if (isinf(gates[node])) sieve->open_gates.items[sieve->open_gates.count++] = node;
        gates[node] = gate;
    }
}

/* A piece that repeats begins with a blank, so the blank opens the way to those of the frame before. */
static void open_all_gates(hs_sieve *sieve, int32_t survivor_count, float best) {
    const float blank = sieve->row.items[sieve->search->space.chain.network->settings.blank];
    for (int32_t index = 0; index < sieve->earlier.count; index++)
        open_gates(sieve, sieve->earlier.items[index], blank - best);
    for (int32_t index = 0; index < survivor_count; index++) {
        int32_t output = sieve->earlier.items[index] = sieve->survivors.items[index];
        open_gates(sieve, output, sieve->row.items[output] - best);
    }
    sieve->earlier.count = survivor_count;
}

static void search_survivors(hs_sieve *sieve, int32_t survivor_count, float best, const float *outlook) {
    bool has_gates = sieve->gates.count > 0;
    if (has_gates) open_all_gates(sieve, survivor_count, best);
    const int32_t output_count = sieve->row.count, node_count = sieve->gates.count;
    sieve->row.count = sieve->gates.count = 0; /* so that a failure has them filled anew */
    sieve->search->gates = has_gates ? sieve->gates.items : NULL;
    hs_search_frame(sieve->search, sieve->row.items, outlook);
    sieve->search->gates = NULL;
    while (sieve->open_gates.count)
        sieve->gates.items[sieve->open_gates.items[--sieve->open_gates.count]] = -INFINITY;
    while (survivor_count) sieve->row.items[sieve->survivors.items[--survivor_count]] = -INFINITY;
    sieve->row.count = output_count;
    sieve->gates.count = node_count;
}

void hs_sieve_frame(hs_sieve *sieve, const float *scores, const float *outlook) {
    const hs_network_settings *settings = &sieve->search->space.chain.network->settings;
    if (settings->blank < 0) {
        hs_search_frame(sieve->search, scores, outlook);
        return;
    }
    int32_t *survivors = sieve->survivors.items, best = settings->blank;
    int32_t count = sieve->kernels->sift(scores, settings->output_count, sieve->beam, survivors);
    int32_t sure_output = count == 1 && !isinf(sieve->beam) ? survivors[0] : -1;
    if (sure_output >= 0 && sure_output == sieve->sure_output) {
        hs_search_stay(sieve->search, scores[sure_output]);
        return;
    }
    sieve->sure_output = sure_output;
    for (int32_t index = 0; index < count; index++) {
        sieve->row.items[survivors[index]] = scores[survivors[index]];
        if (scores[survivors[index]] > scores[best]) best = survivors[index];
    }
    sieve->has_heard |= best != settings->blank && best != settings->border;
    search_survivors(sieve, count, scores[best], outlook);
}

void hs_sieve_finish(hs_sieve *sieve, const float *outlook) {
    const hs_network_settings *settings = &sieve->search->space.chain.network->settings;
    if (settings->piece_node_count) { /* no piece can follow, so only the border's gate is open */
        sieve->gates.items[settings->border_node] = 0;
        sieve->gates.count = 0;
        sieve->search->gates = sieve->gates.items;
    }
    if (settings->border < 0 || settings->piece_node_count) return;
    const int32_t outputs[] = {settings->blank, settings->border};
    for (int32_t index = 0; index < 2; index++) {
        sieve->survivors.items[index] = outputs[index];
        sieve->row.items[outputs[index]] = 0;
    }
    sieve->search->threshold = HS_LOWEST_SCORE;
    sieve->search->beam = INFINITY;
    search_survivors(sieve, 2, 0, outlook);
    sieve->search->frame--;
}

void hs_sieve_free(hs_sieve *sieve) {
    free(sieve->row.items);
    free(sieve->gates.items);
    free(sieve->survivors.items);
    free(sieve->earlier.items);
    free(sieve->open_gates.items);
}
