/* Between two frames: Viterbi merging at junctions, and the closure over empty links. */
#include <math.h>

#include "search/ngram.h"
#include "search/search.h"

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
        if (arrival.score <= rival->score + HS_LEAST_GAIN) return;
        rival->score = -INFINITY;
    }
    junction->arrival = search->arrivals.count;
    if (junction->first_link != HS_UNKNOWN)
        __builtin_prefetch(search->space.links.items + junction->first_link);
    *hs_push(search->space.chain.escape, &search->arrivals) = arrival;
}

bool hs_may_take(hs_search *search, int32_t marker, const hs_link *link) {
    if (link->ngram_move < 0) return true;
    int32_t history = search->markers.items[marker].backed_off_from;
    if (history < 0) return true;
    const hs_chain *chain = &search->space.chain;
    hs_verdict *verdict =
        &search->verdicts[((uint32_t)history * 31 + (uint32_t)link->ngram_move / 2) % HS_VERDICTS];
    if (verdict->history_plus_one != history + 1 || verdict->choice != link->ngram_move)
        *verdict = (hs_verdict){
            history + 1, link->ngram_move,
            hs_backs_off_to(&chain->parts[chain->watched_part].graph, history, link->ngram_move)};
    return verdict->is_true;
}

static inline void take_link(hs_search *search, hs_exit exit) {
    const hs_link *link = hs_space_follow(&search->space, exit.link);
    if (!hs_may_take(search, exit.marker, link)) return;
    arrive(search, (hs_arrival){exit.score, link->target, exit.marker, link->choice, exit.stays, link->closes,
                                link->ngram_move, exit.threshold});
}

static void pass_on(hs_search *search) {
    hs_arrival *arrival = &search->arrivals.items[search->passed_on++];
    if (arrival->score < arrival->threshold) return;
    int32_t history = hs_history_after(search, arrival->marker, arrival->ngram_move);
    arrival->marker = hs_add_marker(search, arrival->score, arrival->marker, arrival->choice, arrival->stays);
    search->markers.items[arrival->marker].backed_off_from = history;
    const hs_arrival from = *arrival;
    const hs_junction junction = hs_space_visit(&search->space, from.junction);
    for (int32_t link = junction.first_empty; link < junction.first_hmm; link++) {
        float score = from.score + search->space.links.items[link].weight;
        if (!hs_takes_empty_link(search, &from, score)) break;
        if (hs_passes_gate(search, &from, &search->space.links.items[link]))
            take_link(search, (hs_exit){score, from.marker, 0, link, from.threshold});
    }
}

void hs_propagate(hs_search *search) {
    search->arrivals.count = search->passed_on = 0;
    if (search->frame == 0)
        arrive(search, (hs_arrival){.junction = hs_space_start(&search->space),
                                    .marker = -1,
                                    .ngram_move = HS_NO_NGRAM_MOVE,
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
        hs_work(search->space.chain.escape, search->arrivals.count - search->passed_on);
        if (search->pruning.by_level && search->frame > 0) hs_prune_by_level(search);
        for (int32_t end = search->arrivals.count; search->passed_on < end;) pass_on(search);
    }
    if (search->rivals.beam > 0) hs_note_rivals(search);
}
