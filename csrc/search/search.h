/* Time-synchronous Viterbi search over the junctions.
 *
 * It maximises the frames' scores, plus each level's scale times the ln p of its choices, plus each level's
 * penalty per symbol. Scores are floats relative to the previous frame's best, with the rest in `offset`.
 * Instances and arrivals are ordered by when they were made and never by an id, so ties fall the same way
 * whatever the cache holds.
 */
#ifndef HS_SEARCH_SEARCH_H
#define HS_SEARCH_SEARCH_H

#include "search/instance.h"
#include "search/ngram.h"
#include "search/rivals.h"

/* Rounding must not keep a path going round a cycle that costs nothing. */
#define HS_LEAST_GAIN 1e-4f

/* One link of a path, written when the path reaches that link's target. */
typedef struct {
    double score;
    int32_t previous; /* -1 for the first marker, which has no link */
    int32_t choice;
    int32_t frame;           /* how many frames lie before it */
    uint32_t stays;          /* as in an instance */
    int32_t backed_off_from; /* a history of the watched n-gram, until the next word; else -1 */
} hs_marker;

/* The best path into a junction between two frames. */
typedef struct {
    float score; /* -infinity once it is pruned or beaten */
    int32_t junction;
    int32_t marker; /* its own once it has passed on; until then the previous one */
    int32_t choice;
    uint32_t stays;
    int32_t closes, ngram_move;
    float threshold;
} hs_arrival;

typedef struct {
    float beam;
    int32_t min_active, max_active;
    bool by_level; /* the levels' own beams and caps apply */
} hs_pruning;

/* An exit recurs frame after frame, so the latest tests of back-off are remembered. */
enum { HS_VERDICTS = 2048 };

typedef struct {
    int32_t history_plus_one, choice;
    bool is_true;
} hs_verdict;

/* What one level's pruning has let through between these two frames. */
typedef struct {
    float best;
    int32_t passed;
} hs_level_tally;

struct hs_search {
    hs_space space;
    const hs_instance_kernels *kernels;
    hs_pruning pruning;
    size_t cache_bytes, bytes_after_flush;
    int32_t sweep_at;

    int32_t frame;
    double offset;
    float beam; /* the one in force */
    float empty_margin;
    const float *gates;    /* see grouping.c; NULL if all are open */
    float best, threshold; /* of the instances, after the latest frame */

    HS_VECTOR(hs_instance) instances;
    HS_VECTOR(hs_exit) exits;
    HS_VECTOR(hs_arrival) arrivals;
    int32_t passed_on; /* the arrivals before this one have their markers */
    HS_VECTOR(hs_marker) markers;
    hs_level_tally tallies[HS_MOST_LEVELS];
    hs_verdict verdicts[HS_VERDICTS];
    hs_integers renumbering;
    hs_floats ranking;
    hs_rivals rivals;
};

void hs_search_start(hs_search *search, hs_pruning pruning);
/* `outlook` has the lanes of outlook.h, which pruning adds to the scores. */
void hs_search_frame(hs_search *search, const float *scores, const float *outlook);
/* A frame in which every path stays in its state, at no cost but this score. */
void hs_search_stay(hs_search *search, float score);
/* The last marker of the best path through the whole grammar, or -1. */
int32_t hs_search_finish(hs_search *search);
void hs_search_free(hs_search *search);

/* ---- The phases of a frame ---- */

/* Takes the exits to their junctions, and on along empty links. */
void hs_propagate(hs_search *search);
/* Whether a marker may take a link that has been followed: not if that is an untrue back-off. */
bool hs_may_take(hs_search *search, int32_t marker, const hs_link *link);
/* The lowest of the `keep` best scores in `ranking`, which it reorders. */
float hs_cutoff(hs_floats *ranking, int32_t keep);
/* Prunes the arrivals that have not yet passed on, by the settings of the levels whose symbols they end. */
void hs_prune_by_level(hs_search *search);
/* Frees dead markers and flushes the cache, when either is due. Only instances may be alive. */
void hs_collect(hs_search *search);
bool hs_is_flush_due(const hs_search *search);
void hs_flush_cache(hs_search *search);

/* Empty links mostly lead to the start of a word, whose cost is still to come and whose tree is dear to grow.
 * So a model may ask for a margin above the threshold. */
static inline bool hs_takes_empty_link(const hs_search *search, const hs_arrival *from, float score) {
    return score >= from->threshold + search->empty_margin;
}

static inline bool hs_passes_gate(const hs_search *search, const hs_arrival *from, const hs_link *link) {
    return !search->gates || link->first_output < 0 ||
           from->score + link->weight + search->gates[link->first_output] >= from->threshold;
}

/* The `backed_off_from` of a marker that follows `previous` by a link with this move. */
static inline int32_t hs_history_after(const hs_search *search, int32_t previous, int32_t ngram_move) {
    if (ngram_move >= 0 || previous < 0) return -1;
    int32_t history = search->markers.items[previous].backed_off_from;
    return history >= 0 || ngram_move == HS_NO_NGRAM_MOVE ? history : HS_BACKS_OFF - ngram_move;
}

static inline int32_t hs_add_marker(hs_search *search, float score, int32_t previous, int32_t choice,
                                    uint32_t stays) {
    *hs_push(search->space.chain.escape, &search->markers) =
        (hs_marker){search->offset + score, previous, choice, search->frame, stays, -1};
    return search->markers.count - 1;
}

#endif
