#include "result/result.h"

#include <stdlib.h>

void hs_clear_recordings(hs_chain *chain) {
    for (hs_layer *layer = chain->last; layer; layer = layer->above)
        layer->events.count = layer->emissions.count = 0;
}

const hs_link *hs_record_link(hs_space *space, int32_t link) {
    space->chain.recording = true;
    hs_space_resolve(space, link);
    space->chain.recording = false;
    return &space->links.items[link];
}

/* Follows the path's choices again from the start, so that the layers record what they stand for. */
static void replay(hs_builder *builder, hs_search *search, int32_t last_marker) {
    const hs_marker *markers = search->markers.items;
    hs_space *space = &search->space;
    builder->path.count = builder->spans.count = 0;
    for (int32_t index = last_marker; markers[index].previous >= 0; index = markers[index].previous)
        *hs_push(builder->escape, &builder->path) = index;
    hs_clear_recordings(&space->chain);

    int32_t junction = hs_space_start(space);
    while (builder->path.count) {
        const hs_marker *marker = &markers[builder->path.items[--builder->path.count]];
        const hs_marker *previous = &markers[marker->previous];
        /* Rivals are followed through the cache later, so with them it must stay. */
        if (search->rivals.beam == 0 && hs_is_flush_due(search)) {
            search->instances.count = 0;
            hs_flush_cache(search);
            junction = hs_space_carry(space, junction);
        }
        const hs_link *link = hs_record_link(space, hs_space_find(space, junction, marker->choice));
        junction = link->target;
        if (link->label < 0) continue;
        const hs_hmm *hmm = &builder->network->hmms[link->label];
        double score = hs_score_within_hmm(builder->network, link, marker->score - previous->score);
        *hs_push(builder->escape, &builder->spans) =
            (hs_span){hmm, marker->frame - previous->frame, marker->stays, score};
    }
}

/* The blanks that part a repeated token from the one before are no part of its time. */
static bool is_lead_in(const hs_network *network, int32_t output, bool in_filler) {
    return output == network->settings.blank && !in_filler;
}

/* A node for each frame. Single frames' scores are not kept, so they share the HMM's score equally. */
static void add_frames(hs_builder *builder, const hs_span *span, int32_t parent, bool in_filler) {
    const hs_network *network = builder->network;
    int32_t second_from = (int32_t)(span->stays & 0xFFFF),
            third_from = second_from + (int32_t)(span->stays >> 16);
    for (int32_t offset = 0; offset < span->frame_count; offset++) {
        int32_t output = span->hmm->outputs[(offset >= second_from) + (offset >= third_from)];
        if (is_lead_in(network, output, in_filler)) continue;
        *hs_push(builder->escape, &builder->nodes) = (hs_node){
            .level = network->frame_level_name,
            .symbol = hs_string(&network->outputs, output),
            .parent = parent,
            .start_frame = builder->frame + offset,
            .end_frame = builder->frame + offset + 1,
            .score = span->score / span->frame_count,
        };
    }
}

static void add_meaning(hs_builder *builder, const hs_twig *twig) {
    const hs_network_settings *settings = &builder->network->settings;
    hs_slots_take(builder, twig);
    if (twig->tag) return;
    if (twig->level == 0 && settings->has_intent && !builder->intent) builder->intent = twig->text;
    if (twig->level == settings->text_level) {
        if (builder->text.count) hs_append(builder->escape, &builder->text, " ");
        hs_append(builder->escape, &builder->text, twig->text);
    }
}

static void close_node(hs_builder *builder, const hs_twig *twig, int32_t index, double score,
                       bool in_filler) {
    const hs_network *network = builder->network;
    hs_node *node = &builder->nodes.items[index];
    node->end_frame = builder->frame;
    node->score = score;
    if (network->settings.blank < 0) return;
    if (index + 1 < builder->nodes.count) node->start_frame = node[1].start_frame;
    bool is_frame = !network->settings.shows_frames && twig->level == network->settings.level_count - 1;
    if ((twig->filler && node->start_frame == node->end_frame) ||
        (is_frame && is_lead_in(network, twig->symbol, in_filler)))
        builder->nodes.count = index;
}

/* Writes the nodes of a twig and all below it, and returns their score. */
static double flatten(hs_builder *builder, const hs_twig *twig, int32_t parent, bool in_filler) {
    const hs_network *network = builder->network;
    in_filler |= twig->filler;
    if (twig->text && !in_filler) add_meaning(builder, twig);
    if (twig->tag) return 0;
    if (twig->text) {
        *hs_push(builder->escape, &builder->nodes) = (hs_node){
            .level = network->levels[twig->level].name,
            .symbol = twig->text,
            .parent = parent,
            .start_frame = builder->frame,
            .filler = twig->filler,
        };
        parent = builder->nodes.count - 1;
    }
    if (twig->text && !in_filler && twig->level == network->settings.text_level)
        *hs_push(builder->escape, &builder->words) =
            (hs_word){parent, twig->log_probability, 0, 0, twig->is_free};

    double score = twig->score;
    for (int32_t child = twig->first_child; child; child = builder->twigs.items[child].next)
        score += flatten(builder, &builder->twigs.items[child], parent, in_filler);
    if (twig->level == network->settings.level_count - 1) {
        const hs_span *span = &builder->spans.items[twig->span];
        if (network->settings.shows_frames) add_frames(builder, span, parent, in_filler);
        builder->frame += span->frame_count;
        score += span->score;
    }
    if (twig->text) close_node(builder, twig, parent, score, in_filler);
    return score;
}

hs_result hs_build_result(hs_builder *builder, hs_search *search, int32_t last_marker) {
    replay(builder, search, last_marker);
    hs_grow_twigs(builder, &search->space.chain);
    hs_spell_unlisted(builder);

    builder->nodes.count = builder->text.count = builder->frame = 0;
    builder->words.count = 0;
    builder->intent = NULL;
    hs_slots_start(builder);
    double score = flatten(builder, builder->twigs.items, -1, false);
    hs_slots_finish(builder);
    *hs_push(builder->escape, &builder->text) = '\0';
    return (hs_result){
        .outcome = HS_MATCH,
        .confidence = hs_rate(builder),
        .score = score,
        .acoustic_score = score - builder->upper_score,
        .language_score = builder->language_score,
        .text = builder->text.items,
        .intent = builder->intent,
        .nodes = builder->nodes.items,
        .node_count = builder->nodes.count,
        .slots = builder->slots.items,
        .slot_count = builder->slots.count,
        .spellings = builder->spellings.items,
        .spellings_size = builder->spellings.count,
    };
}

void hs_append(hs_escape *escape, hs_letters *letters, const char *text) {
    for (; *text; text++) *hs_push(escape, letters) = *text;
}

void hs_builder_free(hs_builder *builder) {
    void *arrays[] = {builder->path.items,         builder->spans.items,     builder->twigs.items,
                      builder->parents.items,      builder->children.items,  builder->pieces.items,
                      builder->brackets.items,     builder->letters.items,   builder->text.items,
                      builder->slot_sources.items, builder->nodes.items,     builder->slots.items,
                      builder->spellings.items,    builder->words.items,     builder->cues.items,
                      builder->contenders.items,   builder->approaches.items};
    for (size_t index = 0; index < sizeof arrays / sizeof *arrays; index++) free(arrays[index]);
}
