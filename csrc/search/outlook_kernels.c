#include "search/outlook_kernels.h"

#include <math.h>

#include "simd/functions.h"

static float peak(const float *scores, int32_t count) {
    const float highest = 1e30f;
    floats last = count < LANES ? load_first(scores, count, -INFINITY) : load(scores + count - LANES);
    floats bests[2] = {last, last}; /* two, so that neither waits for the other */
    ints sound = last < highest;
    int32_t index = 0;
    for (; index + 2 * LANES <= count; index += 2 * LANES) {
        floats first = load(scores + index), second = load(scores + index + LANES);
        sound &= (first < highest) & (second < highest);
        bests[0] = maximum(bests[0], first);
        bests[1] = maximum(bests[1], second);
    }
    if (index + LANES <= count) last = load(scores + index);
    sound &= last < highest;
    return any(~sound) ? NAN : highest_lane(maximum(maximum(bests[0], bests[1]), last));
}

static bool are_sound(const float *scores, int32_t count) {
    return !isnan(peak(scores, count));
}

static void hear(const hs_network *network, const float *scores, int32_t width, float *heard) {
    for (int32_t index = 0; index < HS_HMM_STATES * width; index++) heard[index] = -INFINITY;
    for (const hs_output_run *run = network->runs; run < network->runs + network->settings.run_count; run++) {
        float best = run->count == 1 ? scores[run->first] : highest_of(scores + run->first, run->count);
        float *state = &heard[run->state * width + run->shape];
        *state = best > *state ? best : *state;
    }
}

static void look(const hs_outlook_loop *loop, int32_t first, int32_t end) {
    const int32_t width = loop->width, size = HS_HMM_STATES * width;
    float *future = loop->future;
    memset(future, 0, (size_t)size * sizeof *future);
    memset(loop->entering, 0, (size_t)size * sizeof *future);
    for (int32_t frame = end - 1; frame >= first; frame--) {
        const float *heard = loop->heard[frame % (HS_MOST_FRAMES_AHEAD + 1)];
        floats entering = splat(-INFINITY);
        for (int32_t index = 0; index < size; index += LANES) {
            floats from_here = load(future + index) + load(heard + index);
            store(future + index, from_here);
            store(loop->entering + index, from_here + load(loop->entry + index));
            entering = maximum(entering, load(loop->entering + index));
        }
        entering = splat(highest_lane(entering));
        for (int32_t index = 0; index < size; index += LANES) {
            floats next = index + width < size ? load(future + index + width) : entering;
            store(future + index, maximum(load(future + index) + load(loop->stay + index),
                                          next + load(loop->advance + index)));
        }
    }
    floats best = splat(-1e30f);
    for (int32_t index = 0; index < size; index += LANES) best = maximum(best, load(future + index));
    best = splat(highest_lane(best));
    for (int32_t index = 0; index < size; index += LANES) {
        store(future + index, load(future + index) - best);
        store(loop->entering + index, load(loop->entering + index) - best);
    }
}

const hs_outlook_kernels HS_KERNELS(hs_outlook_kernels) = {are_sound, peak, hear, look};
