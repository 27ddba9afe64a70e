/* The context stage: symbols in, subgraphs out. Fillers join after the window, which is why their own level's
 * contexts never see them. */
#include "search/filters.h"
#include "search/window.h"

/* Choices of this stage's own; the others are the expansion stage's. Filler n is FIRST_FILLER - n. */
enum { STOP_FILLING = -1, DRAIN = -2, FIRST_FILLER = HS_OTHER_FILTER_CHOICE - 1 };
enum { PHASE_BITS = 2 };

static int32_t item_count(const hs_level *level) {
    return level->settings.left + level->settings.right;
}

static void load_window(const hs_level *level, const int32_t *key, hs_window *window) {
    window->walk = *key++;
    window->phase = (hs_phase)(*key & ((1 << PHASE_BITS) - 1));
    window->filter_state = *key++ >> PHASE_BITS;
    for (int32_t index = 0; index < item_count(level); index++) window->items[index] = *key++;
    for (int32_t index = 0; index < hs_guess_count(level); index++) window->guesses[index] = *key++;
}

static int32_t intern_window(hs_layer *layer, const hs_window *window) {
    int32_t key[2 + 2 * HS_WIDEST_WINDOW], *field = key;
    *field++ = window->walk;
    *field++ = (int32_t)window->phase | window->filter_state << PHASE_BITS;
    for (int32_t index = 0; index < item_count(layer->level); index++) *field++ = window->items[index];
    for (int32_t index = 0; index < hs_guess_count(layer->level); index++) *field++ = window->guesses[index];
    int32_t *slot = window->walk == HS_DONE ? NULL : hs_notes(&layer->walks, window->walk) + HS_FIRST_WINDOW;
    return hs_intern(layer->chain->escape, &layer->windows, key, slot);
}

static hs_phase phase_after_symbol(const hs_level *level) {
    return level->settings.filler_count ? HS_TAKES_FILLERS : HS_TAKES_SYMBOLS;
}

int32_t hs_context_start(hs_layer *layer) {
    const hs_level *level = layer->level;
    hs_window window = {.walk = hs_expansion_start(layer), .phase = phase_after_symbol(level)};
    if (layer->filter) window.filter_state = layer->filter->start(layer);
    for (int32_t index = 0; index < item_count(level); index++) {
        window.items[index] = HS_EDGE | level->settings.reach << HS_CLOSES_SHIFT;
        window.guesses[index] = HS_NO_GUESS;
    }
    return intern_window(layer, &window);
}

static void drop_switched_off(hs_layer *layer, int32_t first) {
    hs_arc *arcs = layer->chain->arcs.items;
    int32_t kept = first;
    for (int32_t index = first; index < layer->chain->arcs.count; index++)
        if (arcs[index].label < 0 || !layer->switched_off[arcs[index].label]) arcs[kept++] = arcs[index];
    layer->chain->arcs.count = kept;
}

static void add_symbol_arcs(hs_layer *layer, hs_window *window) {
    int32_t first = layer->chain->arcs.count;
    if (window->walk == HS_DONE) {
        hs_add_arc(layer->chain, HS_FINAL, 0, DRAIN);
    } else {
        hs_expansion_arcs(layer, window->walk);
        if (layer->switched_off) drop_switched_off(layer, first);
        if (layer->filter) layer->filter->arcs(layer, window->filter_state, first);
    }
    (hs_guess_count(layer->level) ? hs_guessing_arcs : hs_waiting_arcs)(layer, window, first);
}

void hs_context_arcs(hs_layer *layer, int32_t state) {
    const hs_level *level = layer->level;
    hs_window window;
    load_window(level, hs_key(&layer->windows, state), &window);
    if (window.phase == HS_MUST_GUESS) {
        hs_list_guesses(layer, &window);
        return;
    }
    if (window.phase == HS_TAKES_FILLERS)
        for (int32_t index = 0; index < level->settings.filler_count; index++)
            hs_add_arc(layer->chain, level->fillers[index].subgraph, level->fillers[index].weight,
                       FIRST_FILLER - index);
    /* Where there is a tree below, the symbols lie behind an empty arc, so that all ways here share it. */
    if (window.phase == HS_TAKES_FILLERS && layer != layer->chain->last)
        hs_add_arc(layer->chain, HS_EMPTY, 0, STOP_FILLING);
    else
        add_symbol_arcs(layer, &window);
}

