/* A context stage that sends symbols down before their right context has come; see window.h. A weight that
 * depends on that context is paid when the guess is checked. */
#include <math.h>
#include <string.h>

#include "search/window.h"

/* As far as the diagram goes when `item` has only just come. */
static int32_t decide_early(const hs_level *level, int32_t decision, const int32_t *item) {
    return hs_decide_partly(level, decision, item, 1, false);
}

/* The weight rule that the centre left unpaid, now that its context is whole. */
static hs_emission debt(const hs_level *level, const int32_t *centre) {
    if (hs_is_hidden(level, *centre)) return (hs_emission){0};
    int32_t decision = decide_early(level, level->settings.weight_rules, centre);
    return hs_rule_weight(level, decision >= 0 ? hs_decide(level, decision, centre) : HS_NO_RULE);
}

static bool guessed_right(const hs_level *level, const hs_window *window, const int32_t *centre) {
    int32_t guess = window->guesses[0];
    return guess == HS_NO_GUESS || hs_decide(level, level->settings.rules, centre) == HS_LEAF - guess;
}

void hs_guessing_arcs(hs_layer *layer, hs_window *window, int32_t first) {
    const hs_level *level = layer->level;
    int32_t *centre = window->items + level->settings.left, *latest = centre + level->settings.right;
    bool must_drain = hs_must_drain(level, window);
    hs_arc *arcs = layer->chain->arcs.items;
    int32_t kept = first;
    for (int32_t index = first, end = layer->chain->arcs.count; index < end; index++) {
        hs_arc arc = arcs[index];
        if (arc.label >= 0 || (arc.label == HS_FINAL && must_drain)) {
            *latest = hs_item_of(arc.label);
            arc.weight += guessed_right(level, window, centre) ? debt(level, centre).score : -INFINITY;
            arc.label = HS_EMPTY;
            if (!hs_is_edge(*latest)) {
                int32_t decision = decide_early(level, level->settings.rules, latest);
                if (decision == HS_NO_RULE) continue;
                if (decision < HS_NO_RULE) arc.label = HS_LEAF - decision;
                arc.weight +=
                    hs_price(level, *latest, decide_early(level, level->settings.weight_rules, latest)).score;
            }
            if (arc.weight < HS_LOWEST_SCORE) continue;
        }
        arcs[kept++] = arc;
    }
    layer->chain->arcs.count = kept;
}

static int32_t *latest_item(const hs_level *level, const hs_window *window) {
    return (int32_t *)window->items + level->settings.left + level->settings.right - 1;
}

int32_t hs_take_guess(hs_layer *layer, hs_window *window, int32_t subgraph) {
    const hs_level *level = layer->level;
    int32_t *latest = latest_item(level, window);
    window->guesses[level->settings.right - 1] = subgraph;
    return hs_send(layer, window, latest, decide_early(level, level->settings.weight_rules, latest));
}

int32_t hs_guessing_take(hs_layer *layer, hs_window *window, int32_t item) {
    const hs_level *level = layer->level;
    const int32_t right = level->settings.right;
    int32_t *centre = window->items + level->settings.left;
    centre[right] = item;
    if (layer->chain->recording && !hs_is_edge(*centre))
        *hs_push(layer->chain->escape, &layer->events) =
            (hs_event){.kind = HS_EVENT_DEBT, .weight = debt(level, centre).weight};
    hs_shift(level, window);
    for (int32_t index = 1; index < right; index++) window->guesses[index - 1] = window->guesses[index];
    window->guesses[right - 1] = HS_NO_GUESS;

    if (hs_is_edge(item)) return 0;
    if (decide_early(level, level->settings.rules, latest_item(level, window)) < 0)
        return hs_take_guess(layer, window, HS_NO_GUESS);
    window->phase = HS_MUST_GUESS;
    return 0;
}

static void add_guess(hs_chain *chain, int32_t first_arc, int32_t subgraph) {
    for (int32_t index = first_arc; index < chain->arcs.count; index++)
        if (chain->arcs.items[index].label == subgraph) return;
    hs_add_arc(chain, subgraph, 0, subgraph);
}

/* Every leaf that some answers to the open questions lead to. */
void hs_list_guesses(hs_layer *layer, const hs_window *window) {
    const hs_level *level = layer->level;
    hs_chain *chain = layer->chain;
    const int32_t *latest = latest_item(level, window), first_arc = chain->arcs.count;
    hs_resize(chain->escape, &chain->listed, level->settings.question_count);
    memset(chain->listed.items, 0, hs_bytes(&chain->listed));
    chain->undecided.count = 0;
    *hs_push(chain->escape, &chain->undecided) = level->settings.rules;
    while (chain->undecided.count) {
        int32_t decision = decide_early(level, chain->undecided.items[--chain->undecided.count], latest);
        if (decision < HS_NO_RULE) add_guess(chain, first_arc, HS_LEAF - decision);
        if (decision < 0 || chain->listed.items[decision]) continue;
        chain->listed.items[decision] = true;
        const hs_question *question = &level->questions[decision];
        *hs_push(chain->escape, &chain->undecided) = question->otherwise;
        for (int32_t index = 0; index < question->count; index++)
            *hs_push(chain->escape, &chain->undecided) = level->decisions[question->first_decision + index];
    }
}
