/* Descends a level's decision diagram for one item among its neighbours. */
#ifndef HS_SEARCH_DECIDE_H
#define HS_SEARCH_DECIDE_H

#include "network/network.h"

/* An item is a symbol plus one, or HS_EDGE beyond the ends; above that, the `closes` that follow it. */
enum { HS_EDGE = 0, HS_CLOSES_SHIFT = 24, HS_SYMBOL_MASK = (1 << HS_CLOSES_SHIFT) - 1 };

static inline int32_t hs_answer(const hs_level *level, const hs_question *question, int32_t key) {
    int32_t index = key;
    if (question->first_key >= 0) {
        const int32_t *keys = level->keys + question->first_key;
        index = 0;
        for (int32_t span = question->count; span > 1; span -= span / 2)
            if (keys[index + span / 2] <= key) index += span / 2;
        if (keys[index] != key) return question->otherwise;
    }
    return index < question->count ? level->decisions[question->first_decision + index] : question->otherwise;
}

/* The answers of a question that goes by a plain table, or NULL. */
static inline const int32_t *hs_plain_answers(const hs_level *level, int32_t decision) {
    if (decision < 0 || level->questions[decision].first_key >= 0) return NULL;
    return level->decisions + level->questions[decision].first_decision;
}

/* Stops at a question about the item `unknown` places to the right of `centre` or beyond, and unless
 * `knows_closes`, at one about what the centre itself closes. */
static inline int32_t hs_decide_partly(const hs_level *level, int32_t decision, const int32_t *centre,
                                       int unknown, bool knows_closes) {
    while (decision >= 0) {
        const hs_question *question = &level->questions[decision];
        if (question->offset >= unknown || (question->kind == HS_ASK_SAME && unknown == 0)) break;
        if (!knows_closes && question->kind == HS_ASK_CLOSES && question->offset == 0) break;
        int32_t item = centre[question->offset], key = item & HS_SYMBOL_MASK;
        if (question->kind == HS_ASK_CLOSES) key = item >> HS_CLOSES_SHIFT;
        if (question->kind == HS_ASK_SAME) key = key == (*centre & HS_SYMBOL_MASK);
        decision = hs_answer(level, question, key);
    }
    return decision;
}

static inline int32_t hs_decide(const hs_level *level, int32_t decision, const int32_t *centre) {
    return hs_decide_partly(level, decision, centre, HS_WIDEST_WINDOW, true);
}

#endif
