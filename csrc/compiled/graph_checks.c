#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "compiled/checks.h"
#include "search/ngram.h"

enum { HIGHEST_ORDER = 256 };

int64_t hs_count_items(hs_blob *blob, const char *prefix, const char *name, size_t item_size) {
    size_t count;
    hs_blob_member(blob, prefix, name, item_size, &count);
    return hs_blob_require(blob, count < INT32_MAX / 2, name) ? (int64_t)count : 0;
}

int64_t hs_check_strings(hs_blob *blob, const char *prefix, hs_strings strings) {
    int64_t size = HS_COUNT(blob, prefix, strings, text), count = HS_COUNT(blob, prefix, strings, starts) - 1;
    bool sound = count >= 0 && strings.starts[count] == size && (size == 0 || strings.text[size - 1] == '\0');
    for (int64_t index = 0; index < count; index++) sound &= hs_is_index(strings.starts[index], size);
    return hs_blob_require(blob, sound, "texts") ? count : 0;
}

static bool is_sound_step(const hs_step *step, int64_t node_count, int64_t tag_count) {
    return hs_is_index(step->kind, HS_STEP_PART + 1) && hs_is_weight(step->weight) &&
           hs_is_index(step->target, node_count) &&
           (step->kind != HS_STEP_TAG || hs_is_index(step->value, tag_count));
}

/* Past some digits, or NULL if there are none. */
static const char *past_digits(const char *text) {
    size_t count = strspn(text, "0123456789");
    return count ? text + count : NULL;
}

static bool is_numeral(const char *text, bool is_real) {
    text = past_digits(text + (*text == '-'));
    if (is_real && text && *text == '.') text = past_digits(text + 1);
    if (is_real && text && *text == 'e') text = past_digits(text + 1 + (text[1] == '-' || text[1] == '+'));
    return text && !*text;
}

static bool is_sound_tag(const hs_tag *tag, const hs_strings *strings, int64_t string_count) {
    bool is_number = tag->type == HS_SLOT_INTEGER || tag->type == HS_SLOT_REAL;
    return hs_is_index(tag->text, string_count) && tag->action <= HS_TAG_DEFER &&
           tag->meaning <= HS_MEANS_JOIN && tag->type < HS_SLOT_OBJECT && tag->repeats <= 1 &&
           (!is_number || is_numeral(hs_string(strings, tag->text), tag->type == HS_SLOT_REAL));
}

/* All that does not depend on the graph's level. `label_count` is that of `symbol_of_label`, or -1 for the
 * graph's own. Returns the number of nodes. */
static int64_t check_graph(hs_blob *blob, const hs_graph *graph, int64_t label_count) {
    const int64_t node_count = HS_COUNT(blob, "", *graph, nodes) - 1,
                  edge_count = HS_COUNT(blob, "", *graph, edges);
    const int64_t step_count = HS_COUNT(blob, "", *graph, steps),
                  tag_count = HS_COUNT(blob, "", *graph, tags);
    const int64_t string_count = hs_check_strings(blob, "", graph->strings);
    if (label_count < 0) label_count = HS_COUNT(blob, "", *graph, symbol_of_label);
    if (!hs_blob_require(blob, node_count >= 0, "nodes")) return 0;

    const hs_graph_node *nodes = graph->nodes, *end = nodes + node_count;
    bool sound = nodes->first_edge == 0 && nodes->first_step == 0 && end->first_edge == edge_count &&
                 end->first_step == step_count;
    for (const hs_graph_node *node = nodes; node < end; node++)
        sound &= node->first_edge <= node[1].first_edge && node->first_step <= node[1].first_step;
    hs_blob_require(blob, sound, "nodes");
    for (const hs_edge *edge = graph->edges; edge < graph->edges + edge_count; edge++)
        sound &= hs_is_index(edge->label, label_count) && hs_is_index(edge->target, node_count) &&
                 hs_is_weight(edge->weight);
    for (int64_t label = string_count; label < label_count; label++)
        sound &= graph->symbol_of_label[label] < 0;
    hs_blob_require(blob, sound, "edges");
    for (int64_t index = 0; index < step_count; index++)
        sound &= is_sound_step(&graph->steps[index], node_count, tag_count);
    hs_blob_require(blob, sound, "steps");
    for (const hs_tag *tag = graph->tags; tag < graph->tags + tag_count; tag++)
        sound &= is_sound_tag(tag, &graph->strings, string_count);
    return hs_blob_require(blob, sound, "tags") ? node_count : 0;
}

bool hs_graph_check_start(hs_graph_check *check, hs_blob *blob, const hs_network *network,
                          int32_t *level_of_part) {
    int64_t node_count = check_graph(blob, &network->graph, -1);
    *check = (hs_graph_check){blob,
                              network,
                              node_count,
                              level_of_part,
                              malloc((size_t)node_count + 1),
                              calloc((size_t)node_count + 1, sizeof(int32_t))};
    if (check->level_of_node && check->waiting)
        memset(check->level_of_node, -1, (size_t)node_count);
    else
        blob->status = hs_fail_memory(blob->error);
    return blob->status == HS_OK;
}

