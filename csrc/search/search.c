/* The frame loop. */
#include "search/search.h"

#include <math.h>
#include <stdlib.h>

static const float BEAM_STEP = 0.04f;
enum { ARRIVALS_PER_POLL = 1 << 12 }; /* with no pruning, one frame can have millions */

static float update_instances(hs_search *search, const float *scores, const float *outlook) {
    hs_resize(search->space.chain.escape, &search->exits, search->instances.count);
    hs_frame frame = {scores, outlook, search->threshold, search->best};
    hs_update update = search->kernels->update(search->instances.items, search->instances.count,
                                               search->space.chain.network->shapes, frame,
                                               search->space.links.items, search->exits.items);
    search->instances.count = update.instance_count;
    search->exits.count = update.exit_count;
    return update.best;
}

static hs_instance *add_instance(hs_search *search, int32_t link_index) {
    hs_link *link = &search->space.links.items[link_index];
    const hs_hmm *hmm = &search->space.chain.network->hmms[link->label];
    link->instance = search->instances.count;
    hs_instance *instance = hs_push(search->space.chain.escape, &search->instances);
    instance->scores = (hs_score_lanes){-INFINITY, -INFINITY, -INFINITY, -INFINITY};
    instance->markers = (hs_index_lanes){-1, -1, -1, link_index};
    instance->stays = (hs_count_lanes){0, 0, 0, (uint32_t)hmm->shape};
    instance->outputs = (hs_index_lanes){hmm->outputs[0], hmm->outputs[1], hmm->outputs[2], link->exit_lane};
    return instance;
}

/* Takes each arrival into the first state of the HMMs that leave its junction. Returns the new best score. */
static float enter_instances(hs_search *search, const float *scores, const float *outlook, float best) {
    const hs_link *links = search->space.links.items;
    const float previous_best = search->best;
    const float beam = search->beam;
    float floor = HS_MAX(best - beam, HS_LOWEST_SCORE);

    for (int32_t index = 0; index < search->arrivals.count; index++) {
        const hs_arrival arrival = search->arrivals.items[index];
        if (arrival.score < arrival.threshold) continue;
        const hs_junction junction = search->space.junctions.items[arrival.junction];
        if (index % ARRIVALS_PER_POLL == ARRIVALS_PER_POLL - 1) hs_poll(search->space.chain.escape);
        for (int32_t link_index = junction.first_hmm; link_index < junction.end; link_index++) {
            const hs_link *link = &links[link_index];
            float score = arrival.score + link->weight;
            if (score < arrival.threshold) break;
            score += scores[link->first_output] - previous_best;
            float promise = score + outlook[link->first_lane];
            if (promise < floor) continue;

            hs_instance *instance = link->instance >= 0 ? &search->instances.items[link->instance]
                                                        : add_instance(search, link_index);
            int32_t state = link->first_lane % 4;
            if (score <= instance->scores[state]) continue;
            instance->scores[state] = score;
            instance->markers[state] = arrival.marker;
            instance->stays[state] = HS_ONE_STAY[state];
            instance->promise = HS_MAX(instance->promise, promise);
            if (promise > best) {
                best = promise;
                floor = HS_MAX(best - beam, HS_LOWEST_SCORE);
            }
        }
    }
    return best;
}

static float cap_threshold(hs_search *search) {
    if (search->instances.count <= search->pruning.max_active) return HS_LOWEST_SCORE;
    hs_resize(search->space.chain.escape, &search->ranking, search->instances.count);
    for (int32_t index = 0; index < search->instances.count; index++)
        search->ranking.items[index] = search->instances.items[index].promise;
    return hs_cutoff(&search->ranking, search->pruning.max_active);
}

/* The beam in force opens, up to twice its width, while instances are few and so cost little. It closes on
 * the cap, so that instances are not made only to be dropped. */
static void set_threshold(hs_search *search, float best) {
    const float beam = search->pruning.beam, cap = cap_threshold(search);
    search->offset += search->best;
    search->best = best < HS_LOWEST_SCORE ? 0 : best;
    search->threshold = HS_MAX(best - search->beam, cap);
    if (isinf(beam)) return;

    float step = BEAM_STEP * beam, width = HS_MIN(search->beam, search->best - cap);
    search->empty_margin = search->space.chain.network->settings.empty_share * HS_MIN(width, beam);
    if (search->instances.count < search->pruning.min_active)
        search->beam = HS_MIN(width + step, 2 * beam);
    else
        search->beam = width > beam ? HS_MAX(width - 2 * step, beam) : HS_MIN(width + step, beam);
}

void hs_search_start(hs_search *search, hs_pruning pruning) {
    for (int32_t index = 0; index < search->instances.count; index++)
        search->space.links.items[search->instances.items[index].link].instance = -1;
    search->instances.count = search->markers.count = search->sweep_at = search->frame = 0;
    search->pruning = pruning;
    search->beam = pruning.beam;
    search->empty_margin = 0;
    search->gates = NULL;
    search->offset = search->best = 0;
    search->threshold = HS_LOWEST_SCORE;
}

void hs_search_frame(hs_search *search, const float *scores, const float *outlook) {
    hs_work(search->space.chain.escape, search->instances.count);
    hs_collect(search);
    float best = update_instances(search, scores, outlook);
    hs_work(search->space.chain.escape, search->exits.count);
    hs_propagate(search);
    best = enter_instances(search, scores, outlook, best);
    set_threshold(search, best);
    search->frame++;
}

void hs_search_stay(hs_search *search, float score) {
    for (int32_t index = 0; index < search->instances.count; index++)
        search->instances.items[index].stays += HS_ONE_STAY;
    search->offset += score;
    search->frame++;
}

int32_t hs_search_finish(hs_search *search) {
    search->exits.count = 0;
    for (int32_t index = 0; index < search->instances.count; index++) {
        const hs_instance *instance = &search->instances.items[index];
        hs_exit exit =
            hs_exit_of(instance, &search->space.chain.network->shapes[instance->shape], HS_LOWEST_SCORE);
        if (exit.score >= HS_LOWEST_SCORE) *hs_push(search->space.chain.escape, &search->exits) = exit;
    }
    search->pruning.by_level = false;
    hs_propagate(search);

    hs_arrival winner = {.score = HS_LOWEST_SCORE, .marker = -1};
    for (int32_t index = 0; index < search->arrivals.count; index++) {
        hs_arrival arrival = search->arrivals.items[index];
        const hs_junction *junction = &search->space.junctions.items[arrival.junction];
        if (arrival.score < HS_LOWEST_SCORE || junction->first_link == junction->first_empty) continue;
        const hs_link *final = &search->space.links.items[junction->first_link];
        arrival.score += final->weight;
        arrival.choice = final->choice;
        if (arrival.score > winner.score) winner = arrival;
    }
    return winner.marker < 0 ? -1 : hs_add_marker(search, winner.score, winner.marker, winner.choice, 0);
}

void hs_search_free(hs_search *search) {
    hs_space_free(&search->space);
    free(search->instances.items);
    free(search->exits.items);
    free(search->arrivals.items);
    free(search->markers.items);
    free(search->renumbering.items);
    free(search->ranking.items);
    free(search->rivals.noted.items);
    free(search->rivals.deficits.items);
}
