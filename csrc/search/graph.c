/* Walks the graphs of rules, lists and n-grams. A call's stack frame is just the walk to return to. */
#include <string.h>

#include "search/ngram.h"
#include "search/walk.h"

static hs_part *part_of(const hs_chain *chain, const hs_walk *walk) {
    return &chain->parts[walk->part];
}

static bool is_open(const hs_chain *chain, const hs_walk *walk, const hs_step *step) {
    if (step->kind == HS_STEP_RETURN) return !walk->is_fresh;
    if (step->kind == HS_STEP_RECURSE) return walk->depth < chain->max_depth;
    if (step->kind == HS_STEP_PART)
        return chain->parts[step->value].graph.nodes ||
               chain->network->parts[step->value].declared_start >= 0;
    return true;
}

/* Adds a node's edges, but for the labels marked in `listed`, if that is given; it marks those it adds. */
static inline void add_edges(hs_layer *layer, const hs_graph *graph, int32_t node, float weight,
                             bool *listed) {
    hs_chain *chain = layer->chain;
    const float scale = layer->level->settings.scale;
    const int32_t first = graph->nodes[node].first_edge, end = graph->nodes[node + 1].first_edge;
    hs_reserve(chain->escape, &chain->arcs, end - first);
    hs_arc *arcs = chain->arcs.items;
    int32_t count = chain->arcs.count;
    for (int32_t index = first; index < end; index++) {
        const hs_edge *edge = &graph->edges[index];
        int32_t symbol = graph->symbol_of_label[edge->label];
        arcs[count] =
            (hs_arc){HS_MAX(symbol, HS_EMPTY), scale * (weight + edge->weight), hs_edge_choice(index), -1};
        count += symbol != HS_LEFT_OUT && !(listed && listed[edge->label]);
        if (listed) listed[edge->label] = true;
    }
    chain->arcs.count = count;
}

static void add_step(hs_layer *layer, const hs_walk *walk, const hs_graph *graph, const hs_step *step,
                     float weight) {
    if (is_open(layer->chain, walk, step))
        hs_add_arc(layer->chain, HS_EMPTY, layer->level->settings.scale * (weight + step->weight),
                   hs_step_choice((int32_t)(step - graph->steps)));
}

static void add_whole_history(hs_layer *layer, const hs_walk *walk, const hs_part *part) {
    const hs_graph *graph = &part->graph;
    hs_resize(layer->chain->escape, &layer->chain->listed, part->ngram_size);
    memset(layer->chain->listed.items, 0, hs_bytes(&layer->chain->listed));
    const hs_step *end = NULL;
    float weight = 0;
    for (int32_t node = walk->place;;) {
        add_edges(layer, graph, node, weight, layer->chain->listed.items);
        if (!end && (end = hs_find_step(graph, node, HS_STEP_RETURN)))
            add_step(layer, walk, graph, end, weight);
        const hs_step *back_off = hs_find_step(graph, node, HS_STEP_BACK_OFF);
        if (!back_off) return;
        weight += back_off->weight;
        node = back_off->target;
    }
}

void hs_graph_arcs(hs_layer *layer, const hs_walk *walk) {
    const hs_part *part = part_of(layer->chain, walk);
    if (part->ngram_size && part->ngram_size <= layer->chain->most_words_listed) {
        add_whole_history(layer, walk, part);
        return;
    }
    const hs_graph *graph = &part->graph;
    add_edges(layer, graph, walk->place, 0, NULL);
    for (int32_t index = graph->nodes[walk->place].first_step;
         index < graph->nodes[walk->place + 1].first_step; index++)
        add_step(layer, walk, graph, &graph->steps[index], 0);
}

static void call(hs_layer *layer, hs_walk *walk, int32_t part, int32_t node) {
    walk->link = hs_intern_walk(layer, *walk);
    walk->part = part;
    walk->place = node;
    walk->is_fresh = part != HS_MAIN_GRAPH;
    if (layer->chain->recording) part_of(layer->chain, walk)->true_history = 0;
}

