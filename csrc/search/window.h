/* The state of a context stage, and the decisions made from it. */
#ifndef HS_SEARCH_WINDOW_H
#define HS_SEARCH_WINDOW_H

#include "network/network.h"

/* An item is a symbol plus one, or HS_EDGE beyond the ends; above that, the `closes` that follow it. */
enum { HS_EDGE = 0, HS_CLOSES_SHIFT = 24, HS_SYMBOL_MASK = (1 << HS_CLOSES_SHIFT) - 1 };

/* The items are the `left` symbols already sent down, then the `right` ones that wait for their context.
 * The one after them is room for the next symbol, and no part of the key. */
typedef union {
    struct {
        int32_t walk;     /* the state of the expansion stage */
        int32_t may_fill; /* only straight after a symbol, so that a filler has exactly one place */
        int32_t items[HS_WIDEST_WINDOW];
    };
    int32_t key[2 + HS_WIDEST_WINDOW];
} hs_window;

static inline int32_t hs_window_key_width(const hs_level *level) {
    return 2 + level->settings.left + level->settings.right;
}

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

/* Descends from `decision` for the item at `centre`, and stops early at a question about the item `unknown`
 * places to its right. */
static inline int32_t hs_decide(const hs_level *level, int32_t decision, const int32_t *centre, int unknown) {
    while (decision >= 0) {
        const hs_question *question = &level->questions[decision];
        if (question->offset == unknown || (question->kind == HS_ASK_SAME && unknown == 0)) break;
        int32_t item = centre[question->offset], key = item & HS_SYMBOL_MASK;
        if (question->kind == HS_ASK_CLOSES) key = item >> HS_CLOSES_SHIFT;
        if (question->kind == HS_ASK_SAME) key = key == (*centre & HS_SYMBOL_MASK);
        decision = hs_answer(level, question, key);
    }
    return decision;
}

#endif
