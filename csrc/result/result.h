/* From the last marker of a path to a result: replay the path, build its tree, read its slots. */
#ifndef HS_RESULT_RESULT_H
#define HS_RESULT_RESULT_H

#include "search/search.h"

/* One HMM of the path. */
typedef struct {
    const hs_hmm *hmm;
    int32_t frame_count;
    uint32_t stays;
    double score;
} hs_span;

/* A symbol, a filler or a tag in the tree being built. Twig 0 is the root. */
typedef struct {
    const char *text; /* NULL for a hidden symbol, whose children take its place */
    const hs_tag *tag;
    int32_t level, symbol, depth;
    int32_t parent, first_child, last_child, previous, next; /* 0 for none */
    int32_t span;                                            /* at the last level */
    bool filler;
    double score; /* without its children's */
} hs_twig;

/* What stands within the open tags so far. */
typedef enum { HS_PIECE_SYMBOL, HS_PIECE_VALUE, HS_PIECE_SLOT } hs_piece_kind;

typedef struct {
    hs_piece_kind kind;
    hs_slot_type type;
    int32_t level; /* of a symbol */
    int32_t index; /* of a slot, or of the text in `letters` */
    double number;
} hs_piece;

typedef struct {
    int32_t first_piece;
    const hs_twig *deferred; /* the tag that will close it */
} hs_bracket;

typedef HS_VECTOR(char) hs_letters;

typedef struct {
    hs_escape *escape;
    const hs_network *network;
    hs_integers path;
    HS_VECTOR(hs_span) spans;
    HS_VECTOR(hs_twig) twigs;
    hs_integers parents, children; /* the twigs of two levels, in the order of time */
    HS_VECTOR(hs_piece) pieces;
    HS_VECTOR(hs_bracket) brackets;
    hs_letters letters, text, spellings;
    hs_integers slot_texts;
    HS_VECTOR(hs_node) nodes;
    HS_VECTOR(hs_slot) slots;
    const char *intent;
    int32_t frame;
    double language_score, upper_score; /* down to the text's level: ln p alone, and all of it */
} hs_builder;

hs_result hs_build_result(hs_builder *builder, hs_search *search, int32_t last_marker);
void hs_builder_free(hs_builder *builder);

void hs_clear_recordings(hs_chain *chain);
/* Follows a link again, so that the layers record what it stands for. */
const hs_link *hs_record_link(hs_space *space, int32_t link);

/* What is left of a path's gain over an HMM's link without the weights that the layers record. */
static inline double hs_score_within_hmm(const hs_network *network, const hs_link *link, double gain) {
    return gain - link->weight + network->shapes[network->hmms[link->label].shape].entry;
}

/* Joins what the layers recorded into twigs. */
void hs_grow_twigs(hs_builder *builder, const hs_chain *chain);

/* Gives each unlisted word the text that its tokens spell. */
void hs_spell_unlisted(hs_builder *builder);

/* Slots are read from the symbols and tags in the order of time. */
void hs_slots_start(hs_builder *builder);
void hs_slots_take(hs_builder *builder, const hs_twig *twig);
void hs_slots_finish(hs_builder *builder);

/* Appends text with no NUL after it. */
void hs_append(hs_escape *escape, hs_letters *letters, const char *text);

#endif
