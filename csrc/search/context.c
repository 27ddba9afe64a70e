/* The context stage: symbols in, subgraphs out, late by the width of the right context. Fillers join after
 * the window, which is why their own level's contexts never see them. */
#include "search/chain.h"
#include "search/window.h"

/* Choices of this stage's own; the others are the expansion stage's. Filler n is FIRST_FILLER - n. */
enum { STOP_FILLING = -1, DRAIN = -2, FIRST_FILLER = -3 };
enum { ALL_KNOWN = HS_WIDEST_WINDOW };

static void load_window(const hs_states *states, int32_t state, hs_window *window) {
    const int32_t *key = hs_key(states, state);
    window->walk = key[0];
    window->may_fill = key[1];
    for (int32_t index = 2; index < states->key_width; index++) window->key[index] = key[index];
}

static int32_t intern_window(hs_layer *layer, const hs_window *window) {
    int32_t *slot = window->walk == HS_DONE ? NULL : hs_notes(&layer->walks, window->walk) + HS_FIRST_WINDOW;
    return hs_intern(layer->chain->escape, &layer->windows, window->key, slot);
}

static int32_t item_of(int32_t label) {
    return label == HS_FINAL ? HS_EDGE : label + 1;
}

static bool is_edge(int32_t item) {
    return (item & HS_SYMBOL_MASK) == HS_EDGE;
}

static bool has_waiting_symbols(const hs_level_settings *settings, const int32_t *centre) {
    for (int32_t offset = 0; offset < settings->right; offset++)
        if (!is_edge(centre[offset])) return true;
    return false;
}

static inline hs_emission weigh(const hs_level *level, int32_t weight_rules, const int32_t *centre) {
    if ((*centre & HS_SYMBOL_MASK) <= level->settings.hidden_count) return (hs_emission){0};
    int32_t decision = hs_decide(level, weight_rules, centre, ALL_KNOWN);
    if (decision == HS_NO_RULE) return (hs_emission){.score = level->settings.penalty};
    float weight = level->rule_weights[HS_LEAF - decision];
    float scaled = weight < HS_LOWEST_SCORE ? weight : level->settings.scale * weight;
    return (hs_emission){.score = level->settings.penalty + scaled, .weight = weight};
}

int32_t hs_context_start(hs_layer *layer) {
    const hs_level_settings *settings = &layer->level->settings;
    hs_window window = {.walk = hs_expansion_start(layer), .may_fill = settings->filler_count > 0};
    for (int32_t index = 0; index < settings->left + settings->right; index++)
        window.items[index] = HS_EDGE | settings->reach << HS_CLOSES_SHIFT;
    return intern_window(layer, &window);
}

/* Rewrites the arcs from `first` on, from symbols to subgraphs, and drops those that no rule allows. */
static void apply_rules(hs_layer *layer, hs_window *window, int32_t first) {
    const hs_level *level = layer->level;
    const int32_t right = level->settings.right;
    int32_t *centre = window->items + level->settings.left;
    /* All arcs share the questions that come before the first one about the new symbol. */
    int32_t rules = hs_decide(level, level->settings.rules, centre, right);
    int32_t weight_rules = hs_decide(level, level->settings.weight_rules, centre, right);
    bool must_drain = has_waiting_symbols(&level->settings, centre);

    hs_arc *arcs = layer->chain->arcs.items;
    const int32_t *answers = hs_plain_answers(level, rules);
    for (int32_t index = first; answers && index < layer->chain->arcs.count; index++)
        __builtin_prefetch(answers + arcs[index].label + 1);
    int32_t kept = first;
    for (int32_t index = first, end = layer->chain->arcs.count; index < end; index++) {
        hs_arc arc = arcs[index];
        if (arc.label >= 0 || (arc.label == HS_FINAL && must_drain)) {
            centre[right] = item_of(arc.label);
            if (is_edge(*centre)) {
                arc.label = HS_EMPTY;
            } else {
                int32_t decision = hs_decide(level, rules, centre, ALL_KNOWN);
                arc.weight += weigh(level, weight_rules, centre).score;
                if (decision == HS_NO_RULE || arc.weight < HS_LOWEST_SCORE) continue;
                arc.label = HS_LEAF - decision;
                if (right) arc.next = (centre[1] & HS_SYMBOL_MASK) - 1;
            }
        }
        arcs[kept++] = arc;
    }
    layer->chain->arcs.count = kept;
}

