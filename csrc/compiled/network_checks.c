#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/vector.h"
#include "compiled/checks.h"
#include "search/decide.h"

static void check_hmms(hs_blob *blob, const hs_network *network) {
    const hs_network_settings *settings = &network->settings;
    const int64_t hmm_count = HS_COUNT(blob, "", *network, hmms);
    bool sound = settings->output_count == hs_check_strings(blob, "outputs.", network->outputs) &&
                 settings->output_count > 0 &&
                 settings->shape_count == HS_COUNT(blob, "", *network, shapes) &&
                 settings->run_count == HS_COUNT(blob, "", *network, runs) &&
                 (!settings->run_count || settings->shape_count < UINT16_MAX / 4);
    if (!hs_blob_require(blob, sound, "counts")) return;
    for (const hs_hmm *hmm = network->hmms; hmm < network->hmms + hmm_count; hmm++) {
        for (int state = 0; state < HS_HMM_STATES; state++)
            sound &= hs_is_index(hmm->outputs[state], settings->output_count);
        sound &= hs_is_index(hmm->shape, settings->shape_count);
    }
    for (const hs_shape *shape = network->shapes; shape < network->shapes + settings->shape_count; shape++) {
        /* An instance keeps its own fields in the fourth lanes, which no path may enter. */
        sound &= hs_is_index(shape->first_state, HS_HMM_STATES) && hs_is_weight(shape->entry) &&
                 hs_is_weight(shape->exit) && shape->advance[HS_HMM_STATES] == -INFINITY &&
                 shape->stay[HS_HMM_STATES] == -INFINITY;
        for (int state = 0; state < HS_HMM_STATES; state++)
            sound &= hs_is_weight(shape->stay[state]) && hs_is_weight(shape->advance[state]);
    }
    for (const hs_output_run *run = network->runs; run < network->runs + settings->run_count; run++)
        sound &= run->first >= 0 && run->count > 0 && run->count <= settings->output_count - run->first &&
                 hs_is_index(run->shape, settings->shape_count) && hs_is_index(run->state, HS_HMM_STATES);
    const int64_t symbol_count = HS_COUNT(blob, "", *network, shape_of_symbol);
    sound &= symbol_count >= network->levels[settings->level_count - 1].settings.symbol_count;
    for (int64_t symbol = 0; symbol < symbol_count; symbol++)
        sound &= hs_is_index_or_none(network->shape_of_symbol[symbol], settings->shape_count);
    hs_blob_require(blob, sound, "HMMs");
}

static void check_pieces(hs_blob *blob, const hs_network *network) {
    const hs_network_settings *settings = &network->settings;
    const hs_pieces *pieces = &network->pieces;
    const int64_t count = settings->piece_node_count,
                  edge_count = HS_COUNT(blob, "pieces.", pieces->trie, edges);
    bool sound = HS_COUNT(blob, "pieces.", pieces->trie, nodes) == count + 1 &&
                 HS_COUNT(blob, "pieces.", *pieces, symbols) == count &&
                 HS_COUNT(blob, "pieces.", *pieces, parents) == count &&
                 HS_COUNT(blob, "pieces.", *pieces, node_of_output) == settings->output_count &&
                 hs_is_index(settings->border_node, count) && settings->token_level >= 0 &&
                 settings->blank >= 0 && count < 1 << 24;
    if (!hs_blob_require(blob, sound, "pieces")) return;
    for (int64_t node = 0; node < count; node++)
        sound &=
            hs_is_index(pieces->trie.nodes[node].first_edge, pieces->trie.nodes[node + 1].first_edge + 1LL) &&
            hs_is_index_or_none(pieces->symbols[node],
                                network->levels[settings->token_level].settings.symbol_count) &&
            (node == 0 || hs_is_index(pieces->parents[node], node));
    for (int64_t edge = 0; edge < edge_count; edge++)
        sound &= hs_is_index(pieces->trie.edges[edge].target, count);
    for (int32_t output = 0; output < settings->output_count; output++)
        sound &= hs_is_index(pieces->node_of_output[output], count);
    hs_blob_require(blob, sound && pieces->trie.nodes[count].first_edge == edge_count, "pieces");
}

