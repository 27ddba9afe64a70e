#include "search/stacks.h"

#include <math.h>
#include <stdlib.h>

#include "search/ngram.h"

enum { FRAME, JUNCTION, PLACE_WIDTH };
enum { MOST_HYPOTHESES = 20000000 };

static void note_loser(hs_stacks *stacks, hs_hypothesis *hypothesis, hs_entrance loser) {
    if (hypothesis->best.score - loser.score >= stacks->search->rivals.beam) return;
    *hs_push(stacks->segments.escape, &stacks->losers) = (hs_loser){loser, hypothesis->last_loser};
    hypothesis->last_loser = stacks->losers.count - 1;
}

/* Complete paths have a stack of their own, after the last frame's. */
static void offer(hs_stacks *stacks, int32_t frame, int32_t junction, hs_entrance entrance) {
    hs_escape *escape = stacks->segments.escape;
    if (stacks->hypotheses.count + stacks->search->markers.count + stacks->losers.count > MOST_HYPOTHESES)
        hs_raise(escape, HS_ERROR_LIMIT,
                 "the search outgrew 20 million hypotheses: prune more, or cut the input into utterances");
    int32_t place = hs_intern(escape, &stacks->places, (int32_t[]){frame, junction}, NULL);
    if (place == stacks->hypotheses.count)
        *hs_push(escape, &stacks->hypotheses) = (hs_hypothesis){{.score = -INFINITY}, -1, -1, true};
    hs_hypothesis *hypothesis = &stacks->hypotheses.items[place];
    if (entrance.score <= hypothesis->best.score + (hypothesis->waits ? 0 : HS_LEAST_GAIN)) {
        if (stacks->search->rivals.beam > 0) note_loser(stacks, hypothesis, entrance);
        return;
    }
    hs_entrance beaten = hypothesis->best;
    hypothesis->best = entrance;
    hypothesis->waits = true;
    note_loser(stacks, hypothesis, beaten);

    hs_stack *stack = &stacks->stacks.items[frame];
    stack->best = HS_MAX(stack->best, entrance.score);
    hs_heap_entry entry = {frame, -entrance.score, place};
    if (stacks->is_best_first) {
        double rest = stacks->segments.rests.items[HS_MIN(frame, stacks->segments.frame_count)];
        entry = (hs_heap_entry){-(entrance.score + rest), -frame, place};
    }
    hs_heap_push(escape, &stacks->agenda, entry);
}

static void take_link(hs_stacks *stacks, int32_t marker, int32_t link_index, int32_t frame, double score) {
    if (score < HS_LOWEST_SCORE || score < stacks->stacks.items[frame].best - stacks->search->beam) return;
    const hs_link *link = hs_space_follow(&stacks->search->space, link_index);
    if (hs_may_take(stacks->search, marker, link))
        offer(stacks, frame, link->target, (hs_entrance){score, marker, link->choice, link->ngram_move});
}

/* The fast match rules a link out by its symbol's promise, before it is followed or a duration is tried. */
static void take_segments(hs_stacks *stacks, int32_t marker, int32_t frame, hs_junction junction) {
    const hs_search *search = stacks->search;
    const hs_fan fan = hs_segments_from(&stacks->segments, frame);
    hs_stack *stack = &stacks->stacks.items[frame];
    for (int32_t index = junction.first_hmm; index < junction.end; index++) {
        const hs_link link = search->space.links.items[index];
        double entering = search->markers.items[marker].score + link.weight;
        double promise = entering + fan.promises[link.first_output];
        if (promise < stack->front - search->beam) continue;
        stack->front = HS_MAX(stack->front, promise);
        const float *heard = fan.scores + link.first_output;
        for (int32_t duration = 1; duration <= fan.count; duration++) {
            double score = entering + heard[(size_t)(duration - 1) * (size_t)stacks->segments.output_count];
            if (score - fan.peaks[duration - 1].rise >= stack->front - search->beam)
                take_link(stacks, marker, index, frame + duration, score);
        }
    }
}

