/* From the last marker of a path to a result: replay the path, build its tree, read its slots. */
#ifndef HS_RESULT_RESULT_H
#define HS_RESULT_RESULT_H

#include "search/search.h"
#include "search/trace.h"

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
    bool filler, is_free;
    double score;          /* without its children's */
    float log_probability; /* of a symbol, after those before it */
} hs_twig;

/* A symbol of the text. */
typedef struct {
    int32_t node;
    float log_probability;
    float support,
        opposition; /* the weight of the contenders in its time that are the same word, and others */
    bool is_free;
} hs_word;

/* A word or a filler on some path near the best. That path's weight is 1 if it is the best. */
typedef struct {
    const char *text;
    int32_t start_frame, end_frame;
    float weight;
} hs_contender;

/* The best path to a vertex of an unfolding. */
typedef struct {
    double score;
    int32_t word_start;
} hs_approach;

typedef struct {
    int32_t text; /* in `letters` */
    int32_t start_frame;
    int32_t word_count; /* of those that begin before its end */
} hs_slot_source;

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
    int32_t first_piece, start_frame;
    const hs_twig *deferred; /* the tag that will close it */
} hs_bracket;

typedef HS_VECTOR(char) hs_letters;

typedef struct {
    hs_escape *escape;
    const hs_network *network;
    const hs_trace *trace;
    hs_integers path;
    HS_VECTOR(hs_span) spans;
    HS_VECTOR(hs_twig) twigs;
    hs_integers parents, children; /* the twigs of two levels, in the order of time */
    HS_VECTOR(hs_piece) pieces;
    HS_VECTOR(hs_bracket) brackets;
    hs_letters letters, text, spellings;
    HS_VECTOR(hs_slot_source) slot_sources;
    HS_VECTOR(hs_word) words;
    HS_VECTOR(hs_contender) contenders; /* none before the utterance ends */
    HS_VECTOR(hs_approach) approaches;
    hs_floats cues;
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

/* Gives the words and the slots their confidences, and returns the utterance's. */
float hs_rate(hs_builder *builder);

/* Appends text with no NUL after it. */
void hs_append(hs_escape *escape, hs_letters *letters, const char *text);

#endif