static void record(hs_layer *layer, hs_emission emission) {
    if (layer->chain->recording) *hs_push(layer->chain->escape, &layer->emissions) = emission;
}

int32_t hs_send(hs_layer *layer, hs_window *window, int32_t *item, int32_t weight_decision) {
    const hs_level *level = layer->level;
    record(layer, hs_price(level, *item, weight_decision));
    window->phase = phase_after_symbol(level);
    if (level->settings.has_stand_ins)
        *item = (*item & ~HS_SYMBOL_MASK) | (level->stand_ins[(*item & HS_SYMBOL_MASK) - 1] + 1);
    return *item >> HS_CLOSES_SHIFT;
}

void hs_shift(const hs_level *level, hs_window *window) {
    if (level->settings.left)
        window->items[level->settings.left - 1] &= HS_SYMBOL_MASK; /* nothing asks about older borders */
    for (int32_t index = 0; index < item_count(level); index++)
        window->items[index] = window->items[index + 1];
}

/* A filler ends the same levels as the symbol before it, and leaves the state as it is. */
static hs_move follow_filler(hs_layer *layer, int32_t state, const hs_window *window, int32_t index) {
    const hs_level *level = layer->level;
    const hs_filler *filler = &level->fillers[index];
    if (layer->chain->recording)
        record(layer, (hs_emission){hs_string(&level->symbols, filler->symbol), filler->weight, 0});
    int32_t sent_count = level->settings.left + hs_guess_count(level);
    return (hs_move){.state = state,
                     .closes = sent_count ? window->items[sent_count - 1] >> HS_CLOSES_SHIFT : 0};
}

/* Follows an arc of the expansion stage, or one that stands for none. Returns what it closes below. */
static int32_t follow_walk(hs_layer *layer, hs_window *window, int32_t choice) {
    const hs_level *level = layer->level;
    hs_move move = {.state = window->walk, .symbol = choice == DRAIN ? HS_FINAL : HS_EMPTY};
    if (layer->filter && (choice >= 0 || choice <= HS_FILTER_CHOICE))
        move = layer->filter->follow(layer, window->walk, &window->filter_state, choice);
    else if (choice >= 0)
        move = hs_expansion_follow(layer, window->walk, choice);
    window->walk = move.state;
    window->phase = HS_TAKES_SYMBOLS;
    if (move.symbol != HS_EMPTY) {
        int32_t item = hs_item_of(move.symbol) | move.closes << HS_CLOSES_SHIFT;
        return (hs_guess_count(level) ? hs_guessing_take : hs_waiting_take)(layer, window, item);
    }
    if (!level->settings.right) return move.closes;
    int32_t *latest = &window->items[item_count(level) - 1];
    *latest = HS_MAX(*latest, (*latest & HS_SYMBOL_MASK) | move.closes << HS_CLOSES_SHIFT);
    return hs_guess_count(level) ? move.closes : 0;
}

hs_move hs_context_follow(hs_layer *layer, int32_t state, int32_t choice) {
    hs_window window;
    load_window(layer->level, hs_key(&layer->windows, state), &window);
    if (choice <= FIRST_FILLER) return follow_filler(layer, state, &window, FIRST_FILLER - choice);
    int32_t closes = (window.phase == HS_MUST_GUESS ? hs_take_guess : follow_walk)(layer, &window, choice);
    return (hs_move){.state = intern_window(layer, &window), .closes = closes};
}

int32_t hs_context_carry(hs_layer *layer, int32_t old_state) {
    hs_window window;
    load_window(layer->level, hs_key(&layer->old_windows, old_state), &window);
    if (window.walk != HS_DONE) window.walk = hs_expansion_carry(layer, window.walk);
    return intern_window(layer, &window);
}
