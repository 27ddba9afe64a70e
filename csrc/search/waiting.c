/* A context stage that is late by the width of its right context; see window.h. */
#include "search/window.h"

void hs_waiting_arcs(hs_layer *layer, hs_window *window, int32_t first) {
    const hs_level *level = layer->level;
    const int32_t right = level->settings.right;
    int32_t *centre = window->items + level->settings.left;
    /* All arcs share the questions that come before the first one about the new symbol. */
    int32_t rules = hs_decide_partly(level, level->settings.rules, centre, right, true);
    int32_t weight_rules = hs_decide_partly(level, level->settings.weight_rules, centre, right, true);
    bool must_drain = hs_must_drain(level, window);

    hs_arc *arcs = layer->chain->arcs.items;
    const int32_t *answers = hs_plain_answers(level, rules);
    /* A history can list thousands of words, and most have one rule, which a table gives at once. */
    const bool is_lexicon = answers && !right && weight_rules == HS_NO_RULE &&
                            !level->settings.hidden_count && level->questions[rules].kind == HS_ASK_SYMBOL;
    const uint32_t word_count = is_lexicon ? (uint32_t)level->questions[rules].count - 1 : 0;
    const float penalty = level->settings.penalty;
    int32_t kept = first;
    for (int32_t index = first, end = layer->chain->arcs.count; index < end; index++) {
        hs_arc arc = arcs[index];
        if ((uint32_t)arc.label < word_count && answers[arc.label + 1] < HS_NO_RULE) {
            arc.label = HS_LEAF - answers[arc.label + 1];
            arc.weight += penalty;
            arcs[kept++] = arc;
            continue;
        }
        if (arc.label >= 0 || (arc.label == HS_FINAL && must_drain)) {
            centre[right] = hs_item_of(arc.label);
            if (hs_is_edge(*centre)) {
                arc.label = HS_EMPTY;
            } else {
                int32_t decision = hs_decide(level, rules, centre);
                arc.weight += hs_price(level, *centre, hs_decide(level, weight_rules, centre)).score;
                if (decision == HS_NO_RULE || arc.weight < HS_LOWEST_SCORE) continue;
                arc.label = HS_LEAF - decision;
                if (right) arc.next = (centre[1] & HS_SYMBOL_MASK) - 1;
            }
        }
        arcs[kept++] = arc;
    }
    layer->chain->arcs.count = kept;
}

int32_t hs_waiting_take(hs_layer *layer, hs_window *window, int32_t item) {
    const hs_level *level = layer->level;
    int32_t *centre = window->items + level->settings.left, closes = 0;
    centre[level->settings.right] = item;
    if (!hs_is_edge(*centre))
        closes = hs_send(layer, window, centre, hs_decide(level, level->settings.weight_rules, centre));
    hs_shift(level, window);
    return closes;
}
