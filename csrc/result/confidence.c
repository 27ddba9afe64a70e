/* Confidences are logistic functions of a few cues, which docs/architecture.md explains. A unit is a child of
 * a word: a phone, a letter, or a frame. */
#include <math.h>
#include <string.h>

#include "result/result.h"

/* The share of overlooked speech has no scale, so one weight serves all models: other speech half as long as
 * a command rejects it. */
static const float OVERLOOKED_WEIGHT = -30;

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
        const bool is_frame = nodes[unit].level == builder->network->frame_level_name;
        sums.haste += 1.0 / frames_of(is_frame ? word : &nodes[unit]);
        sums.unit_count++;
    }
    return sums;
}

static void set_sound_cues(float *cues, tally sums) {
    const double units = HS_MAX(sums.unit_count, 1);
    cues[HS_CUE_BIAS] = 1;
    cues[HS_CUE_MISMATCH] = (float)(sums.mismatch / units);
    cues[HS_CUE_FRAME_MISMATCH] = (float)(sums.shortfall / HS_MAX(sums.frame_count, 1));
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

/* Fillers in a row between words. Garbage is no part of one: it is speech that the grammar has asked for. */
typedef struct {
    int32_t start, end; /* frames */
    double shortfall;
    int32_t next_node, garbage_frames; /* how far the walk has come */
} pause_walk;

/* Moves on to the next pause, if there is one. The walk starts from all zeros. */
static bool find_pause(const hs_builder *builder, pause_walk *found) {
    const hs_level *words = &builder->network->levels[builder->network->settings.text_level];
    const int32_t garbage = words->settings.garbage;
    found->start = -1;
    found->shortfall = 0;
    for (int32_t end; found->next_node < builder->nodes.count; found->next_node = end) {
        const hs_node *node = &builder->nodes.items[found->next_node];
        const bool is_whole = node->filler || node->level == words->name;
        end = is_whole ? subtree_end(builder, found->next_node) : found->next_node + 1;
        if (node->filler && (garbage < 0 || strcmp(node->symbol, hs_string(&words->symbols, garbage)))) {
            if (found->start < 0) found->start = node->start_frame;
            found->end = node->end_frame;
            found->shortfall += shortfall(builder, node, sound_score(builder, found->next_node, end));
        } else if (found->start >= 0) {
            break;
        } else if (node->filler) {
            found->garbage_frames += frames_of(node);
        }
    }
    return found->start >= 0;
}

/* The shortfall of the pauses, for each frame of the utterance but those of garbage. */
static float unexplained(const hs_builder *builder) {
    double total = 0;
    pause_walk at = {0};
    while (find_pause(builder, &at)) total += at.shortfall;
    return (float)(total / HS_MAX(builder->frame - at.garbage_frames, 1));
}

/* How far silence falls below the free loop over some frames. It is not finite if no output is silence. */
static double unrest(const hs_builder *builder, int32_t start, int32_t end) {
    const hs_baselines *trace = builder->trace->items;
    return trace[end].loop - trace[start].loop - (trace[end].silence - trace[start].silence);
}

/* The frames of pauses that lie amid nearly as much unrest as the speech has, for each frame of the speech.
 */
static float overlooked(const hs_builder *builder) {
    enum { REACH = 10, FORGIVEN_FRAMES = 30 /* a cough or an "uh" */ };
    double speech_unrest = unrest(builder, 0, builder->frame);
    int32_t speech_frames = builder->frame, count = 0;
    for (pause_walk at = {0}; find_pause(builder, &at);) {
        if (at.end - at.start <= REACH) continue; /* speech has such gaps */
        speech_unrest -= unrest(builder, at.start, at.end);
        speech_frames -= at.end - at.start;
    }
    if (speech_frames <= 0 || !isfinite(speech_unrest)) return 0;
    const double least = 0.75 * speech_unrest / speech_frames * 2 * REACH;
    for (pause_walk at = {0}; find_pause(builder, &at);)
        for (int32_t frame = at.start; frame < at.end; frame++)
            count += unrest(builder, HS_MAX(frame - REACH, at.start), HS_MIN(frame + REACH, at.end)) > least;
    return (float)HS_MAX(count - FORGIVEN_FRAMES, 0) / (float)speech_frames;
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
    const float *own = builder->cues.items;
    const float odds[] = {log_odds(settings->utterance_weights[false], own) +
                              OVERLOOKED_WEIGHT * overlooked(builder),
                          log_odds(settings->utterance_weights[true], own)};
    const float confidence = builder->words.count ? probability(odds[is_free]) : 0;
    for (int32_t index = 0; index < builder->nodes.count; index++)
        builder->nodes.items[index].confidence = -1;
    for (int32_t word = 0; word < builder->words.count; word++) {
        float *cues = cues_of_word(builder, word);
        const float *before = cues_of_word(builder, HS_MAX(word - 1, 0));
        const float *after = cues_of_word(builder, HS_MIN(word + 1, builder->words.count - 1));
        cues[HS_CUE_SURPRISE_AROUND] = (before[HS_CUE_SURPRISE] + after[HS_CUE_SURPRISE]) / 2;
        cues[HS_CUE_DOUBT_AROUND] = (before[HS_CUE_DOUBT] + after[HS_CUE_DOUBT]) / 2;
        const bool is_word_free = builder->words.items[word].is_free;
        cues[HS_CUE_UTTERANCE] = odds[is_word_free];
        builder->nodes.items[builder->words.items[word].node].confidence =
            probability(log_odds(settings->word_weights[is_word_free], cues));
    }
    for (int32_t slot = 0; slot < builder->slots.count; slot++)
        builder->slots.items[slot].confidence =
            rate_slot(builder, builder->slot_sources.items[slot], confidence);
    return confidence;
}
