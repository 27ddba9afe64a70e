/* Each layer records on its own clock, ahead of those below it. But its nth emission is always the nth
 * subgraph of the next layer, and its nth ordinary emission is its own nth symbol. That fixes the tree. */
#include <string.h>

#include "result/result.h"

/* Adds a child before `next`, or last if that is 0. */
static int32_t add_twig(hs_builder *builder, hs_twig twig, int32_t parent, int32_t next) {
    int32_t index = builder->twigs.count;
    hs_reserve(builder->escape, &builder->twigs, 1);
    hs_twig *twigs = builder->twigs.items;
    twig.parent = parent;
    twig.depth = twigs[parent].depth + 1;
    twig.next = next;
    twig.previous = next ? twigs[next].previous : twigs[parent].last_child;
    *(twig.previous ? &twigs[twig.previous].next : &twigs[parent].first_child) = index;
    *(next ? &twigs[next].previous : &twigs[parent].last_child) = index;
    twigs[builder->twigs.count++] = twig;
    return index;
}

/* No check of a file's indices can show that its levels agree on every path, so that is seen here. */
static int32_t agreed(const hs_builder *builder, int32_t index, int32_t count) {
    if (index >= count)
        hs_raise(builder->escape, HS_ERROR_TABLES, "the tables are damaged: their levels disagree on a path");
    return index;
}

/* Adds the symbols and tags of one level, leaving a 0 among `children` for each filler. */
static void add_symbols(hs_builder *builder, const hs_layer *layer, int32_t level) {
    hs_resize(builder->escape, &builder->children, layer->emissions.count);
    int32_t *children = builder->children.items, subgraph = 0, emission = 0, debtor = 0, latest = 0;
    for (int32_t index = 0; index < builder->children.count; index++) children[index] = 0;
    double log_probability = 0, before_symbol = 0;

    for (int32_t index = 0; index < layer->events.count; index++) {
        const hs_event *event = &layer->events.items[index];
        if (event->kind == HS_EVENT_DEBT || event->kind == HS_EVENT_BONUS) {
            while (event->kind == HS_EVENT_DEBT && !children[agreed(builder, debtor, layer->emissions.count)])
                debtor++;
            builder->twigs.items[event->kind == HS_EVENT_DEBT ? children[debtor++] : latest].score +=
                (double)layer->level->settings.scale * event->weight;
            log_probability += event->weight;
            continue;
        }
        int32_t parent = builder->parents.items[agreed(builder, subgraph, builder->parents.count)];
        hs_twig twig = {.text = event->text, .tag = event->tag, .level = level, .symbol = -1};
        if (event->kind == HS_EVENT_END) subgraph++;
        if (event->kind == HS_EVENT_WEIGHT) {
            builder->twigs.items[parent].score += (double)layer->level->settings.scale * event->weight;
            log_probability += event->weight;
        }
        if (event->kind == HS_EVENT_TAG) add_twig(builder, twig, parent, 0);
        if (event->kind == HS_EVENT_SYMBOL) {
            while (layer->emissions.items[agreed(builder, emission, layer->emissions.count)].filler)
                emission++;
            twig.score = layer->emissions.items[emission].score;
            log_probability += layer->emissions.items[emission].weight;
            twig.log_probability = (float)(log_probability - before_symbol);
            before_symbol = log_probability;
            twig.span = emission;
            twig.symbol = event->symbol;
            twig.is_free = event->is_free || builder->twigs.items[parent].is_free;
            twig.filler = event->symbol == layer->level->settings.garbage;
            latest = children[emission++] = add_twig(builder, twig, parent, 0);
        }
    }
    if (level <= builder->network->settings.text_level) builder->language_score += log_probability;
}

