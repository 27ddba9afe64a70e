/* Confidences are logistic functions of a few cues, which docs/architecture.md explains. A unit is a child of
 * a word: a phone, a letter, or a frame. */
#include <math.h>
#include <string.h>

#include "result/result.h"

/* Sums over some words. */
typedef struct {
    double mismatch, haste; /* over their units */
    double shortfall, lead; /* against the free loop, and over silence */
    int32_t unit_count, frame_count;
} tally;

/* How far a score falls below the free loop's over the node's frames. */
static double shortfall(const hs_builder *builder, const hs_node *node, double score) {
    const hs_baselines *trace = builder->trace->items;
    return fmax(trace[node->end_frame].loop - trace[node->start_frame].loop - score, 0);
}

static int32_t frames_of(const hs_node *node) {
    return HS_MAX(node->end_frame - node->start_frame, 1);
}

static int32_t subtree_end(const hs_builder *builder, int32_t index) {
    int32_t end = index + 1;
    while (end < builder->nodes.count && builder->nodes.items[end].parent >= index) end++;
    return end;
}

/* The node's own penalty and weight are no part of how it sounds. */
static double sound_score(const hs_builder *builder, int32_t index, int32_t end) {
    const hs_node *nodes = builder->nodes.items;
    double score = end == index + 1 ? nodes[index].score : 0;
    for (int32_t child = index + 1; child < end; child++)
        if (nodes[child].parent == index) score += nodes[child].score;
    return score;
}

static tally tally_word(const hs_builder *builder, int32_t index) {
    const hs_node *nodes = builder->nodes.items, *word = &nodes[index];
    const hs_baselines *trace = builder->trace->items;
    const int32_t end = subtree_end(builder, index);
    const double score = sound_score(builder, index, end);
    const double silence = trace[word->end_frame].silence - trace[word->start_frame].silence;
    tally sums = {.shortfall = shortfall(builder, word, score),
                  .lead = isfinite(silence) ? score - silence : INFINITY,
                  .frame_count = frames_of(word)};
    for (int32_t unit = end == index + 1 ? index : index + 1; unit < end; unit++) {
        if (unit > index && (nodes[unit].parent != index || nodes[unit].filler)) continue;
        sums.mismatch += shortfall(builder, &nodes[unit], nodes[unit].score) / frames_of(&nodes[unit]);
        sums.haste += 1.0 / frames_of(&nodes[unit]);
        sums.unit_count++;
    }
    return sums;
}

static void set_sound_cues(float *cues, tally sums) {
    const double units = HS_MAX(sums.unit_count, 1);
    cues[HS_CUE_BIAS] = 1;
    cues[HS_CUE_MISMATCH] = (float)(sums.mismatch / units);
    cues[HS_CUE_SHORTFALL] = (float)log1p(sums.shortfall / units);
    cues[HS_CUE_HASTE] = (float)(sums.haste / units);
    cues[HS_CUE_BREVITY] = (float)(1 / fmax(units, 2));
    cues[HS_CUE_BRIEF_MISMATCH] = cues[HS_CUE_BREVITY] * cues[HS_CUE_MISMATCH];
    cues[HS_CUE_QUIET] = (float)(1 / (1 + exp(sums.lead / HS_MAX(sums.frame_count, 1))));
}

static float log_odds(const float *weights, const float *cues) {
    float sum = 0;
    for (int cue = 0; cue < HS_CUE_COUNT; cue++) sum += weights[cue] * cues[cue];
    return sum;
}

static float probability(float odds) {
    return 1 / (1 + expf(fminf(-odds, 80)));
}

static float *cues_of_word(const hs_builder *builder, int32_t word) {
    return builder->cues.items + (size_t)(word + 1) * HS_CUE_COUNT;
}

/* The shortfall of the fillers between the words, for each frame of the utterance. Garbage is left out. */
static float unexplained(const hs_builder *builder) {
    const hs_level *words = &builder->network->levels[builder->network->settings.text_level];
    double total = 0, frames = builder->frame;
    for (int32_t index = 0, end; index < builder->nodes.count; index = end) {
        const hs_node *node = &builder->nodes.items[index];
        end = node->filler || node->level == words->name ? subtree_end(builder, index) : index + 1;
        if (!node->filler) continue;
        if (words->settings.garbage >= 0 &&
            !strcmp(node->symbol, hs_string(&words->symbols, words->settings.garbage)))
            frames -= frames_of(node);
        else
            total += shortfall(builder, node, sound_score(builder, index, end));
    }
    return (float)(total / fmax(frames, 1));
}

static const hs_node *node_of_word(const hs_builder *builder, int32_t word) {
    return &builder->nodes.items[builder->words.items[word].node];
}

