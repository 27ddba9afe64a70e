#include "lattice/pending.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The first pending integers. Two queues hold the units in the level's window and those that it sent down;
 * the weights are those since the latest symbol; the spelling is one higher than its index, or 0 outside an
 * unlisted word. A block for each lower level follows. */
enum { ENDED, IN_WINDOW, SENT, LANGUAGE, SCORE, SPELLING, FIRST_BLOCK };
/* A block has the ends held by the symbol whose subgraph is being walked, and by each one in the window. */
enum { IS_OPEN, OPEN_ENDS, WINDOW_COUNT, WINDOW_ENDS };
/* A queue is interned as its newest unit and the queue before that. Its id is one higher, so 0 is empty. */
enum { OLDER, UNIT_NAME, UNIT_LANGUAGE, UNIT_SCORE, QUEUE_WIDTH };

typedef union {
    float value;
    int32_t bits;
} float_bits;

static int32_t bits_of(float value) {
    return (float_bits){.value = value}.bits;
}

static float value_of(int32_t bits) {
    return (float_bits){.bits = bits}.value;
}

static int32_t block_width(const hs_aligner *aligner, int32_t level) {
    return WINDOW_ENDS + aligner->chain->layers[level].level->settings.right + 1;
}

static int32_t name_of(hs_aligner *aligner, const char *text, bool filler) {
    if (!text) return HS_HIDDEN;
    hs_escape *escape = aligner->chain->escape;
    int32_t name = HS_FIRST_NAME + hs_intern_hash(escape, &aligner->name_ids, hs_hash_word(0, text), filler);
    if (name == aligner->names.count) *hs_push(escape, &aligner->names) = (hs_lattice_symbol){text, filler};
    return name;
}

static int32_t spell_on(hs_aligner *aligner, int32_t spelling, const char *more) {
    hs_escape *escape = aligner->chain->escape;
    int32_t index = hs_intern_hash(escape, &aligner->spelling_ids, hs_hash_word(0, more), spelling);
    if (index < aligner->spellings.count) return index + 1;
    const char *before = spelling ? aligner->spellings.items[spelling - 1] : "";
    size_t size = strlen(before) + strlen(more) + 1;
    char **text = hs_push(escape, &aligner->spellings);
    if (!(*text = malloc(size))) hs_raise(escape, HS_ERROR_MEMORY, "out of memory");
    snprintf(*text, size, "%s%s", before, more);
    return index + 1;
}

static void enqueue(hs_aligner *aligner, int32_t *queue, hs_unit unit) {
    int32_t key[QUEUE_WIDTH] = {*queue, unit.name, bits_of(unit.language), bits_of(unit.score)};
    *queue = hs_intern(aligner->chain->escape, &aligner->queues, key, NULL) + 1;
}

static hs_unit dequeue(hs_aligner *aligner, int32_t *queue) {
    const int32_t *key = hs_key(&aligner->queues, *queue - 1);
    hs_unit newest = {key[UNIT_NAME], value_of(key[UNIT_LANGUAGE]), value_of(key[UNIT_SCORE])};
    *queue = key[OLDER];
    if (!*queue) return newest;
    hs_unit oldest = dequeue(aligner, queue);
    enqueue(aligner, queue, newest);
    return oldest;
}

static void add_weights(int32_t *pending, float language, float score) {
    pending[LANGUAGE] = bits_of(value_of(pending[LANGUAGE]) + language);
    pending[SCORE] = bits_of(value_of(pending[SCORE]) + score);
}

static hs_unit claim_weights(int32_t *pending, int32_t name) {
    hs_unit unit = {name, value_of(pending[LANGUAGE]), value_of(pending[SCORE])};
    pending[LANGUAGE] = pending[SCORE] = 0;
    return unit;
}

/* The sum of the ln p that a layer's expansion stage recorded. */
static float choice_weight(const hs_layer *layer) {
    float weight = 0;
    for (int32_t index = 0; index < layer->events.count; index++) weight += layer->events.items[index].weight;
    return weight;
}

/* Over one link, a layer records at most one symbol, then at most one end, and at most one emission. */
static const hs_event *find_event(const hs_layer *layer, hs_event_kind kind) {
    for (int32_t index = 0; index < layer->events.count; index++)
        if (layer->events.items[index].kind == kind) return &layer->events.items[index];
    return NULL;
}

static hs_emission emission_of(const hs_layer *layer) {
    return layer->emissions.count ? layer->emissions.items[0] : (hs_emission){0};
}

static void take_upper(const hs_layer *layer, float lattice_scale, int32_t *pending) {
    float scale = layer->level->settings.scale, weight = choice_weight(layer);
    hs_emission emission = emission_of(layer);
    float language = lattice_scale > 0 ? (weight + emission.weight) * (scale / lattice_scale) : 0;
    add_weights(pending, language, scale * weight + emission.score);
}