/* A word is spelled with the border after it, but does not last that long. */
static void make_borders_fillers(hs_builder *builder, hs_layer *layer) {
    hs_twig *twigs = builder->twigs.items;
    for (int32_t index = 0; index < builder->children.count; index++) {
        hs_twig *twig = &twigs[builder->children.items[index]];
        if (twig == twigs || twig->symbol != layer->level->settings.border) continue;
        *(twig->previous ? &twigs[twig->previous].next : &twigs[twig->parent].first_child) = twig->next;
        *(twig->next ? &twigs[twig->next].previous : &twigs[twig->parent].last_child) = twig->previous;
        layer->emissions.items[index] = (hs_emission){twig->text, (float)twig->score, 0};
        builder->children.items[index] = 0;
    }
}

/* The ancestor of `after` whose parent is the lowest twig that spans both. With no `before`, the root does.
 */
static int32_t fork_toward(const hs_twig *twigs, int32_t before, int32_t after) {
    for (; after; after = twigs[after].parent) {
        while (twigs[before].depth >= twigs[after].depth) before = twigs[before].parent;
        if (before == twigs[after].parent) break;
    }
    return after;
}

static void add_fillers(hs_builder *builder, const hs_layer *layer, int32_t level) {
    int32_t *children = builder->children.items, count = builder->children.count;
    int32_t before = 0, ahead = 0;
    for (int32_t index = 0; index < count; index++) {
        const hs_emission *emission = &layer->emissions.items[index];
        if (!emission->filler) {
            before = children[index];
            continue;
        }
        while (ahead < count && (ahead <= index || !children[ahead])) ahead++;
        int32_t next = fork_toward(builder->twigs.items, before, ahead < count ? children[ahead] : 0);
        hs_twig twig = {.text = emission->filler,
                        .level = level,
                        .symbol = -1,
                        .span = index,
                        .filler = true,
                        .score = emission->score};
        children[index] = add_twig(builder, twig, builder->twigs.items[next].parent, next);
    }
}

static double total_score(const hs_builder *builder) {
    double score = 0;
    for (int32_t index = 0; index < builder->twigs.count; index++) score += builder->twigs.items[index].score;
    return score;
}

void hs_grow_twigs(hs_builder *builder, const hs_chain *chain) {
    builder->language_score = 0;
    builder->twigs.count = builder->children.count = 0;
    *hs_push(builder->escape, &builder->twigs) = (hs_twig){.level = -1};
    *hs_push(builder->escape, &builder->children) = 0;
    for (int32_t level = 0; level < builder->network->settings.level_count; level++) {
        hs_integers spare = builder->parents;
        builder->parents = builder->children;
        builder->children = spare;
        add_symbols(builder, &chain->layers[level], level);
        if (chain->layers[level].level->settings.border >= 0)
            make_borders_fillers(builder, &chain->layers[level]);
        add_fillers(builder, &chain->layers[level], level);
        if (level == builder->network->settings.text_level) builder->upper_score = total_score(builder);
    }
}

static void spell(hs_builder *builder, const hs_twig *twig) {
    const hs_network *network = builder->network;
    if (twig->level == network->settings.token_level && twig->symbol >= 0)
        hs_append(builder->escape, &builder->spellings,
                  hs_string(&network->levels[twig->level].written, twig->symbol));
    for (int32_t child = twig->first_child; child; child = builder->twigs.items[child].next)
        spell(builder, &builder->twigs.items[child]);
}

static bool is_unlisted(const hs_builder *builder, const hs_twig *twig) {
    return twig->symbol >= 0 && twig->symbol == builder->network->levels[twig->level].settings.unlisted;
}

/* The texts move while they grow, so the twigs get them in a second pass. */
void hs_spell_unlisted(hs_builder *builder) {
    hs_twig *first = builder->twigs.items + 1, *end = builder->twigs.items + builder->twigs.count;
    builder->spellings.count = 0;
    if (builder->network->settings.token_level < 0) return;
    for (hs_twig *twig = first; twig < end; twig++) {
        if (!is_unlisted(builder, twig)) continue;
        spell(builder, twig);
        *hs_push(builder->escape, &builder->spellings) = '\0';
    }
    const char *text = builder->spellings.items;
    for (hs_twig *twig = first; twig < end; twig++) {
        if (!is_unlisted(builder, twig)) continue;
        twig->text = text;
        text += strlen(text) + 1;
    }
}
