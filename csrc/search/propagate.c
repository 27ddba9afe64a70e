/* Between two frames: Viterbi merging at junctions, and the closure over empty links. */
#include <math.h>

#include "search/search.h"

/* Rounding must not keep a path going round a cycle that costs nothing. */
static const float LEAST_GAIN = 1e-4f;
enum { MOST_WAVES = 1 << 20 };

static inline void arrive(hs_search *search, hs_arrival arrival) {
    hs_junction *junction = &search->space.junctions.items[arrival.junction];
    int32_t rival_index = junction->arrival;
    if (rival_index < search->arrivals.count &&
        search->arrivals.items[rival_index].junction == arrival.junction) {
        hs_arrival *rival = &search->arrivals.items[rival_index];
        if (rival_index >= search->passed_on) {
            if (arrival.score > rival->score) *rival = arrival;
            return;
        }
        if (arrival.score <= rival->score + LEAST_GAIN) return;
        rival->score = -INFINITY;
    }
    junction->arrival = search->arrivals.count;
    if (junction->first_link != HS_UNKNOWN)
        __builtin_prefetch(search->space.links.items + junction->first_link);
    *hs_push(search->space.chain.escape, &search->arrivals) = arrival;
}

static inline void take_link(hs_search *search, hs_exit exit) {
    const hs_link *link = hs_space_follow(&search->space, exit.link);
    arrive(search, (hs_arrival){exit.score, link->target, exit.marker, link->choice, exit.stays, link->closes,
                                exit.threshold});
}

static void pass_on(hs_search *search) {
    hs_arrival *arrival = &search->arrivals.items[search->passed_on++];
    if (arrival->score < arrival->threshold) return;
    arrival->marker = hs_add_marker(search, arrival->score, arrival->marker, arrival->choice, arrival->stays);
    const hs_arrival from = *arrival;
    const hs_junction junction = hs_space_visit(&search->space, from.junction);
    for (int32_t link = junction.first_empty; link < junction.first_hmm; link++) {
        float score = from.score + search->space.links.items[link].weight;
        if (!hs_takes_empty_link(search, &from, score)) break;
        take_link(search, (hs_exit){score, from.marker, 0, link, from.threshold});
    }
}

void hs_propagate(hs_search *search) {
    search->arrivals.count = search->passed_on = 0;
    if (search->frame == 0)
        arrive(search, (hs_arrival){.junction = hs_space_start(&search->space),
                                    .marker = -1,
                                    .threshold = HS_LOWEST_SCORE});
    for (int32_t index = 0; index < search->exits.count; index++) {
        const hs_link *link = hs_space_follow(&search->space, search->exits.items[index].link);
        __builtin_prefetch(search->space.junctions.items + link->target);
    }
    for (int32_t index = 0; index < search->exits.count; index++)
        take_link(search, search->exits.items[index]);

    for (int32_t wave = 0; search->passed_on < search->arrivals.count; wave++) {
        if (wave == MOST_WAVES)
            hs_raise(search->space.chain.escape, HS_ERROR_LIMIT,
                     "a cycle of the grammar consumes no frame and gains score");
        if (search->pruning.by_level && search->frame > 0) hs_prune_by_level(search);
        for (int32_t end = search->arrivals.count; search->passed_on < end;) pass_on(search);
    }
    if (search->rivals.beam > 0) hs_note_rivals(search);
}