/* The highest answer that a decision can lead to. Questions lead only to those before `earlier`. */
static int64_t highest_answer(int32_t decision, const int64_t *highest, int64_t earlier) {
    return decision < 0 ? HS_LEAF - (int64_t)decision : decision < earlier ? highest[decision] : INT64_MAX;
}

static void check_decisions(hs_blob *blob, const char *prefix, const hs_level *level,
                            int64_t subgraph_count) {
    const hs_level_settings *settings = &level->settings;
    const int64_t count = HS_COUNT(blob, prefix, *level, questions),
                  key_count = HS_COUNT(blob, prefix, *level, keys);
    const int64_t decision_count = HS_COUNT(blob, prefix, *level, decisions),
                  weight_count = HS_COUNT(blob, prefix, *level, rule_weights);
    if (!hs_blob_require(blob, count == settings->question_count, "questions")) return;
    int64_t *highest = malloc(((size_t)count + 1) * sizeof *highest);
    if (!highest) blob->status = hs_fail_memory(blob->error);
    for (int64_t index = 0; index < count; index++) {
        const hs_question *question = &level->questions[index];
        bool sound =
            hs_is_index(question->kind, HS_ASK_SAME + 1) && question->offset >= -settings->left &&
            question->offset <= settings->right && question->count > 0 &&
            hs_is_index(question->first_decision, decision_count - question->count + 1) &&
            (question->first_key == -1 || hs_is_index(question->first_key, key_count - question->count + 1));
        if (!hs_blob_require(blob, sound, "questions")) break;
        int64_t answer = highest_answer(question->otherwise, highest, index);
        for (const int32_t *next = level->decisions + question->first_decision, *end = next + question->count;
             next < end; next++)
            answer = HS_MAX(answer, highest_answer(*next, highest, index));
        highest[index] = answer;
    }
    if (blob->status == HS_OK) {
        bool sound = highest_answer(settings->rules, highest, count) < subgraph_count &&
                     highest_answer(settings->weight_rules, highest, count) < weight_count;
        for (int64_t index = 0; index < weight_count; index++)
            sound &= hs_is_weight(level->rule_weights[index]);
        hs_blob_require(blob, sound, "rules");
    }
    free(highest);
}

/* Returns how many subgraphs there are. */
static int64_t check_subgraphs(hs_graph_check *graphs, const char *prefix, int32_t index) {
    hs_blob *blob = graphs->blob;
    const hs_level *level = &graphs->network->levels[index];
    const int64_t count = HS_COUNT(blob, prefix, *level, first_variant) - 1,
                  item_count = HS_COUNT(blob, prefix, *level, spellings);
    const int64_t variant_count = HS_COUNT(blob, prefix, *level, variants);
    bool sound = count >= (index == 0) && item_count > 0 && variant_count == level->settings.variant_count;
    if (!hs_blob_require(blob, sound, "subgraphs")) return 0;
    sound = level->spellings[0] == HS_SPELLED && level->spellings[item_count - 1] < 0 &&
            level->first_variant[count] == variant_count;
    for (int64_t subgraph = 0; subgraph < count; subgraph++)
        sound &= hs_is_index(level->first_variant[subgraph], level->first_variant[subgraph + 1] + 1LL);
    for (const hs_variant *variant = level->variants; variant < level->variants + variant_count; variant++)
        sound &= hs_is_index(variant->spelling, item_count) &&
                 level->spellings[variant->spelling] == variant->first && hs_is_weight(variant->weight);
    for (const int32_t *item = level->spellings; item < level->spellings + item_count; item++) {
        sound &= *item < level->settings.symbol_count;
        if (*item <= HS_GRAPH_NODE) hs_check_graph_from(graphs, HS_GRAPH_NODE - (int64_t)*item, index);
    }
    return hs_blob_require(blob, sound, "spellings") ? count : 0;
}

