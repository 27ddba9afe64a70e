#include <math.h>
#include <string.h>

#include "search/instance.h"

#define SHUFFLE(lanes, ...) __builtin_shufflevector(lanes, lanes, __VA_ARGS__)
#define FROM_STATE_BEFORE(lanes) SHUFFLE(lanes, 0, 0, 1, 3)
#define SELECT(mask, chosen, other)                                                                          \
    ((__typeof__(other))(((mask) & (hs_index_lanes)(chosen)) | (~(mask) & (hs_index_lanes)(other))))

static hs_score_lanes load_lanes(const float *values) {
    hs_score_lanes lanes;
    memcpy(&lanes, values, sizeof lanes);
    return lanes;
}

static hs_update update(hs_instance *instances, int32_t count, const hs_shape *shapes, hs_frame frame,
                        hs_link *links, hs_exit *exits) {
    hs_instance *kept = instances;
    hs_exit *next_exit = exits;
    float best = -INFINITY;
    for (const hs_instance *instance = instances; instance < instances + count; instance++) {
        if (instance->promise < frame.threshold) {
            links[instance->link].instance = -1;
            continue;
        }
        const hs_shape *shape = &shapes[instance->shape];
        *next_exit = hs_exit_of(instance, shape, frame.threshold - frame.outlook[instance->exit_lane]);
        next_exit += next_exit->score >= next_exit->threshold;
        links[instance->link].instance = (int32_t)(kept - instances);

        const int32_t *outputs = instance->output_lanes;
        hs_score_lanes heard = {frame.scores[outputs[0]], frame.scores[outputs[1]], frame.scores[outputs[2]],
                                0};
        hs_score_lanes staying = instance->scores + load_lanes(shape->stay);
        hs_score_lanes advancing = FROM_STATE_BEFORE(instance->scores) + load_lanes(shape->advance);
        hs_index_lanes advances = advancing > staying;
        hs_score_lanes scores = SELECT(advances, advancing, staying) + (heard - frame.previous_best);
        hs_score_lanes promises = scores + load_lanes(frame.outlook + 4 * instance->shape);
        float promise = HS_MAX(promises[0], promises[1]);
        promise = HS_MAX(promise, promises[2]);
        best = HS_MAX(best, promise);

        kept->markers = SELECT(advances, FROM_STATE_BEFORE(instance->markers), instance->markers);
        kept->stays = SELECT(advances, FROM_STATE_BEFORE(instance->stays), instance->stays) + HS_ONE_STAY;
        kept->outputs = instance->outputs;
        kept->scores = scores;
        kept->promise = promise;
        kept++;
    }
    return (hs_update){(int32_t)(kept - instances), (int32_t)(next_exit - exits), best};
}

const hs_instance_kernels HS_KERNELS(hs_instance_kernels) = {update};
