#include "frontend/parts.h"

#include <stdlib.h>

#include "base/blob.h"
#include "base/error.h"
#include "base/vector.h"

enum { BLOCK = 32 }; /* frames at a time, so that the parts' values stay in the cache */

typedef struct {
    int32_t kind, width, reach, sources[2];
} stored_part;

/* The number of rows in a part's table, or -1 if it does not fit its sources. */
static int64_t table_rows(stored_part part, int64_t first_width, int64_t second_width) {
    if (part.reach != 0 && part.kind != HS_PART_SPLICE) return -1;
    switch (part.kind) {
    case HS_PART_SPLICE:
        return part.width == (2 * part.reach + 1) * first_width ? 0 : -1;
    case HS_PART_AFFINE:
        return first_width + 1;
    case HS_PART_POSTERIORS:
        return 2 * first_width + 1;
    case HS_PART_MIXING:
        return first_width * second_width;
    case HS_PART_SUM:
        return part.width == first_width && part.width == second_width ? 0 : -1;
    default:
        return -1;
    }
}

static bool is_width(int32_t width) {
    return 0 < width && width <= HS_WIDEST_PART;
}

static bool is_sound(stored_part part, int32_t node) {
    return is_width(part.width) && hs_is_index(part.reach, HS_LONGEST_REACH + 1) &&
           hs_is_index(part.sources[0], node) && hs_is_index(part.sources[1], node);
}

static hs_status read_nodes(hs_transform *transform, const void *bytes, size_t size, hs_error *error) {
    hs_blob blob = hs_blob_open(bytes, size, error);
    size_t part_count, weights_left;
    const int32_t *input_width = hs_blob_sized_array(&blob, "input_width", sizeof *input_width, 1);
    const stored_part *parts = hs_blob_array(&blob, "parts", sizeof *parts, &part_count);
    const float *weights = hs_blob_array(&blob, "part_weights", sizeof *weights, &weights_left);
    bool fits = input_width && is_width(*input_width) && 0 < part_count && part_count <= HS_MOST_PARTS;
    if (!hs_blob_require(&blob, fits, "parts")) return blob.status;

    hs_transform_node *nodes = transform->nodes;
    nodes[0].width = *input_width;
    int32_t farthest = 0;
    for (int32_t node = 1; node <= (int32_t)part_count; node++) {
        stored_part part = parts[node - 1];
        if (!hs_blob_require(&blob, is_sound(part, node), "parts")) return blob.status;
        const hs_transform_node *first = &nodes[part.sources[0]], *second = &nodes[part.sources[1]];
        int64_t rows = table_rows(part, first->width, second->width);
        size_t stride = hs_simd_padded(part.width);
        if (!hs_blob_require(&blob, rows >= 0 && (uint64_t)rows <= weights_left / stride, "part_weights"))
            return blob.status;
        int32_t reach = HS_MAX(first->reach, second->reach);
        nodes[node] = (hs_transform_node){part.kind, part.width,         {part.sources[0], part.sources[1]},
                                          reach,     reach + part.reach, weights,
                                          NULL};
        weights += rows * stride;
        weights_left -= rows * stride;
        farthest = HS_MAX(farthest, nodes[node].reach);
    }
    transform->part_count = (int32_t)part_count;
    hs_blob_require(&blob, farthest == nodes[part_count].reach && farthest <= HS_LONGEST_REACH, "reach");
    return blob.status;
}

/* How many values a node has for `count` frames of the output. */
static size_t frames_of(const hs_transform *transform, const hs_transform_node *node, size_t count) {
    return count + 2 * (size_t)(hs_transform_output(transform)->reach - node->reach);
}

hs_status hs_transform_create(const void *blob, size_t size, hs_simd simd, hs_transform **created,
                              hs_error *error) {
    hs_transform *transform = calloc(1, sizeof *transform);
    if (!transform) return hs_fail_memory(error);
    hs_status status = hs_simd_resolve(&simd, error);
    if (status == HS_OK) status = read_nodes(transform, blob, size, error);
    for (int32_t index = 1; index < transform->part_count && status == HS_OK; index++) {
        hs_transform_node *node = &transform->nodes[index];
        node->block = malloc(frames_of(transform, node, BLOCK) * node->width * sizeof(float));
        if (!node->block) status = hs_fail_memory(error);
    }
    if (status != HS_OK) {
        hs_transform_destroy(transform);
        return status;
    }
    transform->kernels = HS_CHOOSE_KERNELS(hs_transform_kernels, simd);
    *created = transform;
    return HS_OK;
}

void hs_transform_destroy(hs_transform *transform) {
    if (!transform) return;
    for (int32_t index = 1; index < transform->part_count; index++) free(transform->nodes[index].block);
    free(transform);
}

void hs_transform_apply(hs_transform *transform, const float *inputs, size_t count, float *features,
                        float *const *kept) {
    const hs_transform_node *nodes = transform->nodes;
    for (size_t first = 0; first < count; first += BLOCK) {
        const float *values[1 + HS_MOST_PARTS];
        values[0] = inputs + first * nodes[0].width;
        for (int32_t index = 1; index <= transform->part_count; index++) {
            const hs_transform_node *node = &nodes[index];
            float *whole = index == transform->part_count ? features : kept ? kept[index - 1] : NULL;
            hs_part_work work = {.table = node->table,
                                 .width = node->width,
                                 .frame_count = frames_of(transform, node, HS_MIN(count - first, BLOCK)),
                                 .outputs = whole ? whole + first * node->width : node->block};
            for (int side = 0; side < 2; side++) {
                const hs_transform_node *source = &nodes[node->sources[side]];
                size_t margin = node->source_reach - source->reach;
                work.inputs[side] = values[node->sources[side]] + margin * source->width;
                work.input_widths[side] = source->width;
            }
            transform->kernels->apply[node->kind](&work);
            values[index] = work.outputs;
        }
    }
}
