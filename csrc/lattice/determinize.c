#include "lattice/determinize.h"

#include <math.h>
#include <stdlib.h>

/* Subsets whose scores agree this closely are one. */
static const double STEPS_PER_NAT = 4096;
/* Keeps the best path whatever the rounding, and every arc on a path to the end. */
static const double SLACK = 0.01;
/* Determinization can take exponential time, so it gives up when it has done this much. */
enum { MOST_TOKENS = 1 << 23, FREE_STEPS = 1 << 23, STEPS_PER_FRAME = 1 << 11 };

static double prospect(const hs_unfolding *unfolding, const hs_token *token) {
    return token->score + unfolding->vertices.items[token->vertex].outlook;
}

static void put_token(hs_determinizer *determinizer, hs_escape *escape, hs_token token) {
    hs_token *held = &determinizer->by_vertex.items[token.vertex];
    if (held->score == -INFINITY)
        hs_heap_push(escape, &determinizer->frontier, (hs_heap_entry){token.vertex, 0, token.vertex});
    if (token.score > held->score) *held = token;
}

/* Viterbi from a subset's tokens, up to the first label on each path. */
static void run_to_labels(hs_determinizer *determinizer, const hs_unfolding *unfolding, hs_subset subset) {
    hs_escape *escape = unfolding->aligner.chain->escape;
    const hs_vertex *vertices = unfolding->vertices.items;
    double floor = vertices->outlook - unfolding->search->rivals.beam - subset.best, best = -INFINITY;
    for (int32_t index = 0; index < subset.token_count; index++) {
        const hs_token *member = &determinizer->members.items[subset.first_token + index];
        best = HS_MAX(best, prospect(unfolding, member));
        put_token(determinizer, escape, *member);
    }
    floor = HS_MIN(floor, best - SLACK);

    determinizer->labelled.count = 0;
    while (determinizer->frontier.count) {
        hs_token *held = &determinizer->by_vertex.items[hs_heap_pop(&determinizer->frontier).item];
        const hs_token from = *held;
        held->score = -INFINITY;
        determinizer->steps_left--;
        const hs_vertex *vertex = &vertices[from.vertex];
        for (int32_t index = vertex->first_transition; index < vertex[1].first_transition; index++) {
            const hs_transition *step = &unfolding->transitions.items[index];
            hs_token token = {from.score + step->score, from.language + step->language, step->target,
                              step->name, vertices[step->target].frame};
            if (prospect(unfolding, &token) < floor) continue;
            if (step->name == HS_NO_NAME)
                put_token(determinizer, escape, token);
            else
                *hs_push(escape, &determinizer->labelled) = token;
        }
    }
}

static int compare_tokens(const void *first, const void *second) {
    const hs_token *one = first, *other = second;
    if (one->frame != other->frame) return one->frame - other->frame;
    if (one->name != other->name) return one->name - other->name;
    if (one->vertex != other->vertex) return one->vertex - other->vertex;
    if (one->score != other->score) return one->score > other->score ? -1 : 1;
    return (one->language < other->language) - (one->language > other->language);
}

/* The subset of some sorted tokens, less the scores of their leader, which the arc into it takes. */
static int32_t find_subset(hs_determinizer *determinizer, hs_escape *escape, const hs_token *tokens,
                           int32_t count, hs_token leader) {
    int32_t first = determinizer->members.count;
    uint64_t hash = 0;
    for (int32_t index = 0; index < count; index++) {
        hs_token token = tokens[index];
        if (index > 0 && token.vertex == tokens[index - 1].vertex) continue;
        token.score -= leader.score;
        token.language -= leader.language;
        hash = hs_mix(hash, (uint64_t)token.vertex);
        hash = hs_mix(hash, (uint64_t)llrint(token.score * STEPS_PER_NAT));
        hash = hs_mix(hash, (uint64_t)llrint(token.language * STEPS_PER_NAT));
        *hs_push(escape, &determinizer->members) = token;
    }
    int32_t subset = hs_intern_hash(escape, &determinizer->subset_ids, hash, tokens->vertex);
    if (subset < determinizer->subsets.count) {
        determinizer->members.count = first;
        return subset;
    }
    *hs_push(escape, &determinizer->subsets) =
        (hs_subset){-INFINITY, first, determinizer->members.count - first, -1};
    /* Every arc leads to a later first vertex, so this order is topological. */
    hs_heap_push(escape, &determinizer->agenda, (hs_heap_entry){tokens->vertex, subset, subset});
    return subset;
}