void hs_context_arcs(hs_layer *layer, int32_t state) {
    const hs_level *level = layer->level;
    hs_window window;
    load_window(&layer->windows, state, &window);
    if (window.may_fill) {
        for (int32_t index = 0; index < level->settings.filler_count; index++)
            hs_add_arc(layer->chain, level->fillers[index].subgraph, level->fillers[index].weight,
                       FIRST_FILLER - index);
        /* The symbols lie behind an empty arc, so that all ways into this walk share one tree below. */
        hs_add_arc(layer->chain, HS_EMPTY, 0, STOP_FILLING);
        return;
    }
    int32_t first = layer->chain->arcs.count;
    if (window.walk == HS_DONE)
        hs_add_arc(layer->chain, HS_FINAL, 0, DRAIN);
    else
        hs_expansion_arcs(layer, window.walk);
    apply_rules(layer, &window, first);
}

static void record(hs_layer *layer, hs_emission emission) {
    *hs_push(layer->chain->escape, &layer->emissions) = emission;
}

/* A filler ends the same levels as the symbol before it, and leaves the state as it is. */
static hs_move follow_filler(hs_layer *layer, int32_t state, const hs_window *window, int32_t index) {
    const hs_level *level = layer->level;
    const hs_filler *filler = &level->fillers[index];
    if (layer->chain->recording)
        record(layer, (hs_emission){hs_string(&level->symbols, filler->symbol), filler->weight, 0});
    int32_t left = level->settings.left;
    return (hs_move){.state = state, .closes = left ? window->items[left - 1] >> HS_CLOSES_SHIFT : 0};
}

/* Moves the window on by one item. Returns the `closes` of the symbol that this sends down, if any. */
static int32_t shift(hs_layer *layer, hs_window *window, int32_t item) {
    const hs_level_settings *settings = &layer->level->settings;
    int32_t *centre = window->items + settings->left, closes = 0;
    centre[settings->right] = item;
    if (!is_edge(*centre)) {
        if (layer->chain->recording) record(layer, weigh(layer->level, settings->weight_rules, centre));
        window->may_fill = settings->filler_count > 0;
        closes = *centre >> HS_CLOSES_SHIFT;
    }
    if (settings->left) centre[-1] &= HS_SYMBOL_MASK; /* nothing asks about older borders */
    for (int32_t index = 0; index < settings->left + settings->right; index++)
        window->items[index] = window->items[index + 1];
    return closes;
}

hs_move hs_context_follow(hs_layer *layer, int32_t state, int32_t choice) {
    const hs_level_settings *settings = &layer->level->settings;
    hs_window window;
    load_window(&layer->windows, state, &window);
    if (choice <= FIRST_FILLER) return follow_filler(layer, state, &window, FIRST_FILLER - choice);

    hs_move move = {.state = window.walk, .symbol = choice == DRAIN ? HS_FINAL : HS_EMPTY};
    if (choice >= 0) move = hs_expansion_follow(layer, window.walk, choice);
    window.walk = move.state;
    window.may_fill = false;
    if (move.symbol != HS_EMPTY) {
        move.closes = shift(layer, &window, item_of(move.symbol) | move.closes << HS_CLOSES_SHIFT);
    } else if (settings->right) {
        int32_t *latest = &window.items[settings->left + settings->right - 1];
        *latest = HS_MAX(*latest, (*latest & HS_SYMBOL_MASK) | move.closes << HS_CLOSES_SHIFT);
        move.closes = 0;
    }
    move.state = intern_window(layer, &window);
    return move;
}

int32_t hs_context_carry(hs_layer *layer, int32_t old_state) {
    hs_window window;
    load_window(&layer->old_windows, old_state, &window);
    if (window.walk != HS_DONE) window.walk = hs_expansion_carry(layer, window.walk);
    return intern_window(layer, &window);
}
