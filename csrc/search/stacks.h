/* Search by whole segments, over the same junctions as search.h and with the same markers.
 *
 * Each frame has a stack of hypotheses: the best path so far into each junction there. Extending one follows
 * its links, each for every duration, into later stacks. The two searches differ only in which hypothesis is
 * extended next. The time-synchronous one empties the stacks in order. The stack decoder, A*, takes the one
 * whose score is best with the least upper bound on the rest, and stops at the first that is complete. That
 * bound is admissible unless the grammar itself can add to a score; then the stacks are taken in order too.
 */
#ifndef HS_SEARCH_STACKS_H
#define HS_SEARCH_STACKS_H

#include "base/heap.h"
#include "search/search.h"
#include "search/segments.h"

typedef struct {
    double score;
    int32_t previous, choice; /* as in a marker */
    int32_t ngram_move;
} hs_entrance;

typedef struct {
    hs_entrance best;
    int32_t marker;     /* of its latest extension; -1 before the first */
    int32_t last_loser; /* -1 for none */
    bool waits;
} hs_hypothesis;

typedef struct {
    hs_entrance entrance;
    int32_t earlier; /* of the same hypothesis; -1 for none */
} hs_loser;

typedef struct {
    double best;  /* of its hypotheses */
    double front; /* the best score with its promise, of the links taken from here */
    int32_t extended_count;
} hs_stack;

typedef struct {
    hs_search *search;
    hs_segments segments;
    bool is_best_first;
    hs_states places; /* a frame and a junction; a hypothesis has the number of its place */
    HS_VECTOR(hs_hypothesis) hypotheses;
    HS_VECTOR(hs_loser) losers;
    HS_VECTOR(hs_stack) stacks;
    hs_heap agenda;
} hs_stacks;

/* Call it after hs_search_start and hs_segments_start. Returns what hs_search_finish would. */
int32_t hs_stacks_search(hs_stacks *stacks);
void hs_stacks_free(hs_stacks *stacks);

#endif