static void take_own(hs_aligner *aligner, const hs_layer *layer, int32_t *pending) {
    float weight = choice_weight(layer);
    add_weights(pending, weight, layer->level->settings.scale * weight);
    const hs_event *symbol = find_event(layer, HS_EVENT_SYMBOL);
    if (symbol) {
        bool is_unlisted = symbol->symbol == layer->level->settings.unlisted;
        int32_t name = is_unlisted
                           ? HS_UNLISTED
                           : name_of(aligner, symbol->text, symbol->symbol == layer->level->settings.garbage);
        enqueue(aligner, &pending[IN_WINDOW], claim_weights(pending, name));
        if (is_unlisted) pending[SPELLING] = spell_on(aligner, 0, "");
    }
    if (!layer->emissions.count) return;
    hs_emission emission = emission_of(layer);
    hs_unit unit = emission.filler ? (hs_unit){.name = name_of(aligner, emission.filler, true)}
                                   : dequeue(aligner, &pending[IN_WINDOW]);
    unit.language += emission.weight;
    unit.score += emission.score;
    enqueue(aligner, &pending[SENT], unit);
}

/* Returns the ends that no symbol of this level is left to hold. */
static int32_t take_lower(const hs_layer *layer, int32_t *block, int32_t ends) {
    int32_t *window = block + WINDOW_ENDS;
    block[WINDOW_COUNT] += find_event(layer, HS_EVENT_SYMBOL) != NULL;
    if (block[WINDOW_COUNT] || block[IS_OPEN]) {
        *(block[WINDOW_COUNT] ? &window[block[WINDOW_COUNT] - 1] : &block[OPEN_ENDS]) += ends;
        ends = 0;
    }
    if (!layer->emissions.count) return ends;
    block[IS_OPEN] = true;
    if (emission_of(layer).filler) return ends;
    block[OPEN_ENDS] = window[0];
    block[WINDOW_COUNT]--;
    for (int32_t index = 0; index < block[WINDOW_COUNT]; index++) window[index] = window[index + 1];
    window[block[WINDOW_COUNT]] = 0;
    return ends;
}

/* The ends that a finished subgraph gives up. With no block, it is that of a unit itself. */
static int32_t close_subgraph(int32_t *block) {
    if (!block) return 1;
    int32_t ends = block[OPEN_ENDS];
    block[IS_OPEN] = block[OPEN_ENDS] = 0;
    return ends;
}

double hs_pending_take(hs_aligner *aligner, int32_t *pending, bool is_hmm) {
    const hs_layer *layers = aligner->chain->layers, *own = &layers[aligner->level];
    for (const hs_layer *layer = layers; layer < own; layer++)
        take_upper(layer, own->level->settings.scale, pending);
    take_own(aligner, own, pending);

    double score = 0;
    int32_t ends = 0, *above = NULL, *block = pending + FIRST_BLOCK;
    for (int32_t level = aligner->level + 1; level < aligner->chain->network->settings.level_count; level++) {
        const hs_layer *layer = &layers[level];
        score += (double)layer->level->settings.scale * choice_weight(layer) + emission_of(layer).score;
        const hs_event *symbol = find_event(layer, HS_EVENT_SYMBOL);
        if (symbol && pending[SPELLING] && level == aligner->chain->network->settings.token_level)
            pending[SPELLING] =
                spell_on(aligner, pending[SPELLING], hs_string(&layer->level->written, symbol->symbol));
        if (find_event(layer, HS_EVENT_END)) ends += close_subgraph(above);
        ends = take_lower(layer, block, ends);
        above = block;
        block += block_width(aligner, level);
    }
    pending[ENDED] += ends + (is_hmm ? close_subgraph(above) : 0);
    return score;
}

int32_t hs_pending_ended(const int32_t *pending) {
    return pending[ENDED];
}

bool hs_pending_is_spelling(const int32_t *pending) {
    return pending[SPELLING];
}

hs_unit hs_pending_release(hs_aligner *aligner, int32_t *pending) {
    if (!pending[ENDED]) return claim_weights(pending, HS_CLOSING);
    pending[ENDED]--;
    hs_unit unit = dequeue(aligner, &pending[SENT]);
    if (unit.name == HS_UNLISTED && pending[SPELLING]) {
        unit.name = name_of(aligner, aligner->spellings.items[pending[SPELLING] - 1], false);
        pending[SPELLING] = 0;
    }
    return unit;
}

static void forget_spellings(hs_aligner *aligner) {
    while (aligner->spellings.count) free(aligner->spellings.items[--aligner->spellings.count]);
}

void hs_aligner_start(hs_aligner *aligner, hs_chain *chain, int32_t level) {
    aligner->chain = chain;
    aligner->level = level;
    aligner->width = FIRST_BLOCK;
    for (int32_t lower = level + 1; lower < chain->network->settings.level_count; lower++)
        aligner->width += block_width(aligner, lower);
    hs_states_restart(&aligner->queues, QUEUE_WIDTH);
    hs_states_restart(&aligner->name_ids, HS_HASH_KEY_WIDTH);
    hs_states_restart(&aligner->spelling_ids, HS_HASH_KEY_WIDTH);
    forget_spellings(aligner);
    hs_resize(chain->escape, &aligner->names, HS_FIRST_NAME);
    aligner->names.items[HS_CLOSING] = aligner->names.items[HS_HIDDEN] = aligner->names.items[HS_UNLISTED] =
        (hs_lattice_symbol){"", true};
}

void hs_aligner_free(hs_aligner *aligner) {
    hs_states_free(&aligner->queues);
    hs_states_free(&aligner->name_ids);
    hs_states_free(&aligner->spelling_ids);
    forget_spellings(aligner);
    free(aligner->spellings.items);
    free(aligner->names.items);
}
