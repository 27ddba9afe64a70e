/* True back-off, in which a word that a history lists cannot also be reached through a shorter one.
 *
 * Listing every word under every history is exact, but a large vocabulary cannot afford a tree for each.
 * There a back-off is an empty arc into a shared tree. A marker remembers the history that it backed off
 * from, and is refused when it comes to a word that this history lists. That holds for one n-gram, the
 * largest. The replay of a path scores it truly in any case.
 */
#ifndef HS_SEARCH_NGRAM_H
#define HS_SEARCH_NGRAM_H

#include "network/network.h"

/* The node's step of this kind, or NULL. */
static inline const hs_step *hs_find_step(const hs_graph *graph, int32_t node, hs_step_kind kind) {
    for (int32_t index = graph->nodes[node].first_step; index < graph->nodes[node + 1].first_step; index++)
        if (graph->steps[index].kind == (int32_t)kind) return &graph->steps[index];
    return NULL;
}

/* The node's edge with this label, or NULL. An n-gram's edges are sorted by label. */
static inline const hs_edge *hs_find_edge(const hs_graph *graph, int32_t node, int32_t label) {
    int32_t span = graph->nodes[node + 1].first_edge - graph->nodes[node].first_edge;
    const hs_edge *edge = graph->edges + graph->nodes[node].first_edge;
    if (span == 0) return NULL;
    for (; span > 1; span -= span / 2)
        if (edge[span / 2].label <= label) edge += span / 2;
    return edge->label == label ? edge : NULL;
}

/* A choice is an index into the graph's edges or its steps, told apart by the lowest bit. */
static inline int32_t hs_edge_choice(int32_t edge) {
    return 2 * edge;
}

static inline int32_t hs_step_choice(int32_t step) {
    return 2 * step + 1;
}

/* What a link does in the n-gram: nothing, HS_BACKS_OFF - node, or the choice of a word or of the end. */
enum { HS_NO_NGRAM_MOVE = -1, HS_BACKS_OFF = -2 };

/* Whether backing off from `history` truly leads to the word or end with this choice. */
static inline bool hs_backs_off_to(const hs_graph *graph, int32_t history, int32_t choice) {
    const int32_t index = choice / 2;
    const bool is_word = choice == hs_edge_choice(index);
    for (;; history = hs_find_step(graph, history, HS_STEP_BACK_OFF)->target) {
        const hs_graph_node *node = &graph->nodes[history];
        if (is_word ? index >= node->first_edge && index < node[1].first_edge
                    : index >= node->first_step && index < node[1].first_step)
            return true;
        if (is_word ? !!hs_find_edge(graph, history, graph->edges[index].label)
                    : !!hs_find_step(graph, history, HS_STEP_RETURN))
            return false;
    }
}

enum { HS_SENTENCE_END = -1 };

/* The ln p of a label, or of the sentence's end, after the history `node`, which it moves on. */
static inline float hs_ngram_advance(const hs_graph *graph, int32_t *node, int32_t label) {
    for (float weight = 0;;) {
        const hs_step *end = label == HS_SENTENCE_END ? hs_find_step(graph, *node, HS_STEP_RETURN) : NULL;
        if (end) return weight + end->weight;
        const hs_edge *edge = hs_find_edge(graph, *node, label);
        if (edge) {
            *node = edge->target;
            return weight + edge->weight;
        }
        const hs_step *back_off = hs_find_step(graph, *node, HS_STEP_BACK_OFF);
        if (!back_off) return weight;
        weight += back_off->weight;
        *node = back_off->target;
    }
}

#endif
