#include "lattice/unfolding.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "result/result.h"

/* A state's key: these, the pending integers, and a history for each n-gram. Its first note is its vertex. */
enum { POINT, LAPS, PENDING };
/* How often a path may close a cycle between two frames. */
enum { MOST_LAPS = 2 };
/* The ways to spell an unlisted word grow exponentially with its length, so a point keeps only its best. */
enum { MOST_SPELLINGS = 32 };

static int32_t *load_key(hs_unfolding *unfolding, int32_t state) {
    return memcpy(unfolding->key.items, hs_key(&unfolding->states, state), hs_bytes(&unfolding->key));
}

/* The state with the key in hand. The agenda is in an order that every transition follows. */
static int32_t reach(hs_unfolding *unfolding, float loss) {
    hs_escape *escape = unfolding->search->space.chain.escape;
    const int32_t *key = unfolding->key.items;
    hs_work(escape, 8);
    int32_t state = hs_intern(escape, &unfolding->states, key, NULL);
    if (state == unfolding->losses.count) {
        *hs_push(escape, &unfolding->losses) = loss;
        double round =
            (double)unfolding->trellis.points.items[key[POINT]].frame * (MOST_LAPS + 1) + key[LAPS];
        double place = key[POINT] + 1.0 / (2 + hs_pending_ended(key + PENDING));
        hs_heap_push(escape, &unfolding->agenda, (hs_heap_entry){round, place, state});
    }
    unfolding->losses.items[state] = HS_MIN(unfolding->losses.items[state], loss);
    return state;
}

static void release_unit(hs_unfolding *unfolding, hs_transition *transition) {
    hs_unit unit = hs_pending_release(&unfolding->aligner, unfolding->key.items + PENDING);
    transition->name = unit.name;
    transition->language = unit.language;
    transition->score += unit.score;
}

/* Takes the key in hand along a way, and returns the score from below the level. */
static double replay(hs_unfolding *unfolding, const hs_point *source, hs_way *way) {
    hs_space *space = &unfolding->search->space;
    int32_t *pending = unfolding->key.items + PENDING, *histories = pending + unfolding->aligner.width;
    const hs_integers *ngrams = &unfolding->ngrams;
    if (way->link == HS_UNKNOWN) way->link = hs_space_find(space, source->junction, way->choice);

    for (int32_t index = 0; index < ngrams->count; index++)
        space->chain.parts[ngrams->items[index]].true_history = histories[index];
    hs_clear_recordings(&space->chain);
    const hs_link *link = hs_record_link(space, way->link);
    for (int32_t index = 0; index < ngrams->count; index++)
        histories[index] = space->chain.parts[ngrams->items[index]].true_history;

    unfolding->trellis.points.items[way->target].junction = link->target;
    double score = hs_pending_take(&unfolding->aligner, pending, link->label >= 0);
    return link->label < 0 ? score : score + hs_score_within_hmm(space->chain.network, link, way->gain);
}

static void follow_way(hs_unfolding *unfolding, int32_t state, int32_t way_index) {
    hs_way *way = &unfolding->trellis.ways.items[way_index];
    const hs_point *points = unfolding->trellis.points.items, *target = &points[way->target];
    float loss = unfolding->losses.items[state] + way->loss;
    if (loss + target->deficit > unfolding->search->rivals.beam) return;

    int32_t *key = load_key(unfolding, state);
    const hs_point *source = &points[key[POINT]];
    key[LAPS] = target->frame > source->frame ? 0 : key[LAPS] + (target <= source);
    if (key[LAPS] > MOST_LAPS) return;
    key[POINT] = way->target;
    hs_transition transition = {
        .score = replay(unfolding, source, way), .way = way_index, .name = HS_NO_NAME};
    if (hs_pending_ended(key + PENDING)) release_unit(unfolding, &transition);
    transition.target = reach(unfolding, loss);
    *hs_push(unfolding->search->space.chain.escape, &unfolding->transitions) = transition;
}

