/* A feature transform as a list of parts, each after its sources. hsearch/frontend/parts.py makes their
 * tables, whose rows have a column for each output and are padded by hs_simd_padded. */
#ifndef HS_FRONTEND_PARTS_H
#define HS_FRONTEND_PARTS_H

#include "frontend/transform.h"
#include "simd/dispatch.h"

enum { HS_MOST_PARTS = 64, HS_LONGEST_REACH = 64, HS_WIDEST_PART = 1 << 16 };

/* A part at work on a block of frames. All rows lie end to end. */
typedef struct {
    const float *inputs[2], *table;
    int32_t input_widths[2], width;
    size_t frame_count;
    float *outputs;
} hs_part_work;

typedef struct {
    void (*apply[HS_PART_KIND_COUNT])(const hs_part_work *work);
} hs_transform_kernels;

HS_DECLARE_KERNELS(hs_transform_kernels);

/* Node 0 is the input, and each other is a part. */
typedef struct {
    hs_part_kind kind;
    int32_t width, sources[2];
    int32_t source_reach, reach; /* in frames from the input, before the part and after it */
    const float *table;
    float *block; /* room for its values */
} hs_transform_node;

struct hs_transform {
    const hs_transform_kernels *kernels;
    int32_t part_count;
    hs_transform_node nodes[1 + HS_MOST_PARTS];
};

static inline const hs_transform_node *hs_transform_output(const hs_transform *transform) {
    return &transform->nodes[transform->part_count];
}

#endif
