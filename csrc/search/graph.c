/* Walks the graphs of rules, lists and n-grams. A call's stack frame is just the walk to return to. */
#include "search/walk.h"

/* A choice is an index into the graph's edges or its steps, told apart by the lowest bit. */
static int32_t edge_choice(int32_t edge) {
    return 2 * edge;
}

static int32_t step_choice(int32_t step) {
    return 2 * step + 1;
}

static const hs_graph *graph_of(const hs_chain *chain, const hs_walk *walk) {
    return walk->part == HS_MAIN_GRAPH ? &chain->network->graph : &chain->parts[walk->part];
}

static bool is_open(const hs_chain *chain, const hs_walk *walk, const hs_step *step) {
    if (step->kind == HS_STEP_RECURSE) return walk->depth < chain->max_depth;
    if (step->kind == HS_STEP_PART)
        return chain->parts[step->value].nodes || chain->network->part_starts[step->value] >= 0;
    return true;
}

void hs_graph_arcs(hs_layer *layer, const hs_walk *walk) {
    hs_chain *chain = layer->chain;
    const hs_graph *graph = graph_of(chain, walk);
    const hs_graph_node *node = &graph->nodes[walk->place];
    const float scale = layer->level->settings.scale;

    hs_reserve(chain->escape, &chain->arcs, node[1].first_edge - node->first_edge);
    hs_arc *arcs = chain->arcs.items;
    int32_t count = chain->arcs.count;
    for (int32_t index = node->first_edge; index < node[1].first_edge; index++) {
        const hs_edge *edge = &graph->edges[index];
        arcs[count++] =
            (hs_arc){graph->symbol_of_label[edge->label], scale * edge->weight, edge_choice(index)};
    }
    chain->arcs.count = count;

    for (int32_t index = node->first_step; index < node[1].first_step; index++)
        if (is_open(chain, walk, &graph->steps[index]))
            hs_add_arc(chain, HS_EMPTY, scale * graph->steps[index].weight, step_choice(index));
}

static void call(hs_layer *layer, const hs_step *step, hs_walk *walk) {
    walk->link = hs_intern_walk(layer, *walk);
    walk->depth += step->kind == HS_STEP_RECURSE;
    walk->part = HS_MAIN_GRAPH;
    if (step->kind != HS_STEP_PART) {
        walk->place = step->value;
    } else if (layer->chain->parts[step->value].nodes) {
        walk->part = step->value;
        walk->place = 0;
    } else {
        walk->place = layer->chain->network->part_starts[step->value];
    }
}

static void take_step(hs_layer *layer, const hs_graph *graph, const hs_step *step, hs_walk *walk) {
    if (layer->chain->recording) {
        hs_record_weight(layer, step->weight);
        if (step->kind == HS_STEP_TAG) {
            const hs_tag *tag = &graph->tags[step->value];
            hs_record(layer, (hs_event){HS_EVENT_TAG, 0, hs_string(&graph->strings, tag->text), tag});
        }
    }
    walk->place = step->target;
    if (step->kind == HS_STEP_RETURN) *walk = hs_load_walk(&layer->walks, walk->link);
    if (step->kind >= HS_STEP_CALL) call(layer, step, walk);
}

void hs_graph_follow(hs_layer *layer, int32_t choice, hs_walk *walk, hs_move *move) {
    const hs_graph *graph = graph_of(layer->chain, walk);
    if (choice == step_choice(choice / 2)) {
        take_step(layer, graph, &graph->steps[choice / 2], walk);
        return;
    }
    const hs_edge *edge = &graph->edges[choice / 2];
    move->symbol = graph->symbol_of_label[edge->label];
    walk->place = edge->target;
    if (layer->chain->recording) {
        hs_record_weight(layer, edge->weight);
        hs_record_symbol(layer, move->symbol, &graph->strings, edge->label);
    }
}

bool hs_graph_slide(hs_layer *layer, hs_walk *walk) {
    const hs_graph *graph = graph_of(layer->chain, walk);
    const hs_graph_node *node = &graph->nodes[walk->place];
    if (node[1].first_edge > node->first_edge || node[1].first_step != node->first_step + 1) return false;
    const hs_step *step = &graph->steps[node->first_step];
    if (step->weight != 0 || !is_open(layer->chain, walk, step)) return false;
    take_step(layer, graph, step, walk);
    return true;
}
