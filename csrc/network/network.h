/* The compiled tables, as hsearch/network/tables.py writes them. All of it is read-only. */
#ifndef HS_NETWORK_NETWORK_H
#define HS_NETWORK_NETWORK_H

#include "base/blob.h"

enum { HS_MOST_LEVELS = 72, HS_WIDEST_WINDOW = 33 };

/* ---- Graphs: the rules of a grammar, a list or an n-gram. Weights are ln p, not yet scaled. ---- */

typedef struct {
    int32_t first_edge, first_step; /* each range ends where the next node's begins */
} hs_graph_node;

typedef struct {
    int32_t label;
    float weight;
    int32_t target;
} hs_edge;

/* A step is a way out of a node that takes no symbol. Calls come back to its target. */
typedef enum {
    HS_STEP_EMPTY,
    HS_STEP_RETURN,
    HS_STEP_TAG,      /* value: a tag */
    HS_STEP_BACK_OFF, /* to a shorter history of an n-gram, for whatever this node does not list */
    HS_STEP_CALL,     /* value: a node */
    HS_STEP_RECURSE,  /* a call that counts toward max_depth */
    HS_STEP_PART      /* value: a part */
} hs_step_kind;

typedef struct {
    int32_t kind, value;
    float weight;
    int32_t target;
} hs_step;

/* Tags bracket the symbols that a slot or a value stands for. REOPEN and DEFER let the compiler turn left
 * and right recursion into loops: the first begins again where the innermost open bracket began, and the
 * second leaves a bracket to be closed by the END of the one around it. */
typedef enum { HS_TAG_BEGIN, HS_TAG_REOPEN, HS_TAG_END, HS_TAG_DEFER } hs_tag_action;
typedef enum {
    HS_MEANS_NOTHING,
    HS_MEANS_SLOT,
    HS_MEANS_VALUE,
    HS_MEANS_SUM,
    HS_MEANS_PRODUCT,
    HS_MEANS_JOIN
} hs_meaning;

typedef struct {
    double number;
    int32_t text; /* the slot's name or the value, in the graph's strings */
    uint8_t action, meaning, type, repeats;
} hs_tag;

typedef struct {
    const char *text;
    const int32_t *starts;
} hs_strings;

static inline const char *hs_string(const hs_strings *strings, int32_t index) {
    return strings->text + strings->starts[index];
}

/* A label is a symbol as this graph's author spelled it. The first strings are those spellings. */
typedef struct {
    const hs_graph_node *nodes;
    const hs_edge *edges;
    const hs_step *steps;
    const hs_tag *tags;
    const int32_t *symbol_of_label;
    hs_strings strings;
} hs_graph;

hs_graph hs_graph_load(hs_blob *blob);

/* ---- Subgraphs: each is a set of variants, spelled in `spellings` ---- */

/* A spelling is symbols and then HS_SPELLED, or else the single item HS_GRAPH_NODE - node. */
enum { HS_SPELLED = -1, HS_GRAPH_NODE = -2 };

typedef struct {
    int32_t spelling; /* ascending; 0 is the empty spelling */
    float weight;
    int32_t first; /* the spelling's first item, which a tree's root needs of every word */
} hs_variant;

/* ---- Contexts: a decision diagram from a window of symbols to a subgraph or a weight ---- */

/* A decision is a question's index, HS_NO_RULE, or HS_LEAF - answer. */
enum { HS_NO_RULE = -1, HS_LEAF = -2 };
typedef enum { HS_ASK_SYMBOL, HS_ASK_CLOSES, HS_ASK_SAME } hs_question_kind;

typedef struct {
    int16_t kind, offset; /* from the symbol being decided */
    int32_t first_key;    /* of `count` sorted keys; -1 if the keys are 0, 1, 2... */
    int32_t first_decision, count;
    int32_t otherwise;
} hs_question;

typedef struct {
    int32_t symbol, subgraph;
    float weight;
} hs_filler;

