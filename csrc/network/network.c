#include "network/network.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"

#define LOAD(blob, prefix, owner, field)                                                                     \
    (owner).field = hs_blob_member(blob, prefix, #field, sizeof *(owner).field, &(size_t){0})

static hs_strings load_strings(hs_blob *blob, const char *prefix) {
    hs_strings strings;
    LOAD(blob, prefix, strings, text);
    LOAD(blob, prefix, strings, starts);
    return strings;
}

hs_graph hs_graph_load(hs_blob *blob) {
    hs_graph graph = {.strings = load_strings(blob, "")};
    LOAD(blob, "", graph, nodes);
    LOAD(blob, "", graph, edges);
    LOAD(blob, "", graph, steps);
    LOAD(blob, "", graph, tags);
    LOAD(blob, "", graph, symbol_of_label);
    return graph;
}

hs_graph hs_part_load(hs_blob *blob, const hs_network *network, int32_t part) {
    hs_graph graph = hs_graph_load(blob);
    const hs_part_settings *settings = &network->parts[part];
    if (settings->ngram_size) graph.symbol_of_label = network->ngram_symbols + settings->first_symbol;
    return graph;
}

static hs_level load_level(hs_blob *blob, int32_t index, hs_level_settings settings, const char *name) {
    char prefix[16];
    snprintf(prefix, sizeof prefix, "%d.", index);
    hs_level level = {.settings = settings, .name = name, .symbols = load_strings(blob, prefix)};
    char written_prefix[32];
    snprintf(written_prefix, sizeof written_prefix, "%swritten.", prefix);
    level.written = load_strings(blob, written_prefix);
    LOAD(blob, prefix, level, first_variant);
    LOAD(blob, prefix, level, spellings);
    LOAD(blob, prefix, level, variants);
    LOAD(blob, prefix, level, questions);
    LOAD(blob, prefix, level, keys);
    LOAD(blob, prefix, level, decisions);
    LOAD(blob, prefix, level, rule_weights);
    LOAD(blob, prefix, level, fillers);
    LOAD(blob, prefix, level, stand_ins);
    hs_blob_require(blob, (int64_t)settings.left + settings.right < HS_WIDEST_WINDOW, "context width");
    return level;
}

static hs_pieces load_pieces(hs_blob *blob) {
    hs_pieces pieces = {0};
    LOAD(blob, "pieces.", pieces.trie, nodes);
    LOAD(blob, "pieces.", pieces.trie, edges);
    LOAD(blob, "pieces.", pieces, symbols);
    LOAD(blob, "pieces.", pieces, parents);
    LOAD(blob, "pieces.", pieces, node_of_output);
    return pieces;
}

static void load_network(hs_blob *blob, hs_network *network) {
    const hs_network_settings *settings = hs_blob_sized_array(blob, "settings", sizeof *settings, 1);
    if (!settings ||
        !hs_blob_require(blob, settings->level_count > 0 && settings->level_count <= HS_MOST_LEVELS,
                         "level count"))
        return;
    network->settings = *settings;
    network->graph = hs_graph_load(blob);
    network->outputs = load_strings(blob, "outputs.");
    if (settings->piece_node_count) network->pieces = load_pieces(blob);
    LOAD(blob, "", *network, parts);
    LOAD(blob, "", *network, ngram_symbols);
    LOAD(blob, "", *network, runs);
    LOAD(blob, "", *network, shape_of_symbol);
    LOAD(blob, "", *network, hmms);
    LOAD(blob, "", *network, shapes);

    hs_strings names = load_strings(blob, "levels.");
    const hs_level_settings *levels =
        hs_blob_sized_array(blob, "levels", sizeof *levels, (size_t)settings->level_count);
    if (!hs_blob_sized_array(blob, "levels.starts", sizeof(int32_t), (size_t)settings->level_count + 2))
        return;
    for (int32_t index = 0; index < settings->level_count; index++)
        network->levels[index] = load_level(blob, index, levels[index], hs_string(&names, index));
    network->frame_level_name = hs_string(&names, settings->level_count);
}

hs_status hs_network_create(const void *bytes, size_t size, hs_network **created, hs_error *error) {
    hs_network *network = calloc(1, sizeof *network);
    if (!network) return hs_fail_memory(error);
    hs_blob blob = hs_blob_open(bytes, size, error);
    load_network(&blob, network);
    if (blob.status == HS_OK)
        *created = network;
    else
        free(network);
    return blob.status;
}

void hs_network_destroy(hs_network *network) {
    free(network);
}

hs_options hs_network_options(const hs_network *network) {
    return (hs_options){
        .beam = network->settings.beam,
        .min_active = network->settings.min_active,
        .max_active = network->settings.max_active,
        .lookahead = network->settings.lookahead,
        .token_beam = network->settings.token_beam,
        .reject = network->settings.reject,
        .max_depth = 64,
        .cache_bytes = 40 << 20,
        .block_frames = network->settings.output_count > 2048 ? 16 : 32, /* the scores stay in cache */
    };
}