/* Contenders come in the order of their ends, and each counts by the frames that it shares with a word. */
static void weigh_contenders(hs_builder *builder) {
    for (int32_t index = 0, begun = 0; index < builder->contenders.count; index++) {
        const hs_contender *contender = &builder->contenders.items[index];
        while (begun < builder->words.count &&
               node_of_word(builder, begun)->start_frame < contender->end_frame)
            begun++;
        for (int32_t word = begun - 1; word >= 0; word--) {
            const hs_node *node = node_of_word(builder, word);
            if (node->end_frame <= contender->start_frame) break;
            const int32_t shared = HS_MIN(node->end_frame, contender->end_frame) -
                                   HS_MAX(node->start_frame, contender->start_frame);
            hs_word *own = &builder->words.items[word];
            *(strcmp(node->symbol, contender->text) ? &own->opposition : &own->support) +=
                contender->weight * (float)HS_MAX(shared, 0);
        }
    }
}

/* The log odds against a word among the contenders. With none to go by, it is that of a typical word. */
static float doubt(hs_word word) {
    const float least = 0.01f, typical = -2, total = word.support + word.opposition;
    return total > 0 ? logf((word.opposition + least * total) / (word.support + least * total)) : typical;
}

/* With log probabilities for scores, the loop's own score says how unsure the network was. */
static float hesitation(const hs_builder *builder, const hs_node *word) {
    const hs_baselines *trace = builder->trace->items;
    return (float)log(0.01 + fmax(trace[word->start_frame].loop - trace[word->end_frame].loop, 0));
}

static bool is_all_free(const hs_builder *builder) {
    for (int32_t index = 0; index < builder->words.count; index++)
        if (!builder->words.items[index].is_free) return false;
    return true;
}

/* An n-gram fits any speech, so the utterance is rated by its other words if it has any. */
static void gather_cues(hs_builder *builder, bool is_free) {
    weigh_contenders(builder);
    hs_resize(builder->escape, &builder->cues, ((int64_t)builder->words.count + 1) * HS_CUE_COUNT);
    memset(builder->cues.items, 0, hs_bytes(&builder->cues));
    tally all = {0};
    for (int32_t index = 0; index < builder->words.count; index++) {
        const hs_word word = builder->words.items[index];
        tally own = tally_word(builder, word.node);
        set_sound_cues(cues_of_word(builder, index), own);
        cues_of_word(builder, index)[HS_CUE_SURPRISE] = log1pf(fmaxf(-word.log_probability, 0));
        cues_of_word(builder, index)[HS_CUE_DOUBT] = doubt(word);
        cues_of_word(builder, index)[HS_CUE_HESITATION] = hesitation(builder, node_of_word(builder, index));
        if (word.is_free != is_free) continue;
        all.mismatch += own.mismatch;
        all.shortfall += own.shortfall;
        all.haste += own.haste;
        all.lead += own.lead;
        all.frame_count += own.frame_count;
        all.unit_count += own.unit_count;
    }
    set_sound_cues(builder->cues.items, all);
    builder->cues.items[HS_CUE_UNEXPLAINED] = unexplained(builder);
}

/* The lowest confidence of the words that the slot overlaps, or `otherwise` if there are none. */
static float rate_slot(const hs_builder *builder, hs_slot_source source, float otherwise) {
    float lowest = INFINITY;
    for (int32_t word = source.word_count - 1; word >= 0; word--) {
        const hs_node *node = node_of_word(builder, word);
        if (node->end_frame <= source.start_frame) break;
        lowest = fminf(lowest, node->confidence);
    }
    return isinf(lowest) ? otherwise : lowest;
}

float hs_rate(hs_builder *builder) {
    const hs_network_settings *settings = &builder->network->settings;
    const bool is_free = is_all_free(builder);
    gather_cues(builder, is_free);
    const float odds = log_odds(settings->utterance_weights[is_free], builder->cues.items);
    const float confidence = builder->words.count ? probability(odds) : 0;
    for (int32_t index = 0; index < builder->nodes.count; index++)
        builder->nodes.items[index].confidence = -1;
    for (int32_t word = 0; word < builder->words.count; word++) {
        float *cues = cues_of_word(builder, word);
        const float *before = cues_of_word(builder, HS_MAX(word - 1, 0));
        const float *after = cues_of_word(builder, HS_MIN(word + 1, builder->words.count - 1));
        cues[HS_CUE_SURPRISE_AROUND] = (before[HS_CUE_SURPRISE] + after[HS_CUE_SURPRISE]) / 2;
        cues[HS_CUE_DOUBT_AROUND] = (before[HS_CUE_DOUBT] + after[HS_CUE_DOUBT]) / 2;
        const bool is_word_free = builder->words.items[word].is_free;
        cues[HS_CUE_UTTERANCE] = log_odds(settings->utterance_weights[is_word_free], builder->cues.items);
        builder->nodes.items[builder->words.items[word].node].confidence =
            probability(log_odds(settings->word_weights[is_word_free], cues));
    }
    for (int32_t slot = 0; slot < builder->slots.count; slot++)
        builder->slots.items[slot].confidence =
            rate_slot(builder, builder->slot_sources.items[slot], confidence);
    return confidence;
}
