/* A look at the best path of an utterance that is still being searched. It changes nothing for the search. */
#ifndef HS_RESULT_PARTIAL_H
#define HS_RESULT_PARTIAL_H

#include "result/result.h"

typedef struct {
    const char *text;     /* the words that have begun; it is the builder's */
    int32_t spoken_until; /* the frame after which there are only fillers; garbage counts as speech */
} hs_glimpse;

hs_glimpse hs_glimpse_best(hs_builder *builder, hs_search *search);

/* How many bytes of that text all live paths share. */
int32_t hs_stable_size(hs_builder *builder, hs_search *search);

#endif
