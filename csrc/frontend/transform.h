/* The front end's last stage. Training calls it too, from Python. */
#ifndef HS_FRONTEND_TRANSFORM_H
#define HS_FRONTEND_TRANSFORM_H

#include "hsearch.h"

/* An acyclic graph of parts that turns cepstra into features, with scratch memory. */
typedef struct hs_transform hs_transform;

typedef enum {
    HS_PART_SPLICE,
    HS_PART_AFFINE,
    HS_PART_POSTERIORS,
    HS_PART_MIXING,
    HS_PART_SUM,
    HS_PART_KIND_COUNT
} hs_part_kind;

hs_status hs_transform_create(const void *blob, size_t size, hs_simd simd, hs_transform **transform,
                              hs_error *error);
void hs_transform_destroy(hs_transform *transform);

/* Makes `count` frames of features from count + 2 * reach rows of inputs. `kept` may be NULL. Otherwise it
 * has for each part NULL, or room for all of its values. */
void hs_transform_apply(hs_transform *transform, const float *inputs, size_t count, float *features,
                        float *const *kept);

#endif
