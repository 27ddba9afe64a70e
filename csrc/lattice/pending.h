/* Aligns one level's symbols with their frames.
 *
 * Each layer records ahead of those below it, so a path carries its symbols, with their weights, until their
 * last frames have passed. The end of a symbol travels down as a count: when a subgraph ends, the ends that
 * its own symbol held go to the newest symbol that is still on its way below.
 */
#ifndef HS_LATTICE_PENDING_H
#define HS_LATTICE_PENDING_H

#include "search/chain.h"

/* In place of a name: the weights after the last symbol, a symbol of the compiler's own, and a word that its
 * tokens will spell. */
enum { HS_CLOSING, HS_HIDDEN, HS_UNLISTED, HS_FIRST_NAME };

/* A symbol or filler of the level, with the weights of that level and those above that led to it. */
typedef struct {
    int32_t name;
    float language, score;
} hs_unit;

typedef struct {
    hs_chain *chain;
    int32_t level;
    int32_t width; /* of a path's `pending` integers */
    hs_states queues, name_ids, spelling_ids;
    HS_VECTOR(char *) spellings; /* of the unlisted words, and of their beginnings */
    HS_VECTOR(hs_lattice_symbol) names;
} hs_aligner;

/* Forgets all queues and names. */
void hs_aligner_start(hs_aligner *aligner, hs_chain *chain, int32_t level);
void hs_aligner_free(hs_aligner *aligner);

/* `pending` starts as zeros. Takes in what the layers recorded over one link, and returns the part of its
 * score that comes from below the level. */
double hs_pending_take(hs_aligner *aligner, int32_t *pending, bool is_hmm);
/* How many units have had their last frame, and are yet to be released. */
int32_t hs_pending_ended(const int32_t *pending);
/* Whether it is within an unlisted word. */
bool hs_pending_is_spelling(const int32_t *pending);
/* The oldest unit that has ended or, if there is none, the closing weights. */
hs_unit hs_pending_release(hs_aligner *aligner, int32_t *pending);

/* Extends the hash of a text by a space and a word. */
static inline uint64_t hs_hash_word(uint64_t hash, const char *word) {
    for (uint64_t letter = ' '; letter; letter = (unsigned char)*word++) hash = hs_mix(hash, letter);
    return hash;
}

#endif
