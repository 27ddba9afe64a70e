/* Midway through a path the layers disagree: a context stage is ahead of the frames, and a lexical tree does
 * not yet know its word. Their recordings are clipped to what all of them know, and then make twigs as usual.
 */
#include "result/partial.h"

#include <string.h>

static int32_t record_step(hs_builder *builder, hs_space *space, int32_t link_index, int32_t frame_count) {
    const hs_link *link = hs_record_link(space, link_index);
    if (link->label >= 0)
        *hs_push(builder->escape, &builder->spans) =
            (hs_span){.hmm = &builder->network->hmms[link->label], .frame_count = frame_count};
    return link->target;
}

/* Unlike the replay of a finished path, it must leave the cache to the instances. */
static void record_path(hs_builder *builder, hs_search *search, int32_t last_marker) {
    const hs_marker *markers = search->markers.items;
    hs_space *space = &search->space;
    hs_clear_recordings(&space->chain);
    builder->spans.count = builder->path.count = 0;
    for (int32_t at = last_marker; markers[at].previous >= 0; at = markers[at].previous)
        *hs_push(builder->escape, &builder->path) = at;
    for (int32_t junction = hs_space_start(space); builder->path.count;) {
        const hs_marker *marker = &markers[builder->path.items[--builder->path.count]];
        junction = record_step(builder, space, hs_space_find(space, junction, marker->choice),
                               marker->frame - markers[marker->previous].frame);
    }
}

/* Keeps the symbols that have an emission and lie in the first subgraphs. Returns how many of those began. */
static int32_t clip(hs_layer *layer, int32_t subgraph_count) {
    const hs_emission *emissions = layer->emissions.items;
    int32_t event = 0, emission = 0, ended = 0, begun = 0;
    for (;; event++) {
        while (emission < layer->emissions.count && emissions[emission].filler) emission++;
        if (event == layer->events.count || ended == subgraph_count) break;
        hs_event_kind kind = layer->events.items[event].kind;
        if (kind == HS_EVENT_END) begun = ++ended;
        if (kind != HS_EVENT_SYMBOL) continue;
        if (emission == layer->emissions.count) break;
        emission++;
        begun = ended + 1;
    }
    layer->events.count = event;
    layer->emissions.count = emission;
    return begun;
}

static void clip_downward(hs_chain *chain) {
    for (hs_layer *layer = chain->layers; layer <= chain->last; layer++)
        clip(layer, layer->above ? layer->above->emissions.count : 1);
}

static void grow_known_twigs(hs_builder *builder, hs_chain *chain) {
    clip_downward(chain);
    for (hs_layer *layer = chain->last; layer->above; layer = layer->above)
        layer->above->emissions.count = clip(layer, layer->above->emissions.count);
    clip_downward(chain);
    hs_grow_twigs(builder, chain);
    hs_spell_unlisted(builder);
}

/* Writes the words below a twig, and marks the spans within fillers by taking their HMMs away. */
static void read_twig(hs_builder *builder, const hs_twig *twig, bool in_filler, bool is_silent) {
    const hs_network_settings *settings = &builder->network->settings;
    in_filler |= twig->filler;
    is_silent |= twig->filler && twig->symbol < 0;
    if (twig->tag) return;
    if (twig->level == settings->text_level && twig->text && *twig->text && !in_filler) {
        if (builder->text.count) hs_append(builder->escape, &builder->text, " ");
        hs_append(builder->escape, &builder->text, twig->text);
    }
    if (twig->level == settings->level_count - 1 && is_silent) builder->spans.items[twig->span].hmm = NULL;
    for (int32_t child = twig->first_child; child; child = builder->twigs.items[child].next)
        read_twig(builder, &builder->twigs.items[child], in_filler, is_silent);
}

static const char *read_words(hs_builder *builder, hs_search *search) {
    grow_known_twigs(builder, &search->space.chain);
    builder->text.count = 0;
    read_twig(builder, builder->twigs.items, false, false);
    *hs_push(builder->escape, &builder->text) = '\0';
    return builder->text.items;
}

static bool is_gap(const hs_network *network, int32_t output) {
    return network->settings.blank >= 0 && output == network->settings.blank;
}

hs_glimpse hs_glimpse_best(hs_builder *builder, hs_search *search) {
    const hs_instance *best = NULL;
    int best_state = 0;
    for (int32_t index = 0; index < search->instances.count; index++)
        for (int state = 0; state < HS_HMM_STATES; state++) {
            const hs_instance *instance = &search->instances.items[index];
            if (instance->scores[state] <= (best ? best->scores[best_state] : HS_LOWEST_SCORE)) continue;
            best = instance;
            best_state = state;
        }
    if (!best) return (hs_glimpse){"", search->frame};

    int32_t marker = best->markers[best_state];
    record_path(builder, search, marker);
    record_step(builder, &search->space, best->link, search->frame - search->markers.items[marker].frame);
    hs_glimpse glimpse = {read_words(builder, search), search->frame};
    /* CTC's blanks are a pause even within a word that is not known yet. */
    for (int32_t index = builder->spans.count - 1; index >= 0; index--) {
        const hs_span *span = &builder->spans.items[index];
        int state = index == builder->spans.count - 1 ? best_state : HS_HMM_STATES - 1;
        if (span->hmm && !is_gap(builder->network, span->hmm->outputs[state])) break;
        glimpse.spoken_until -= span->frame_count;
    }
    return glimpse;
}

/* The latest marker that all live paths go through, or -1. A marker always comes after its previous one. */
static int32_t common_marker(const hs_search *search) {
    int32_t common = -1;
    for (int32_t index = 0; index < search->instances.count; index++)
        for (int state = 0; state < HS_HMM_STATES; state++) {
            const hs_instance *instance = &search->instances.items[index];
            if (instance->scores[state] < HS_LOWEST_SCORE) continue;
            int32_t other = instance->markers[state];
            if (common < 0) common = other;
            while (common != other) {
                int32_t *later = common > other ? &common : &other;
                *later = search->markers.items[*later].previous;
            }
        }
    return common;
}

int32_t hs_stable_size(hs_builder *builder, hs_search *search) {
    int32_t marker = common_marker(search);
    if (marker < 0) return 0;
    record_path(builder, search, marker);
    const char *text = read_words(builder, search), *last_space = strrchr(text, ' ');
    if (builder->network->settings.token_level < 0) return (int32_t)strlen(text);
    return last_space ? (int32_t)(last_space - text) : 0; /* a word that is being spelled may yet grow */
}
