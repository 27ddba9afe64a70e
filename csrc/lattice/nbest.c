#include "lattice/nbest.h"

#include <math.h>
#include <stdlib.h>

/* Words within a filler of a higher level tell paths apart but are no part of the text, so there can be
 * exponentially many repeats of one text. */
enum { MOST_REPEATS = 4096, NO_VERTEX = -1 };

static bool is_first_visit(hs_escape *escape, hs_nbest *nbest, int32_t vertex, uint64_t text) {
    int32_t known = nbest->visited.count;
    return hs_intern_hash(escape, &nbest->visited, text, vertex) == known;
}

static int32_t extend(hs_nbest *nbest, const hs_unfolding *unfolding, int32_t prefix, int32_t transition) {
    uint64_t text = nbest->prefixes.items[prefix].text;
    int32_t name = unfolding->transitions.items[transition].name;
    if (name != HS_NO_NAME && !unfolding->aligner.names.items[name].filler)
        text = hs_hash_word(text, unfolding->aligner.names.items[name].text);
    *hs_push(unfolding->aligner.chain->escape, &nbest->prefixes) = (hs_prefix){text, prefix, transition};
    return nbest->prefixes.count - 1;
}

/* Follows the best way on from a prefix, and puts the others on the agenda. Returns the whole path, or -1 if
 * a better path with the same text has come this way. */
static int32_t dive(hs_nbest *nbest, const hs_unfolding *unfolding, int32_t prefix, double loss) {
    hs_escape *escape = unfolding->aligner.chain->escape;
    const hs_transition *transitions = unfolding->transitions.items;
    while (prefix >= 0) {
        hs_prefix here = nbest->prefixes.items[prefix];
        int32_t at = here.previous < 0 ? 0 : transitions[here.transition].target, best = -1;
        if (!is_first_visit(escape, nbest, at, here.text)) return -1;
        if (at == unfolding->end) break;
        const hs_vertex *vertex = &unfolding->vertices.items[at];
        for (int32_t index = vertex->first_transition; index < vertex[1].first_transition; index++) {
            double detour = vertex->outlook - hs_outlook_through(unfolding, &transitions[index]);
            if (isinf(detour)) continue;
            int32_t longer = extend(nbest, unfolding, prefix, index);
            if (detour <= 0 && best < 0)
                best = longer;
            else
                hs_heap_push(escape, &nbest->agenda, (hs_heap_entry){loss + detour, -longer, longer});
        }
        prefix = best;
    }
    return prefix;
}

/* Writes the path out as markers, which the search is done with, and builds its result like any other. */
static hs_result build(hs_nbest *nbest, const hs_unfolding *unfolding, hs_builder *builder, int32_t last) {
    hs_search *search = unfolding->search;
    nbest->path.count = search->markers.count = 0;
    for (const hs_prefix *prefix = &nbest->prefixes.items[last]; prefix->previous >= 0;
         prefix = &nbest->prefixes.items[prefix->previous]) {
        int32_t way = unfolding->transitions.items[prefix->transition].way;
        if (way >= 0) *hs_push(builder->escape, &nbest->path) = way;
    }
    hs_marker marker = {.previous = -1};
    for (*hs_push(builder->escape, &search->markers) = marker; nbest->path.count;) {
        const hs_way *way = &unfolding->trellis.ways.items[nbest->path.items[--nbest->path.count]];
        marker = (hs_marker){.score = marker.score + way->gain,
                             .previous = search->markers.count - 1,
                             .choice = way->choice,
                             .frame = unfolding->trellis.points.items[way->target].frame,
                             .stays = way->stays};
        *hs_push(builder->escape, &search->markers) = marker;
    }
    return hs_build_result(builder, search, search->markers.count - 1);
}

void hs_nbest_start(hs_nbest *nbest, const hs_unfolding *unfolding) {
    hs_escape *escape = unfolding->aligner.chain->escape;
    hs_states_restart(&nbest->visited, HS_HASH_KEY_WIDTH);
    nbest->prefixes.count = nbest->agenda.count = 0;
    nbest->latest_score = INFINITY;
    *hs_push(escape, &nbest->prefixes) = (hs_prefix){.previous = -1};
    hs_heap_push(escape, &nbest->agenda, (hs_heap_entry){0});
}

bool hs_nbest_next(hs_nbest *nbest, const hs_unfolding *unfolding, hs_builder *builder, hs_result *result) {
    for (int32_t repeats = 0; nbest->agenda.count && repeats < MOST_REPEATS;) {
        hs_heap_entry entry = hs_heap_pop(&nbest->agenda);
        int32_t whole = dive(nbest, unfolding, entry.item, entry.key);
        if (whole < 0) continue;
        *result = build(nbest, unfolding, builder, whole);
        if (is_first_visit(builder->escape, nbest, NO_VERTEX, hs_hash_word(0, result->text))) {
            /* Rounding must not put a tie out of order. */
            result->score = nbest->latest_score = HS_MIN(result->score, nbest->latest_score);
            return true;
        }
        repeats++;
    }
    return false;
}

void hs_nbest_free(hs_nbest *nbest) {
    hs_states_free(&nbest->visited);
    free(nbest->prefixes.items);
    free(nbest->agenda.items);
    free(nbest->path.items);
}
