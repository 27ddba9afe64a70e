/* Words are spelled in letters, and the scorer knows pieces of several. A letter is an empty arc down the
 * trie of the pieces; where a piece is whole, one more arc sends it on. Each empty arc names its node as a
 * gate, so that the search takes it only if some piece below is heard in this frame.
 *
 * A word ends with the border, which is the first letter of the next word's first piece. So the next word's
 * tree is not grown before such a piece is heard, and an utterance starts and ends just after a border.
 * Its first piece may do without one. */
#include "search/filters.h"
#include "search/ngram.h"
#include "search/walk.h"

/* A piece is sent straight after its last letter or not at all, so that it has one place among empty arcs. */
typedef enum { LATER, AFTER_LETTER, AT_START, MOMENTS } moment;
enum { SEND = HS_FILTER_CHOICE, DROP_BORDER = HS_OTHER_FILTER_CHOICE };

static int32_t state_of(int32_t node, moment when) {
    return MOMENTS * node + (int32_t)when;
}

static int32_t start(const hs_layer *layer) {
    return state_of(layer->chain->network->settings.border_node, AT_START);
}

static void group(hs_layer *layer, int32_t state, int32_t first) {
    hs_chain *chain = layer->chain;
    const hs_pieces *pieces = &chain->network->pieces;
    const int32_t node = state / MOMENTS;
    int32_t kept = first;
    for (int32_t index = first; index < chain->arcs.count; index++) {
        hs_arc arc = chain->arcs.items[index];
        if (arc.label == HS_FINAL && node != chain->network->settings.border_node) continue;
        if (arc.label >= 0) {
            const hs_edge *edge = hs_find_edge(&pieces->trie, node, arc.label);
            if (!edge) continue;
            arc.label = HS_EMPTY;
            arc.next = edge->target;
        }
        chain->arcs.items[kept++] = arc;
    }
    chain->arcs.count = kept;
    if (state % MOMENTS == AT_START) hs_add_arc(chain, HS_EMPTY, 0, DROP_BORDER);
    if (state % MOMENTS != LATER && pieces->symbols[node] >= 0)
        hs_add_arc(chain, pieces->symbols[node], 0, SEND);
}

static hs_move follow(hs_layer *layer, int32_t walk, int32_t *state, int32_t choice) {
    const hs_pieces *pieces = &layer->chain->network->pieces;
    const int32_t node = *state / MOMENTS, first_event = layer->events.count;
    if (choice < 0) {
        int32_t piece = choice == SEND ? pieces->symbols[node] : HS_EMPTY;
        if (layer->chain->recording && choice == SEND)
            hs_record_symbol(layer, piece, &layer->level->symbols, piece);
        *state = state_of(0, LATER);
        return (hs_move){.state = walk, .symbol = piece};
    }
    hs_move move = hs_expansion_follow(layer, walk, choice);
    *state = state_of(node, LATER);
    if (move.symbol < 0) return move;
    *state = state_of(hs_find_edge(&pieces->trie, node, move.symbol)->target, AFTER_LETTER);
    move.symbol = HS_EMPTY;
    for (int32_t index = first_event; index < layer->events.count; index++)
        if (layer->events.items[index].kind == HS_EVENT_SYMBOL)
            layer->events.items[index].kind = HS_EVENT_WEIGHT;
    return move;
}

const hs_filter hs_grouping = {start, group, follow};
