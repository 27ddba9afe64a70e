/* The expansion stage: subgraphs in, symbols out. Spellings share a tree until one is left; then the arc
 * above is taken, so that histories merge as early as they can. Other subgraphs are walked as graphs. */
#include "search/walk.h"

enum { MOST_SLIDES = 64 };

int32_t hs_intern_walk(hs_layer *layer, hs_walk walk) {
    int32_t *slot = NULL;
    if (walk.kind == HS_WALK_TREE)
        slot = &hs_tree_branch(layer, walk.link, walk.place)->child;
    else if (walk.kind != HS_WALK_GRAPH && layer->above)
        slot = hs_notes(&layer->above->windows, walk.above) +
               (walk.kind == HS_WALK_ROOT ? HS_ROOT_BELOW : HS_FIRST_TAIL_BELOW);
    return hs_intern(layer->chain->escape, &layer->walks, walk.key, slot);
}

int32_t hs_expansion_start(hs_layer *layer) {
    int32_t above = layer->above ? hs_context_start(layer->above) : 0;
    return hs_intern_walk(layer, (hs_walk){.kind = HS_WALK_ROOT, .above = above});
}

void hs_expansion_arcs(hs_layer *layer, int32_t state) {
    hs_walk walk = hs_load_walk(&layer->walks, state);
    if (walk.kind == HS_WALK_TAIL)
        hs_add_arc(layer->chain, layer->level->spellings[walk.place], 0, 0);
    else if (walk.kind == HS_WALK_GRAPH)
        hs_graph_arcs(layer, &walk);
    else
        hs_tree_arcs(layer, state);
}

/* Goes on while there is nothing to choose, so that equal futures get equal states. */
static void settle(hs_layer *layer, hs_walk *walk, hs_move *move) {
    const hs_level *level = layer->level;
    if (walk->kind == HS_WALK_TAIL && level->spellings[walk->place] <= HS_GRAPH_NODE) {
        int32_t node = HS_GRAPH_NODE - level->spellings[walk->place];
        walk->place = 0;
        int32_t exit = hs_intern_walk(layer, *walk);
        *walk = (hs_walk){.kind = HS_WALK_GRAPH, .link = exit, .place = node, .part = HS_MAIN_GRAPH};
    }
    for (int slides = 0; slides < MOST_SLIDES && walk->kind == HS_WALK_GRAPH; slides++)
        if (!hs_graph_slide(layer, walk)) break;
    if (walk->kind == HS_WALK_TAIL && level->spellings[walk->place] == HS_SPELLED) {
        if (layer->chain->recording) hs_record(layer, (hs_event){.kind = HS_EVENT_END});
        move->closes = walk->closes + 1;
        *walk = (hs_walk){.kind = HS_WALK_ROOT, .above = walk->above};
    }
}

hs_move hs_expansion_follow(hs_layer *layer, int32_t state, int32_t choice) {
    const hs_level *level = layer->level;
    hs_walk walk = hs_load_walk(&layer->walks, state);
    hs_move move = {.state = HS_DONE, .symbol = HS_EMPTY};
    if (walk.kind == HS_WALK_GRAPH) {
        hs_graph_follow(layer, choice, &walk, &move);
    } else {
        if (walk.kind == HS_WALK_TAIL)
            move.symbol = level->spellings[walk.place++];
        else
            hs_tree_follow(layer, state, choice, &walk, &move);
        if (move.symbol == HS_FINAL) return move;
        if (layer->chain->recording && move.symbol >= 0)
            hs_record_symbol(layer, move.symbol, &level->symbols, move.symbol);
    }
    settle(layer, &walk, &move);
    move.closes = HS_MIN(move.closes, level->settings.reach);
    move.state = hs_intern_walk(layer, walk);
    return move;
}

int32_t hs_expansion_carry(hs_layer *layer, int32_t old_state) {
    hs_walk walk = hs_load_walk(&layer->old_walks, old_state);
    if (walk.kind == HS_WALK_TREE || walk.kind == HS_WALK_GRAPH)
        walk.link = hs_expansion_carry(layer, walk.link);
    if (walk.kind != HS_WALK_GRAPH && layer->above) walk.above = hs_context_carry(layer->above, walk.above);
    return hs_intern_walk(layer, walk);
}
