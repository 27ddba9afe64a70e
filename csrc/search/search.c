/* The frame loop. */
#include "search/search.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LAST_STATE = HS_HMM_STATES - 1 };
static const hs_count_lanes ONE_STAY = {1, 1 << 16, 0, 0};

#define SHIFT_LANES(lanes) __builtin_shufflevector(lanes, lanes, 0, 0, 1, 3)
#define SELECT(type, mask, chosen, other)                                                                    \
    ((type)(((mask) & (hs_index_lanes)(chosen)) | (~(mask) & (hs_index_lanes)(other))))

static hs_score_lanes load_lanes(const float *values) {
    hs_score_lanes lanes;
    memcpy(&lanes, values, sizeof lanes);
    return lanes;
}

static hs_exit exit_of(const hs_instance *instance, const hs_shape *shape, float threshold) {
    return (hs_exit){instance->scores[LAST_STATE] + shape->exit, instance->markers[LAST_STATE],
                     instance->stays[LAST_STATE], instance->link, threshold};
}

/* One pass, with no branch to mispredict, notes the exits of the frame before, drops the instances that fell
 * below its threshold, and takes the others through this frame. Returns their best score. */
static float update_instances(hs_search *search, const float *scores, const float *outlook) {
    hs_resize(search->space.chain.escape, &search->exits, search->instances.count);
    const hs_shape *shapes = search->space.chain.network->shapes;
    hs_instance *instances = search->instances.items;
    hs_exit *exits = search->exits.items;
    hs_link *links = search->space.links.items;
    const float threshold = search->threshold, previous_best = search->best;
    int32_t kept = 0, exit_count = 0;
    float best = -INFINITY;

    for (int32_t index = 0, count = search->instances.count; index < count; index++) {
        hs_instance instance = instances[index];
        const hs_shape *shape = &shapes[instance.shape];
        hs_exit exit = exit_of(&instance, shape, threshold - outlook[instance.exit_lane]);
        exits[exit_count] = exit;
        exit_count += exit.score >= exit.threshold;
        bool alive = instance.promise >= threshold;

        hs_score_lanes staying = instance.scores + load_lanes(shape->stay);
        hs_score_lanes advancing = SHIFT_LANES(instance.scores) + load_lanes(shape->advance);
        hs_index_lanes advances = advancing > staying;
        hs_score_lanes heard = {scores[instance.outputs[0]], scores[instance.outputs[1]],
                                scores[instance.outputs[2]], 0};
        instance.scores = SELECT(hs_score_lanes, advances, advancing, staying) + (heard - previous_best);
        instance.markers = SELECT(hs_index_lanes, advances, SHIFT_LANES(instance.markers), instance.markers);
        instance.stays =
            SELECT(hs_count_lanes, advances, SHIFT_LANES(instance.stays), instance.stays) + ONE_STAY;

        float promise = hs_best_lane(instance.scores + load_lanes(outlook + 4 * instance.shape));
        best = HS_MAX(best, promise + (alive ? 0 : -INFINITY));
        instances[kept] = instance;
        instances[kept].promise = promise;
        links[instance.link].instance = alive ? kept : -1;
        kept += alive;
    }
    search->instances.count = kept;
    search->exits.count = exit_count;
    return best;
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
    const float beam = search->pruning.beam;
    float floor = HS_MAX(best - beam, HS_LOWEST_SCORE);

    for (int32_t index = 0; index < search->arrivals.count; index++) {
        const hs_arrival arrival = search->arrivals.items[index];
        if (arrival.score < arrival.threshold) continue;
        const hs_junction junction = search->space.junctions.items[arrival.junction];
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
            instance->stays[state] = ONE_STAY[state];
            instance->promise = HS_MAX(instance->promise, promise);
            if (promise > best) {
                best = promise;
                floor = HS_MAX(best - beam, HS_LOWEST_SCORE);
            }
        }
    }
    return best;
}

static void set_threshold(hs_search *search, float best) {
    search->offset += search->best;
    search->best = best < HS_LOWEST_SCORE ? 0 : best;
    search->threshold = HS_MAX(best - search->pruning.beam, HS_LOWEST_SCORE);
    if (search->instances.count <= search->pruning.max_active) return;

    hs_resize(search->space.chain.escape, &search->ranking, search->instances.count);
    for (int32_t index = 0; index < search->instances.count; index++)
        search->ranking.items[index] = search->instances.items[index].promise;
    float cutoff = hs_cutoff(&search->ranking, search->pruning.max_active);
    search->threshold = HS_MAX(search->threshold, cutoff);
}

void hs_search_start(hs_search *search, hs_pruning pruning) {
    for (int32_t index = 0; index < search->instances.count; index++)
        search->space.links.items[search->instances.items[index].link].instance = -1;
    search->instances.count = search->markers.count = search->sweep_at = search->frame = 0;
    search->pruning = pruning;
    search->offset = search->best = 0;
    search->threshold = HS_LOWEST_SCORE;
}

void hs_search_frame(hs_search *search, const float *scores, const float *outlook) {
    hs_collect(search);
    float best = update_instances(search, scores, outlook);
    hs_propagate(search);
    best = enter_instances(search, scores, outlook, best);
    set_threshold(search, best);
    search->frame++;
}

int32_t hs_search_finish(hs_search *search) {
    search->exits.count = 0;
    for (int32_t index = 0; index < search->instances.count; index++) {
        const hs_instance *instance = &search->instances.items[index];
        hs_exit exit =
            exit_of(instance, &search->space.chain.network->shapes[instance->shape], HS_LOWEST_SCORE);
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
}