typedef struct {
    int32_t left, right; /* the context's width */
    int32_t reach;       /* how many levels up anything at or below this one needs to see borders */
    int32_t guesses;     /* at its right context, and does not wait for it; see search/window.h */
    int32_t has_stand_ins;
    int32_t hidden_count;        /* the first symbols may be the compiler's own, which no result shows */
    int32_t rules, weight_rules; /* decisions */
    int32_t border;              /* the symbol that ends each word, which results show as a filler; or -1 */
    int32_t unlisted;            /* the symbol that results show as the letters below it; or -1 */
    int32_t garbage;             /* a symbol that results show as a filler, where it stands; or -1 */
    int32_t symbol_count;
    int32_t filler_count, variant_count, question_count;
    float scale, penalty;
    float beam;         /* infinite if unset */
    int32_t max_active; /* INT32_MAX if unset */
} hs_level_settings;

/* The subgraphs are those over this level's symbols: the top level has one, the start. The rules lead to the
 * subgraphs of the next level, or from the last level to HMMs. */
typedef struct {
    hs_level_settings settings;
    const char *name;
    hs_strings symbols;
    hs_strings written; /* at a level with tokens: what each adds to an unlisted word */
    const int32_t *first_variant, *spellings;
    const hs_variant *variants;
    const hs_question *questions;
    const int32_t *keys, *decisions;
    const float *rule_weights; /* not yet scaled */
    const hs_filler *fillers;
    const int32_t
        *stand_ins; /* by symbol: one that a window may hold in its place, so that more histories merge */
} hs_level;

/* ---- HMMs: chains of up to three states with self-loops, to which the lowest subgraphs are cut ---- */

enum { HS_HMM_STATES = 3 };

/* A shorter chain takes the last states. Weights are scaled; the fourth lane is always -infinity. */
typedef struct {
    float stay[4], advance[4]; /* into each state */
    float entry, exit;
    int32_t first_state, unused;
} hs_shape;

typedef struct {
    int32_t outputs[HS_HMM_STATES];
    int32_t shape;
} hs_hmm;

/* Consecutive outputs that one state of one shape uses, in some HMM or other. */
typedef struct {
    int32_t first, count, shape, state;
} hs_output_run;

/* ---- Parts: lists and n-grams, whose graphs are blobs of their own ---- */

/* In place of a symbol, an n-gram's word may be left out, or be a class: HS_GRAPH_NODE - the node to call. */
enum { HS_LEFT_OUT = -1 };

typedef struct {
    int32_t declared_start;           /* of a list, in the network's graph; -1 if it is empty */
    int32_t first_symbol, ngram_size; /* of an n-gram's words, in `ngram_symbols` */
} hs_part_settings;

/* An n-gram's labels get their symbols from the network. */
hs_graph hs_part_load(hs_blob *blob, const hs_network *network, int32_t part);

/* ---- Pieces: the tokens of several letters, in a trie whose labels are the letters' symbols ---- */

typedef struct {
    hs_graph trie;
    const int32_t *symbols, *parents; /* by node; -1 where no piece ends */
    const int32_t *node_of_output;    /* 0 for one that is no piece */
} hs_pieces;

typedef struct {
    int32_t level_count, part_count, output_count;
    int32_t shape_count, run_count;
    int32_t text_level;
    int32_t has_intent;
    int32_t shows_frames;  /* the HMMs' states are a level of their own, below the others */
    int32_t single_frames; /* every HMM is one frame, as the searches by segments need */
    int32_t can_gain;      /* some weight or penalty is above 0; known only with single_frames */
    int32_t blank, border; /* outputs of a CTC model; else -1 */
    int32_t token_level;   /* -1 if there is none */
    int32_t piece_node_count, border_node;
    float token_beam;
    float beam;
    int32_t min_active, max_active;
    float empty_share; /* of the beam, that a path must have to spare after an empty link */
    float lookahead;
    int32_t frames_ahead;
    int32_t silence[HS_HMM_STATES]; /* outputs, and then -1 */
    float reject;
    /* For the words of a grammar, and for free speech: the words that come through an n-gram. */
    float utterance_weights[2][HS_CUE_COUNT], word_weights[2][HS_CUE_COUNT];
} hs_network_settings;

struct hs_network {
    hs_network_settings settings;
    hs_graph graph;
    const hs_part_settings *parts;
    const int32_t *ngram_symbols;
    const hs_output_run *runs;
    const int32_t *shape_of_symbol; /* of the last level, out of context; -1 if it has none */
    const hs_hmm *hmms;
    const hs_shape *shapes;
    const char *frame_level_name;
    hs_strings outputs;
    hs_pieces pieces;
    hs_level levels[HS_MOST_LEVELS];
};

#endif
