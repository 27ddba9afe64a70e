/* The state is a node in the trie of the hotwords. At its root any word may come; within a phrase only the
 * next one, or the node's step back to the root, which settles what was paid in advance. So a bonus guides
 * the lexical trees from a word's first letter, and a path that does not finish a hotword keeps none of it.
 *
 * A path must not leave a phrase that is penalized only to go on with it. So there the step leads to a *bar*:
 * a node that backs off to the root for every word but those of its own edges.
 */
#include "search/filters.h"
#include "search/ngram.h"
#include "search/walk.h"

enum { ROOT = 0 };

static int32_t start(const hs_layer *layer) {
    (void)layer;
    return ROOT;
}

static const hs_edge *find_word(const hs_hotwords *hotwords, int32_t node, int32_t symbol) {
    if (node != ROOT) return hs_find_edge(&hotwords->trie, node, symbol);
    bool is_hot = (size_t)symbol < hotwords->symbol_count && hotwords->edge_of_symbol[symbol] >= 0;
    return is_hot ? &hotwords->trie.edges[hotwords->edge_of_symbol[symbol]] : NULL;
}

static bool is_bar(const hs_hotwords *hotwords, int32_t node) {
    return hs_find_step(&hotwords->trie, node, HS_STEP_BACK_OFF);
}

static void add_bonuses(hs_layer *layer, int32_t state, int32_t first) {
    hs_chain *chain = layer->chain;
    const int32_t node = is_bar(&chain->hotwords, state) ? ROOT : state;
    const float scale = layer->level->settings.scale;
    hs_arc *kept = chain->arcs.items + first;
    for (const hs_arc *arc = kept, *end = chain->arcs.items + chain->arcs.count; arc < end; arc++) {
        if (node != state && hs_find_edge(&chain->hotwords.trie, state, arc->label)) continue;
        const hs_edge *edge = arc->label >= 0 ? find_word(&chain->hotwords, node, arc->label) : NULL;
        *kept = *arc;
        if (edge) kept->weight += scale * edge->weight;
        kept += edge || node == ROOT || arc->label == HS_EMPTY;
    }
    chain->arcs.count = (int32_t)(kept - chain->arcs.items);
    const hs_step *leaving = hs_find_step(&chain->hotwords.trie, node, HS_STEP_EMPTY);
    if (leaving) hs_add_arc(chain, HS_EMPTY, scale * leaving->weight, HS_FILTER_CHOICE);
}

static hs_move follow(hs_layer *layer, int32_t walk, int32_t *node, int32_t choice) {
    const hs_hotwords *hotwords = &layer->chain->hotwords;
    hs_move move = {.state = walk, .symbol = HS_EMPTY};
    float bonus = 0;
    if (choice == HS_FILTER_CHOICE) {
        const hs_step *leaving = hs_find_step(&hotwords->trie, *node, HS_STEP_EMPTY);
        bonus = leaving->weight;
        *node = leaving->target;
    } else {
        move = hs_expansion_follow(layer, walk, choice);
        if (move.symbol >= 0 && is_bar(hotwords, *node)) *node = ROOT;
        const hs_edge *edge = move.symbol >= 0 ? find_word(hotwords, *node, move.symbol) : NULL;
        bonus = edge ? edge->weight : 0;
        *node = edge ? edge->target : *node;
    }
    if (layer->chain->recording && bonus != 0)
        hs_record(layer, (hs_event){.kind = HS_EVENT_BONUS, .weight = bonus});
    return move;
}

const hs_filter hs_boosting = {start, add_bonuses, follow};
