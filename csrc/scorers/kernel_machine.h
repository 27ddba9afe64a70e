/* A kernel machine, an SVM or an RVM: a class's decision value is its bias plus a weighted sum of kernels.
 * hsearch/scorers/kernel_tables.py makes the tables.
 *
 * A kernel is a function of one argument: the vector's base, plus its dot product with the input, plus
 * `norm_factor` times the input's squared length. Gamma is folded into all three. */
#ifndef HS_SCORERS_KERNEL_MACHINE_H
#define HS_SCORERS_KERNEL_MACHINE_H

#include "base/blob.h"
#include "simd/dispatch.h"

enum {
    HS_KERNEL_GROUP = 8, /* vectors are stored and evaluated in groups of this many */
    HS_KERNEL_RBF = -1,  /* in place of a degree */
    HS_KERNEL_DEPTH = 2, /* the most SIMD vectors of frames that are scored together */
    /* As integers, vectors and inputs are scaled to this length, so that a dot product fits 32 bits. */
    HS_KERNEL_INTEGER_LENGTH = 32000,
};

/* From decision values to log scores. The last two take a decision for each pair of classes. */
typedef enum {
    HS_LINK_NONE,
    HS_LINK_SIGMOID,
    HS_LINK_NORMALIZED,
    HS_LINK_SOFTMAX,
    HS_LINK_VOTES,
    HS_LINK_COUPLED,
} hs_link;

typedef struct {
    int32_t dimension_count, group_count, decision_count, class_count;
    int32_t degree, link;
    float norm_factor;
} hs_kernel_settings;

/* The weights of one group in one decision. Rows of zeros are left out, and vectors that serve the same
 * decisions stand together, so that one layout suits sparse and dense weights. */
typedef struct {
    int32_t decision;
    float weights[HS_KERNEL_GROUP];
} hs_kernel_row;

typedef struct {
    hs_kernel_settings settings;
    const float *shifts, *scales; /* [dimension] */
    const float *vectors;         /* [group][dimension][member] */
    const float *bases;           /* [group][member] */
    const int32_t *first_rows;    /* [group + 1] */
    const hs_kernel_row *rows;
    const float *biases; /* [decision] */

    /* Scratch, in vectors with a lane for each input. */
    void *linked;   /* [class] */
    void *coupling; /* [class + 1][class], for HS_LINK_COUPLED */
} hs_kernel_machine;

/* Reads the tables that frames and segments share, and returns whether they are sound. */
bool hs_kernel_machine_read(hs_kernel_machine *machine, hs_blob *blob);

/* Returns whether there was memory for the scratch. Free it in either case. */
bool hs_kernel_machine_allocate(hs_kernel_machine *machine);
void hs_kernel_machine_free(hs_kernel_machine *machine);

static inline void *hs_allocate_lanes(size_t vector_count) {
    return hs_simd_allocate(vector_count * sizeof(float[HS_MAX_LANES]));
}

#endif
