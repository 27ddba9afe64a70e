#ifndef HS_SEARCH_OUTLOOK_KERNELS_H
#define HS_SEARCH_OUTLOOK_KERNELS_H

#include "network/network.h"
#include "simd/dispatch.h"

enum { HS_MOST_FRAMES_AHEAD = 15 };

/* Each table is [state][shape], with `width` shapes: whole vectors, padded with -infinity. */
typedef struct {
    int32_t width;
    float *stay, *advance, *entry;
    float *future, *entering;
    float *heard[HS_MOST_FRAMES_AHEAD + 1];
} hs_outlook_loop;

typedef struct {
    bool (*are_sound)(const float *scores, int32_t count);
    /* The best score, or NaN if they are not sound. */
    float (*peak)(const float *scores, int32_t count);
    /* Gives each state of each shape the best score among its outputs. */
    void (*hear)(const hs_network *network, const float *scores, int32_t width, float *heard);
    /* Sets `future` to the best score of the frames from `first` to before `end`, and `entering` to the same
     * for a path that enters the state at `first`; both less the best future of all. */
    void (*look)(const hs_outlook_loop *loop, int32_t first, int32_t end);
} hs_outlook_kernels;

HS_DECLARE_KERNELS(hs_outlook_kernels);

#endif
