/* hsearch: a generalized hierarchical search decoder.
 *
 * Scores are natural logs, higher is better. Matrices are row-major float, one row a frame.
 * A blob is a block of read-only tables made by the Python package. It must be aligned to 64 bytes and
 * outlive every object made from it, and any number of threads may share it. Every other object belongs to
 * one thread at a time. A call that fails returns a status other than HS_OK and explains itself in `error`,
 * which may be NULL. Every destroy function accepts NULL.
 */
#ifndef HSEARCH_H
#define HSEARCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    HS_OK,
    HS_ERROR_MEMORY,   /* an allocation failed */
    HS_ERROR_TABLES,   /* a blob is damaged or of another version */
    HS_ERROR_ARGUMENT, /* the call makes no sense as made */
    HS_ERROR_INPUT,    /* samples or scores hold NaN or +infinity */
    HS_ERROR_SCORER,   /* the scorer reported a failure */
    HS_ERROR_LIMIT     /* the search outgrew a stated limit */
} hs_status;

typedef struct {
    char message[256];
} hs_error;

/* ---- Instruction sets ---- */

typedef enum { HS_SIMD_BEST, HS_SIMD_PORTABLE, HS_SIMD_AVX2, HS_SIMD_AVX512 } hs_simd;

/* ---- Scorers ---- */

typedef struct {
    size_t size; /* sizeof(hs_scorer), so that the struct can grow */
    void *payload;
    int32_t feature_count;
    int32_t output_count;
    /* Fills scores[frame_count][output_count] from features[frame_count][feature_count]. Returns 0, or
     * anything else to stop the decoding with HS_ERROR_SCORER. */
    int (*score)(void *payload, const float *features, int32_t frame_count, float *scores);
    /* Frees the payload; called by whoever made the scorer. May be NULL. */
    void (*release)(void *payload);
} hs_scorer;

/* ---- Front end ---- */

/* ---- Search ---- */

#ifdef __cplusplus
}
#endif

#endif