/* The arc for the tokens of one label. Its target is a subset for now. */
static void add_arc(hs_determinizer *determinizer, const hs_unfolding *unfolding, hs_subset source,
                    const hs_token *tokens, int32_t count) {
    const hs_aligner *aligner = &unfolding->aligner;
    const hs_token *leader = tokens;
    for (int32_t index = 1; index < count; index++)
        if (prospect(unfolding, &tokens[index]) > prospect(unfolding, leader)) leader = &tokens[index];
    int32_t target = find_subset(determinizer, aligner->chain->escape, tokens, count, *leader);
    double *best = &determinizer->subsets.items[target].best;
    *best = HS_MAX(*best, source.best + leader->score);

    const hs_level_settings *settings = &aligner->chain->network->levels[aligner->level].settings;
    double penalty = aligner->names.items[leader->name].filler ? 0 : settings->penalty;
    *hs_push(aligner->chain->escape, &determinizer->arcs) = (hs_lattice_arc){
        .source = source.node,
        .target = target,
        .symbol = leader->name,
        .acoustic_score = leader->score - (double)settings->scale * leader->language - penalty,
        .language_score = leader->language,
    };
}

static void add_node(hs_determinizer *determinizer, const hs_unfolding *unfolding, int32_t subset_index) {
    hs_escape *escape = unfolding->aligner.chain->escape;
    determinizer->subsets.items[subset_index].node = determinizer->frames.count;
    hs_subset subset = determinizer->subsets.items[subset_index];
    *hs_push(escape, &determinizer->frames) = determinizer->members.items[subset.first_token].frame;
    if (determinizer->members.count + determinizer->arcs.count > MOST_TOKENS || determinizer->steps_left < 0)
        hs_raise(escape, HS_ERROR_LIMIT,
                 "the lattice is too large: give it a narrower beam (--lattice-beam)");

    run_to_labels(determinizer, unfolding, subset);
    hs_token *tokens = determinizer->labelled.items;
    int32_t count = determinizer->labelled.count;
    if (count > 1) qsort(tokens, (size_t)count, sizeof *tokens, compare_tokens);
    for (int32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && tokens[end].frame == tokens[first].frame &&
               tokens[end].name == tokens[first].name)
            end++;
        add_arc(determinizer, unfolding, subset, tokens + first, end - first);
    }
}

hs_lattice hs_determinize(hs_determinizer *determinizer, const hs_unfolding *unfolding) {
    const hs_aligner *aligner = &unfolding->aligner;
    hs_escape *escape = aligner->chain->escape;
    determinizer->subsets.count = determinizer->members.count = determinizer->arcs.count = 0;
    determinizer->agenda.count = determinizer->frontier.count = determinizer->frames.count = 0;
    determinizer->steps_left = FREE_STEPS + (int64_t)STEPS_PER_FRAME * unfolding->search->frame;
    hs_states_restart(&determinizer->subset_ids, HS_HASH_KEY_WIDTH);
    hs_resize(escape, &determinizer->by_vertex, unfolding->vertices.count);
    for (int32_t index = 0; index < unfolding->vertices.count; index++)
        determinizer->by_vertex.items[index].score = -INFINITY;

    const hs_token start = {0};
    find_subset(determinizer, escape, &start, 1, start);
    determinizer->subsets.items[0].best = 0;
    while (determinizer->agenda.count)
        add_node(determinizer, unfolding, hs_heap_pop(&determinizer->agenda).item);
    for (int32_t index = 0; index < determinizer->arcs.count; index++) {
        hs_lattice_arc *arc = &determinizer->arcs.items[index];
        arc->target = determinizer->subsets.items[arc->target].node;
    }
    const hs_level *level = &aligner->chain->network->levels[aligner->level];
    return (hs_lattice){
        .level = level->name,
        .scale = level->settings.scale,
        .penalty = level->settings.penalty,
        .frames = determinizer->frames.items,
        .node_count = determinizer->frames.count,
        .arcs = determinizer->arcs.items,
        .arc_count = determinizer->arcs.count,
        .symbols = aligner->names.items,
        .symbol_count = aligner->names.count,
    };
}

void hs_determinizer_free(hs_determinizer *determinizer) {
    hs_states_free(&determinizer->subset_ids);
    void *arrays[] = {determinizer->subsets.items,  determinizer->members.items,
                      determinizer->labelled.items, determinizer->by_vertex.items,
                      determinizer->agenda.items,   determinizer->frontier.items,
                      determinizer->arcs.items,     determinizer->frames.items};
    for (size_t index = 0; index < sizeof arrays / sizeof *arrays; index++) free(arrays[index]);
}
