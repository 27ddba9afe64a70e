/* An HMM in use, and its update from one frame to the next. */
#ifndef HS_SEARCH_INSTANCE_H
#define HS_SEARCH_INSTANCE_H

#include "search/junctions.h"
#include "simd/dispatch.h"

typedef float hs_score_lanes __attribute__((vector_size(16)));
typedef int32_t hs_index_lanes __attribute__((vector_size(16)));
typedef uint32_t hs_count_lanes __attribute__((vector_size(16)));

/* A lane is a state. No path ever enters the fourth lanes, so the update leaves them alone, and they hold the
 * instance's own fields: 64 bytes in all. */
typedef union {
    struct {
        hs_score_lanes scores;
        hs_index_lanes markers;
        hs_count_lanes stays; /* frames spent in the first and in the second state, 16 bits each */
        hs_index_lanes outputs;
    };
    struct {
        float score_lanes[HS_HMM_STATES],
            promise; /* its best score with the outlook, which pruning goes by */
        int32_t marker_lanes[HS_HMM_STATES], link;
        int32_t stay_lanes[HS_HMM_STATES], shape;
        int32_t output_lanes[HS_HMM_STATES], exit_lane;
    };
} hs_instance;

#define HS_ONE_STAY ((hs_count_lanes){1, 1 << 16, 0, 0})

/* A path at the end of a link. */
typedef struct {
    float score;
    int32_t marker;
    uint32_t stays;
    int32_t link;
    float threshold; /* for all that it leads to in this frame, given the outlook of what must follow */
} hs_exit;

static inline hs_exit hs_exit_of(const hs_instance *instance, const hs_shape *shape, float threshold) {
    enum { LAST = HS_HMM_STATES - 1 };
    return (hs_exit){instance->score_lanes[LAST] + shape->exit, instance->marker_lanes[LAST],
                     (uint32_t)instance->stay_lanes[LAST], instance->link, threshold};
}

/* What a frame brings. The threshold and the best score are those of the frame before. */
typedef struct {
    const float *scores, *outlook;
    float threshold, previous_best;
} hs_frame;

typedef struct {
    int32_t instance_count, exit_count;
    float best;
} hs_update;

typedef struct {
    /* One pass notes the exits of the frame before, drops the instances that fell below its threshold, and
     * takes the others through this frame. `exits` needs room for one from each instance. */
    hs_update (*update)(hs_instance *instances, int32_t count, const hs_shape *shapes, hs_frame frame,
                        hs_link *links, hs_exit *exits);
} hs_instance_kernels;

HS_DECLARE_KERNELS(hs_instance_kernels);

#endif
