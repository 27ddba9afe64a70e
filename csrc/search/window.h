/* The state of a context stage, and what its two ways of meeting a right context share.
 *
 * A stage that *waits* (waiting.c) holds each symbol back until its right context has come. That suits tied
 * phones, where every symbol depends on the next: the fan-out then carries the next word's look-ahead.
 *
 * A stage that *guesses* (guessing.c) sends each symbol down at once. Where rules to the right could matter,
 * it sends each possible subgraph and checks the guess later. That suits a few rules in a large vocabulary,
 * where waiting would search every word once for each of its successors.
 */
#ifndef HS_SEARCH_WINDOW_H
#define HS_SEARCH_WINDOW_H

#include "search/chain.h"
#include "search/decide.h"

typedef enum {
    HS_TAKES_SYMBOLS,
    HS_TAKES_FILLERS, /* only straight after a symbol, so that a filler has exactly one place */
    HS_MUST_GUESS     /* the latest symbol's subgraph */
} hs_phase;

/* The items are `left` symbols, then `right` ones whose context is not complete, then room for the next one.
 * The key leaves out that room. Only a guessing stage has guesses: a subgraph or HS_NO_GUESS for each of the
 * `right` items. */
typedef struct {
    int32_t walk; /* the state of the expansion stage */
    hs_phase phase;
    int32_t filter_state;
    int32_t items[HS_WIDEST_WINDOW];
    int32_t guesses[HS_WIDEST_WINDOW];
} hs_window;

enum { HS_NO_GUESS = -1 };

static inline int32_t hs_guess_count(const hs_level *level) {
    return level->settings.guesses ? level->settings.right : 0;
}

static inline int32_t hs_window_key_width(const hs_level *level) {
    return 2 + level->settings.left + level->settings.right + hs_guess_count(level);
}

static inline int32_t hs_item_of(int32_t label) {
    return label == HS_FINAL ? HS_EDGE : label + 1;
}

static inline bool hs_is_edge(int32_t item) {
    return (item & HS_SYMBOL_MASK) == HS_EDGE;
}

static inline bool hs_is_hidden(const hs_level *level, int32_t item) {
    return (item & HS_SYMBOL_MASK) <= level->settings.hidden_count;
}

/* Whether a final arc must first push edges through the window. */
static inline bool hs_must_drain(const hs_level *level, const hs_window *window) {
    for (int32_t offset = 0; offset < level->settings.right; offset++)
        if (!hs_is_edge(window->items[level->settings.left + offset])) return true;
    return false;
}

/* The ln p that a decision of the weight rules stands for, and the same scaled. */
static inline hs_emission hs_rule_weight(const hs_level *level, int32_t decision) {
    if (decision >= HS_NO_RULE) return (hs_emission){0};
    float weight = level->rule_weights[HS_LEAF - decision];
    return (hs_emission){.score = weight < HS_LOWEST_SCORE ? weight : level->settings.scale * weight,
                         .weight = weight};
}

/* What a symbol pays as it is sent down. */
static inline hs_emission hs_price(const hs_level *level, int32_t item, int32_t weight_decision) {
    if (hs_is_hidden(level, item)) return (hs_emission){0};
    hs_emission price = hs_rule_weight(level, weight_decision);
    price.score += level->settings.penalty;
    return price;
}

/* Notes that the symbol at `item` has been sent down, and returns its `closes`. */
int32_t hs_send(hs_layer *layer, hs_window *window, int32_t *item, int32_t weight_decision);
/* Moves the items on by one, so that the one in the spare room becomes the latest. */
void hs_shift(const hs_level *level, hs_window *window);

/* The `arcs` functions rewrite the chain's arcs from `first` on, from symbols to subgraphs, and drop those
 * that no rule allows. The `take` functions take an item in, and return the `closes` of what they send. */

void hs_waiting_arcs(hs_layer *layer, hs_window *window, int32_t first);
int32_t hs_waiting_take(hs_layer *layer, hs_window *window, int32_t item);

void hs_guessing_arcs(hs_layer *layer, hs_window *window, int32_t first);
int32_t hs_guessing_take(hs_layer *layer, hs_window *window, int32_t item);
/* In the phase HS_MUST_GUESS, an arc's choice is its subgraph. */
void hs_list_guesses(hs_layer *layer, const hs_window *window);
int32_t hs_take_guess(hs_layer *layer, hs_window *window, int32_t subgraph);

#endif