static void check_symbols(hs_blob *blob, const char *prefix, const hs_level *level, bool has_tokens,
                          int64_t subgraph_count) {
    const hs_level_settings *settings = &level->settings;
    char written_prefix[32];
    snprintf(written_prefix, sizeof written_prefix, "%swritten.", prefix);
    const int32_t count = settings->symbol_count;
    bool sound = count == hs_check_strings(blob, prefix, level->symbols) && count < HS_SYMBOL_MASK &&
                 hs_check_strings(blob, written_prefix, level->written) >= (has_tokens ? count : 0) &&
                 (!settings->has_stand_ins || HS_COUNT(blob, prefix, *level, stand_ins) == count) &&
                 HS_COUNT(blob, prefix, *level, fillers) == settings->filler_count;
    if (!hs_blob_require(blob, sound, "symbols")) return;
    for (int32_t symbol = 0; symbol < count && settings->has_stand_ins; symbol++)
        sound &= hs_is_index(level->stand_ins[symbol], count + 1LL);
    for (const hs_filler *filler = level->fillers; filler < level->fillers + settings->filler_count; filler++)
        sound &= hs_is_index(filler->symbol, count) && hs_is_index(filler->subgraph, subgraph_count) &&
                 hs_is_weight(filler->weight);
    hs_blob_require(blob, sound, "fillers");
}

static bool is_sound_level(const hs_level_settings *settings) {
    return hs_is_index(settings->left, HS_WIDEST_WINDOW) &&
           hs_is_index(settings->right, HS_WIDEST_WINDOW - settings->left) &&
           hs_is_index(settings->reach, HS_MOST_LEVELS + 1) &&
           hs_is_index(settings->hidden_count, settings->symbol_count + 1LL) &&
           hs_is_index_or_none(settings->border, settings->symbol_count) &&
           hs_is_index_or_none(settings->garbage, settings->symbol_count) &&
           hs_is_index_or_none(settings->unlisted, settings->symbol_count) && isfinite(settings->scale) &&
           isfinite(settings->penalty) && settings->beam > 0 && settings->max_active > 0;
}

static void check_settings(hs_blob *blob, const hs_network *network) {
    const hs_network_settings *settings = &network->settings;
    bool sound = hs_is_index(settings->text_level, settings->level_count) &&
                 hs_is_index_or_none(settings->token_level, settings->level_count) &&
                 hs_is_index_or_none(settings->blank, settings->output_count) &&
                 hs_is_index_or_none(settings->border, settings->output_count) &&
                 (settings->border < 0 || settings->blank >= 0) && settings->frames_ahead >= 0 &&
                 settings->piece_node_count >= 0 &&
                 settings->part_count == HS_COUNT(blob, "", *network, parts);
    for (int state = 0; state < HS_HMM_STATES; state++)
        sound &= hs_is_index_or_none(settings->silence[state], settings->output_count);
    if (!hs_blob_require(blob, sound, "settings")) return;
    const int64_t word_count = HS_COUNT(blob, "", *network, ngram_symbols);
    for (const hs_part_settings *part = network->parts; part < network->parts + settings->part_count; part++)
        sound &= part->ngram_size >= 0 && hs_is_index(part->first_symbol, word_count - part->ngram_size + 1);
    for (int32_t level = 0; level < settings->level_count; level++)
        sound &= is_sound_level(&network->levels[level].settings) &&
                 (settings->token_level > level || network->levels[level].settings.unlisted < 0);
    hs_blob_require(blob, sound, "settings");
}

void hs_check_network(hs_blob *blob, const hs_network *network, int32_t *level_of_part) {
    hs_strings names = {hs_blob_array(blob, "levels.text", 1, &(size_t){0}),
                        hs_blob_array(blob, "levels.starts", sizeof(int32_t), &(size_t){0})};
    hs_check_strings(blob, "levels.", names);
    check_settings(blob, network);
    if (blob->status == HS_OK) check_hmms(blob, network);
    if (blob->status == HS_OK && network->settings.piece_node_count) check_pieces(blob, network);
    if (blob->status != HS_OK) return;
    for (int32_t part = 0; part < network->settings.part_count; part++) level_of_part[part] = -1;

    hs_graph_check graphs;
    hs_graph_check_start(&graphs, blob, network, level_of_part);
    int64_t count_below = HS_COUNT(blob, "", *network, hmms);
    for (int32_t index = network->settings.level_count - 1; index >= 0 && blob->status == HS_OK; index--) {
        char prefix[16];
        snprintf(prefix, sizeof prefix, "%d.", index);
        check_symbols(blob, prefix, &network->levels[index], index == network->settings.token_level,
                      count_below);
        check_decisions(blob, prefix, &network->levels[index], count_below);
        count_below = check_subgraphs(&graphs, prefix, index);
    }
    if (blob->status == HS_OK) hs_check_calls(&graphs);
    hs_graph_check_free(&graphs);
}