static void record_step(hs_layer *layer, hs_part *part, const hs_step *step) {
    if (!part->ngram_size)
        hs_record_weight(layer, step->weight);
    else if (step->kind == HS_STEP_RETURN)
        hs_record_weight(layer, hs_ngram_advance(&part->graph, &part->true_history, HS_SENTENCE_END));
    if (step->kind == HS_STEP_TAG) {
        const hs_tag *tag = &part->graph.tags[step->value];
        hs_record(layer,
                  (hs_event){HS_EVENT_TAG, 0, hs_string(&part->graph.strings, tag->text), tag, -1, false});
    }
}

static void take_step(hs_layer *layer, const hs_step *step, hs_walk *walk) {
    hs_chain *chain = layer->chain;
    if (chain->recording) record_step(layer, part_of(chain, walk), step);
    walk->place = step->target;
    if (step->kind == HS_STEP_RETURN) {
        *walk = hs_load_walk(&layer->walks, walk->link);
    } else if (step->kind == HS_STEP_CALL || step->kind == HS_STEP_RECURSE) {
        call(layer, walk, HS_MAIN_GRAPH, step->value);
        walk->depth += step->kind == HS_STEP_RECURSE;
    } else if (step->kind == HS_STEP_PART && chain->parts[step->value].graph.nodes) {
        call(layer, walk, step->value, 0);
    } else if (step->kind == HS_STEP_PART) {
        call(layer, walk, HS_MAIN_GRAPH, chain->network->parts[step->value].declared_start);
    }
}

static bool is_within_ngram(const hs_layer *layer, hs_walk walk) {
    for (; walk.kind == HS_WALK_GRAPH; walk = hs_load_walk(&layer->walks, walk.link))
        if (part_of(layer->chain, &walk)->ngram_size) return true;
    return false;
}

void hs_graph_follow(hs_layer *layer, int32_t choice, hs_walk *walk, hs_move *move) {
    hs_part *part = part_of(layer->chain, walk);
    const hs_graph *graph = &part->graph;
    if (walk->part == layer->chain->watched_part) {
        bool backs_off =
            choice == hs_step_choice(choice / 2) && graph->steps[choice / 2].kind == HS_STEP_BACK_OFF;
        layer->chain->ngram_move = backs_off ? HS_BACKS_OFF - walk->place : choice;
    }
    if (choice == hs_step_choice(choice / 2)) {
        take_step(layer, &graph->steps[choice / 2], walk);
        return;
    }
    const hs_edge *edge = &graph->edges[choice / 2];
    int32_t symbol = graph->symbol_of_label[edge->label];
    walk->place = edge->target;
    walk->is_fresh = false;
    if (layer->chain->recording) {
        hs_record_weight(layer, part->ngram_size ? hs_ngram_advance(graph, &part->true_history, edge->label)
                                                 : edge->weight);
        if (symbol >= 0) {
            hs_record_symbol(layer, symbol, &graph->strings, edge->label);
            layer->events.items[layer->events.count - 1].is_free = is_within_ngram(layer, *walk);
        }
    }
    if (symbol >= 0)
        move->symbol = symbol;
    else
        call(layer, walk, HS_MAIN_GRAPH, HS_GRAPH_NODE - symbol);
}

bool hs_graph_slide(hs_layer *layer, hs_walk *walk) {
    const hs_graph *graph = &part_of(layer->chain, walk)->graph;
    const hs_graph_node *node = &graph->nodes[walk->place];
    if (node[1].first_edge > node->first_edge || node[1].first_step != node->first_step + 1) return false;
    const hs_step *step = &graph->steps[node->first_step];
    if (walk->part == layer->chain->watched_part || step->weight != 0 || !is_open(layer->chain, walk, step))
        return false;
    take_step(layer, step, walk);
    return true;
}