static void extend(hs_stacks *stacks, int32_t marker, int32_t frame, int32_t junction_index) {
    hs_space *space = &stacks->search->space;
    const hs_junction junction = hs_space_visit(space, junction_index);
    const double score = stacks->search->markers.items[marker].score;
    hs_work(stacks->segments.escape,
            (int64_t)(junction.end - junction.first_link) * stacks->segments.longest);
    for (int32_t link = junction.first_empty; link < junction.first_hmm; link++)
        take_link(stacks, marker, link, frame, score + space->links.items[link].weight);
    if (frame < stacks->segments.frame_count) {
        take_segments(stacks, marker, frame, junction);
        return;
    }
    for (int32_t link = junction.first_hmm; link < junction.end; link++) /* the last word needs no border */
        if (space->links.items[link].first_output == space->chain.network->settings.border)
            take_link(stacks, marker, link, frame, score + space->links.items[link].weight);
    if (junction.first_link < junction.first_empty) {
        const hs_link *final = &space->links.items[junction.first_link];
        if (final->weight >= HS_LOWEST_SCORE)
            offer(stacks, frame + 1, HS_DONE,
                  (hs_entrance){score + final->weight, marker, final->choice, HS_NO_NGRAM_MOVE});
    }
}

static void note_rivals(hs_stacks *stacks) {
    hs_search *search = stacks->search;
    for (int32_t place = 0; place < stacks->hypotheses.count; place++) {
        const hs_hypothesis *winner = &stacks->hypotheses.items[place];
        if (winner->waits) continue;
        for (int32_t index = winner->last_loser; index >= 0; index = stacks->losers.items[index].earlier) {
            const hs_entrance *loser = &stacks->losers.items[index].entrance;
            float loss = (float)(winner->best.score - loser->score);
            if (loss <= search->rivals.beam)
                hs_note_rival(search, (hs_rival){loss, winner->marker, loser->previous, loser->choice, 0});
        }
    }
    hs_order_rivals(&search->rivals, 0);
}

static void start(hs_stacks *stacks) {
    hs_search *search = stacks->search;
    const int32_t frame_count = stacks->segments.frame_count;
    if (hs_is_flush_due(search)) hs_flush_cache(search);
    hs_states_restart(&stacks->places, PLACE_WIDTH);
    stacks->hypotheses.count = stacks->losers.count = stacks->agenda.count = 0;
    hs_resize(stacks->segments.escape, &stacks->stacks, (int64_t)frame_count + 2);
    for (int32_t frame = 0; frame < stacks->stacks.count; frame++)
        stacks->stacks.items[frame] = (hs_stack){-INFINITY, -INFINITY, 0};
    if (stacks->is_best_first) hs_segments_bound_rests(&stacks->segments);
    offer(stacks, 0, hs_space_start(&search->space), (hs_entrance){0, -1, 0, HS_NO_NGRAM_MOVE});
}

/* Either order takes a stack's best first, so its beam and cap need no more than a count. The last stack is
 * not pruned, as its best may be far from the grammar's end. */
int32_t hs_stacks_search(hs_stacks *stacks) {
    hs_search *search = stacks->search;
    const int32_t frame_count = stacks->segments.frame_count;
    start(stacks);
    while (stacks->agenda.count) {
        int32_t place = hs_heap_pop(&stacks->agenda).item;
        hs_hypothesis *hypothesis = &stacks->hypotheses.items[place];
        if (!hypothesis->waits) continue;
        const int32_t frame = hs_key(&stacks->places, place)[FRAME];
        const int32_t junction = hs_key(&stacks->places, place)[JUNCTION];
        const hs_entrance *entrance = &hypothesis->best;
        hs_stack *stack = &stacks->stacks.items[frame];
        if (frame < frame_count && (entrance->score < stack->best - search->beam ||
                                    stack->extended_count++ >= search->pruning.max_active))
            continue;

        int32_t history = hs_history_after(search, entrance->previous, entrance->ngram_move);
        *hs_push(stacks->segments.escape, &search->markers) = (hs_marker){
            entrance->score, entrance->previous, entrance->choice, HS_MIN(frame, frame_count), 0, history};
        hypothesis->marker = search->markers.count - 1;
        hypothesis->waits = false;
        if (junction == HS_DONE) {
            if (search->rivals.beam > 0) note_rivals(stacks);
            return hypothesis->marker;
        }
        extend(stacks, hypothesis->marker, frame, junction);
    }
    return -1;
}

void hs_stacks_free(hs_stacks *stacks) {
    hs_segments_free(&stacks->segments);
    hs_states_free(&stacks->places);
    free(stacks->hypotheses.items);
    free(stacks->losers.items);
    free(stacks->stacks.items);
    free(stacks->agenda.items);
}
