#include "search/chain.h"

#include <stdlib.h>

#include "search/filters.h"
#include "search/walk.h"
#include "search/window.h"

enum { SMALL_NGRAM = 300 };

bool hs_chain_init(hs_chain *chain, const hs_network *network, const hs_options *options, hs_escape *escape) {
    int32_t level_count = network->settings.level_count;
    *chain = (hs_chain){.network = network, .escape = escape, .max_depth = options->max_depth};
    chain->most_words_listed = options->exact ? INT32_MAX : SMALL_NGRAM;
    chain->watched_part = network->settings.part_count;
    for (int32_t part = 0, most = chain->most_words_listed; part < network->settings.part_count; part++) {
        if (network->parts[part].ngram_size <= most) continue;
        most = network->parts[part].ngram_size;
        chain->watched_part = part;
    }
    hs_part *parts = calloc((size_t)network->settings.part_count + 1, sizeof *parts);
    if (!parts) return false;
    chain->parts = parts - HS_MAIN_GRAPH;
    chain->parts[HS_MAIN_GRAPH].graph = network->graph;
    chain->layers = calloc((size_t)level_count, sizeof *chain->layers);
    if (!chain->layers) return false;
    for (int32_t index = 0; index < level_count; index++) {
        hs_layer *layer = &chain->layers[index];
        layer->level = &network->levels[index];
        layer->above = chain->last;
        layer->chain = chain;
        int32_t window_width = hs_window_key_width(layer->level);
        layer->walks = layer->old_walks =
            (hs_states){.key_width = HS_WALK_WIDTH, .record_width = HS_WALK_WIDTH + HS_WALK_NOTES};
        layer->windows = layer->old_windows =
            (hs_states){.key_width = window_width, .record_width = window_width + HS_WINDOW_NOTES};
        chain->last = layer;
    }
    if (network->settings.piece_node_count)
        chain->layers[network->settings.token_level].filter = &hs_grouping;
    return true;
}

void hs_chain_free(hs_chain *chain) {
    for (hs_layer *layer = chain->last; layer; layer = layer->above) {
        hs_states_free(&layer->walks);
        hs_states_free(&layer->windows);
        hs_states_free(&layer->old_walks);
        hs_states_free(&layer->old_windows);
        free(layer->switched_off);
        free(layer->entries.items);
        free(layer->branches.items);
        free(layer->events.items);
        free(layer->emissions.items);
    }
    free(chain->layers);
    if (chain->parts) free(chain->parts + HS_MAIN_GRAPH);
    free(chain->listed.items);
    free(chain->undecided.items);
    free(chain->arcs.items);
    free(chain->sorting.items);
}

size_t hs_chain_bytes(const hs_chain *chain) {
    size_t bytes = 0;
    for (const hs_layer *layer = chain->last; layer; layer = layer->above) {
        bytes += hs_states_bytes(&layer->walks) + hs_states_bytes(&layer->windows);
        bytes += hs_bytes(&layer->entries) + hs_bytes(&layer->branches);
    }
    return bytes;
}

/* The old states need only their keys, so the new ones take over the buckets. */
static void retire(hs_states *states, hs_states *old) {
    hs_integers spare = old->records;
    old->records = states->records;
    states->records = spare;
    hs_states_clear(states);
}

void hs_chain_flush(hs_chain *chain) {
    chain->arcs.count = 0;
    for (hs_layer *layer = chain->last; layer; layer = layer->above) {
        retire(&layer->walks, &layer->old_walks);
        retire(&layer->windows, &layer->old_windows);
        layer->entries.count = layer->branches.count = 0;
    }
}
