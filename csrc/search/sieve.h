/* What stands between peaky scores, such as a CTC network's, and the frame loop.
 *
 * It rules out the outputs that are far below a frame's best. Where that leaves one output, the same as in
 * the frame before, no path has a choice, and the frame only moves the clock.
 */
#ifndef HS_SEARCH_SIEVE_H
#define HS_SEARCH_SIEVE_H

#include "search/search.h"
#include "search/sieve_kernels.h"

typedef struct {
    hs_search *search;
    const hs_sieve_kernels *kernels;
    float beam;
    int32_t sure_output; /* of the latest frame, or -1 */
    bool has_heard;      /* some frame's best was neither the blank nor the border */
    hs_floats row, gates;
    hs_integers survivors, earlier; /* outputs of this frame and of the one before */
    hs_integers open_gates;
} hs_sieve;

/* An infinite beam lets all through. */
void hs_sieve_start(hs_sieve *sieve, float beam);
/* Takes the place of hs_search_frame. */
void hs_sieve_frame(hs_sieve *sieve, const float *scores, const float *outlook);
/* The last word needs no border after it: one is heard, for nothing, in a frame that takes no time. */
void hs_sieve_finish(hs_sieve *sieve, const float *outlook);
void hs_sieve_free(hs_sieve *sieve);

#endif
