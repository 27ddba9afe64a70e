/* A kernel machine as a scorer of frames. */
#ifndef HS_SCORERS_KERNEL_FRAMES_H
#define HS_SCORERS_KERNEL_FRAMES_H

#include "scorers/kernel_machine.h"

typedef struct {
    float gain;
    int32_t integers_suffice; /* whether their rounding leaves this machine's scores as they are */
} hs_kernel_frame_settings;

typedef struct {
    hs_kernel_machine machine;
    hs_kernel_frame_settings settings;
    const float *offsets;            /* [class] */
    const uint32_t *integer_vectors; /* [group][pair of dimensions][member], 16 bits for each dimension */
    const float *units;              /* [group][member]: what an integer of 1 stands for */

    /* Scratch, in vectors with a lane for each frame. */
    void *columns, *pairs; /* [dimension][depth] as floats, and [pair of dimensions][depth] as integers */
    void *decisions;       /* [decision][depth] */
} hs_kernel_frames;

typedef struct {
    int (*score)(void *frames, const float *features, int32_t frame_count, float *scores);
} hs_kernel_frame_kernels;

HS_DECLARE_KERNELS(hs_kernel_frame_kernels);

#endif