void hs_graph_check_free(hs_graph_check *check) {
    free(check->level_of_node);
    free(check->waiting);
}

static void reach(hs_graph_check *check, int64_t node, int32_t level, int64_t *waiting_count) {
    if (!hs_blob_require(check->blob, hs_is_index(node, check->node_count), "calls")) return;
    if (check->level_of_node[node] < 0) {
        check->level_of_node[node] = (int8_t)level;
        check->waiting[(*waiting_count)++] = (int32_t)node;
    }
    hs_blob_require(check->blob, check->level_of_node[node] == level, "levels of a graph");
}

static void reach_part(hs_graph_check *check, int32_t part, int32_t level, int64_t *waiting_count) {
    const hs_network *network = check->network;
    if (!hs_blob_require(check->blob, hs_is_index(part, network->settings.part_count), "parts") ||
        check->level_of_part[part] == level)
        return;
    hs_blob_require(check->blob, check->level_of_part[part] < 0, "levels of a part");
    check->level_of_part[part] = level;
    const hs_part_settings *settings = &network->parts[part];
    if (settings->declared_start >= 0) reach(check, settings->declared_start, level, waiting_count);
    for (int32_t label = 0; label < settings->ngram_size; label++) {
        int64_t symbol = network->ngram_symbols[settings->first_symbol + label];
        if (symbol <= HS_GRAPH_NODE) reach(check, HS_GRAPH_NODE - symbol, level, waiting_count);
        hs_blob_require(check->blob, symbol < network->levels[level].settings.symbol_count, "words");
    }
}

void hs_check_graph_from(hs_graph_check *check, int64_t start, int32_t level) {
    const hs_graph *graph = &check->network->graph;
    const int32_t symbol_count = check->network->levels[level].settings.symbol_count;
    int64_t waiting_count = 0;
    for (reach(check, start, level, &waiting_count); waiting_count;) {
        const hs_graph_node *node = &graph->nodes[check->waiting[--waiting_count]];
        for (const hs_edge *edge = graph->edges + node->first_edge; edge < graph->edges + node[1].first_edge;
             edge++) {
            hs_blob_require(check->blob,
                            hs_is_index_or_none(graph->symbol_of_label[edge->label], symbol_count),
                            "symbols");
            reach(check, edge->target, level, &waiting_count);
        }
        for (const hs_step *step = graph->steps + node->first_step; step < graph->steps + node[1].first_step;
             step++) {
            if (step->kind != HS_STEP_RETURN) reach(check, step->target, level, &waiting_count);
            if (step->kind == HS_STEP_CALL || step->kind == HS_STEP_RECURSE)
                reach(check, step->value, level, &waiting_count);
            if (step->kind == HS_STEP_PART) reach_part(check, step->value, level, &waiting_count);
        }
    }
}

/* A history may end the sentence once and back off once, and backing off comes to an end. */
static bool is_sound_history(const hs_graph *graph, int32_t node) {
    bool sound = true;
    for (int32_t index = graph->nodes[node].first_step; index < graph->nodes[node + 1].first_step; index++) {
        const hs_step *step = &graph->steps[index];
        sound &= (step->kind == HS_STEP_RETURN || step->kind == HS_STEP_BACK_OFF) &&
                 hs_find_step(graph, node, (hs_step_kind)step->kind) == step;
    }
    int32_t order = 0;
    for (const hs_step *step; order < HIGHEST_ORDER && (step = hs_find_step(graph, node, HS_STEP_BACK_OFF));
         order++)
        node = step->target;
    return sound && order < HIGHEST_ORDER;
}

void hs_check_part(hs_blob *blob, const hs_network *network, int32_t part, int32_t level) {
    const hs_part_settings *settings = &network->parts[part];
    hs_graph graph = hs_part_load(blob, network, part);
    if (blob->status != HS_OK) return;
    int64_t node_count = check_graph(blob, &graph, settings->ngram_size ? settings->ngram_size : -1);
    if (!hs_blob_require(blob, node_count > 0, "part")) return;

    bool sound = true;
    if (settings->ngram_size) {
        for (int32_t node = 0; node < node_count; node++) sound &= is_sound_history(&graph, node);
    } else {
        for (int32_t index = 0; index < graph.nodes[node_count].first_step; index++)
            sound &= graph.steps[index].kind <= HS_STEP_TAG;
        for (int64_t label = HS_COUNT(blob, "", graph, symbol_of_label); label-- > 0 && level >= 0;)
            sound &= hs_is_index(graph.symbol_of_label[label], network->levels[level].settings.symbol_count);
    }
    hs_blob_require(blob, sound, "part");
}