/* Targets are states for now, and HS_DONE for the end. */
static void add_vertex(hs_unfolding *unfolding, int32_t state, bool goes_on) {
    hs_escape *escape = unfolding->search->space.chain.escape;
    const int32_t *key = hs_key(&unfolding->states, state);
    const hs_point *point = &unfolding->trellis.points.items[key[POINT]];
    hs_notes(&unfolding->states, state)[0] = unfolding->vertices.count;
    *hs_push(escape, &unfolding->vertices) =
        (hs_vertex){-INFINITY, unfolding->transitions.count, point->frame};

    if (!goes_on) return;
    bool has_ended_unit = hs_pending_ended(key + PENDING) > 0;
    if (has_ended_unit || key[POINT] == unfolding->trellis.points.count - 1) {
        hs_transition transition = {.way = -1};
        load_key(unfolding, state);
        release_unit(unfolding, &transition);
        transition.target = has_ended_unit ? reach(unfolding, unfolding->losses.items[state]) : HS_DONE;
        *hs_push(escape, &unfolding->transitions) = transition;
        return;
    }
    for (int32_t way = point->first_way; way >= 0; way = unfolding->trellis.ways.items[way].next)
        follow_way(unfolding, state, way);
}

static bool is_spelling(const hs_unfolding *unfolding, int32_t state) {
    return hs_pending_is_spelling(hs_key(&unfolding->states, state) + PENDING);
}

/* Adds all the states that are first on the agenda together, which are those of one point. */
static void add_vertices(hs_unfolding *unfolding) {
    hs_escape *escape = unfolding->search->space.chain.escape;
    hs_floats *ranking = &unfolding->search->ranking;
    hs_integers *batch = &unfolding->batch;
    const hs_heap_entry first = unfolding->agenda.items[0];
    for (batch->count = ranking->count = 0;
         unfolding->agenda.count && !hs_comes_first(&first, unfolding->agenda.items);) {
        int32_t state = *hs_push(escape, batch) = hs_heap_pop(&unfolding->agenda).item;
        if (is_spelling(unfolding, state)) *hs_push(escape, ranking) = -unfolding->losses.items[state];
    }
    float most_loss = ranking->count > MOST_SPELLINGS ? -hs_cutoff(ranking, MOST_SPELLINGS) : INFINITY;
    for (int32_t index = 0, ties = 0; index < batch->count; index++) {
        int32_t state = batch->items[index];
        float spare = is_spelling(unfolding, state) ? most_loss - unfolding->losses.items[state] : INFINITY;
        add_vertex(unfolding, state, spare > HS_LEAST_GAIN || (spare >= 0 && ties++ < MOST_SPELLINGS));
    }
}

static void look_back_from_end(hs_unfolding *unfolding) {
    hs_vertex *vertices = unfolding->vertices.items;
    for (hs_vertex *vertex = vertices + unfolding->end; vertex-- > vertices;) {
        for (int32_t index = vertex->first_transition; index < vertex[1].first_transition; index++) {
            hs_transition *transition = &unfolding->transitions.items[index];
            int32_t state = transition->target;
            transition->target = state == HS_DONE ? unfolding->end : hs_notes(&unfolding->states, state)[0];
            vertex->outlook = HS_MAX(vertex->outlook, hs_outlook_through(unfolding, transition));
        }
    }
}

void hs_unfold(hs_unfolding *unfolding, int32_t level) {
    hs_chain *chain = &unfolding->search->space.chain;
    hs_aligner_start(&unfolding->aligner, chain, level);
    unfolding->vertices.count = unfolding->transitions.count = 0;
    unfolding->losses.count = unfolding->agenda.count = unfolding->ngrams.count = 0;
    for (int32_t part = 0; part < chain->network->settings.part_count; part++)
        if (chain->parts[part].ngram_size) *hs_push(chain->escape, &unfolding->ngrams) = part;
    hs_resize(chain->escape, &unfolding->key, PENDING + unfolding->aligner.width + unfolding->ngrams.count);
    memset(unfolding->key.items, 0, hs_bytes(&unfolding->key));
    hs_states_restart(&unfolding->states, unfolding->key.count);

    for (reach(unfolding, 0); unfolding->agenda.count;) add_vertices(unfolding);
    unfolding->end = unfolding->vertices.count;
    hs_vertex end = {0, unfolding->transitions.count, unfolding->search->frame};
    *hs_push(chain->escape, &unfolding->vertices) = end;
    *hs_push(chain->escape, &unfolding->vertices) = end;
    look_back_from_end(unfolding);
}

void hs_unfolding_free(hs_unfolding *unfolding) {
    hs_trellis_free(&unfolding->trellis);
    hs_aligner_free(&unfolding->aligner);
    hs_states_free(&unfolding->states);
    void *arrays[] = {unfolding->vertices.items, unfolding->transitions.items, unfolding->losses.items,
                      unfolding->key.items,      unfolding->ngrams.items,      unfolding->agenda.items,
                      unfolding->batch.items};
    for (size_t index = 0; index < sizeof arrays / sizeof *arrays; index++) free(arrays[index]);
}
