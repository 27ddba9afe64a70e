/* The state of an expansion stage: a place within the subgraph being walked, and what comes after it. */
#ifndef HS_SEARCH_WALK_H
#define HS_SEARCH_WALK_H

#include "search/chain.h"

typedef enum {
    HS_WALK_ROOT,  /* between two subgraphs, at the root of the tree of those that may follow `above` */
    HS_WALK_TREE,  /* in that tree, down branch `place` of the walk `link` */
    HS_WALK_TAIL,  /* at `place` in the spelling of the one subgraph left, which leads to `above` */
    HS_WALK_GRAPH, /* at node `place` of the graph of `part`; a return goes to the walk `link` */
} hs_walk_kind;

enum { HS_WALK_WIDTH = 4 };

typedef union {
    struct {
        uint8_t kind;
        union {
            uint8_t closes; /* of a tail: what its end closes above */
            bool is_fresh;  /* of a part: it has taken no symbol yet, so it cannot return */
        };
        uint16_t depth; /* of centre embedding */
        int32_t link, place;
        union {
            int32_t above; /* a state of the context stage above */
            int32_t part;
        };
    };
    int32_t key[HS_WALK_WIDTH];
} hs_walk;

static inline hs_walk hs_load_walk(const hs_states *states, int32_t state) {
    const int32_t *key = hs_key(states, state);
    return (hs_walk){.key = {key[0], key[1], key[2], key[3]}};
}

int32_t hs_intern_walk(hs_layer *layer, hs_walk walk);

static inline void hs_record(hs_layer *layer, hs_event event) {
    *hs_push(layer->chain->escape, &layer->events) = event;
}

static inline void hs_record_symbol(hs_layer *layer, int32_t symbol, const hs_strings *names, int32_t name) {
    bool hidden = symbol < layer->level->settings.hidden_count;
    hs_record(layer, (hs_event){.kind = HS_EVENT_SYMBOL,
                                .text = hidden ? NULL : hs_string(names, name),
                                .symbol = symbol});
}

static inline void hs_record_weight(hs_layer *layer, float unscaled) {
    hs_record(layer, (hs_event){.kind = HS_EVENT_WEIGHT, .weight = unscaled});
}

/* The `follow` functions move `walk` along one arc, and fill in the move's symbol and closes. */

hs_branch *hs_tree_branch(hs_layer *layer, int32_t state, int32_t choice);
void hs_tree_arcs(hs_layer *layer, int32_t state);
void hs_tree_follow(hs_layer *layer, int32_t state, int32_t choice, hs_walk *walk, hs_move *move);

void hs_graph_arcs(hs_layer *layer, const hs_walk *walk);
void hs_graph_follow(hs_layer *layer, int32_t choice, hs_walk *walk, hs_move *move);
/* Takes the node's only way on, if that is a step that costs nothing. Returns whether it did. */
bool hs_graph_slide(hs_layer *layer, hs_walk *walk);

#endif
