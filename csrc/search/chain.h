/* The search space, as a chain of lazy automata.
 *
 * Each level is a layer of two stages. Its *expansion* stage turns the subgraphs that the layer above asks
 * for into this level's symbols. Its *context* stage holds a window over those symbols and turns each into
 * the subgraph that its neighbours call for. The last layer's subgraphs are HMMs.
 *
 * Every stage answers two questions: which arcs leave a state, and where one of them leads. The second costs
 * an interning, so it is asked only when a marker really gets there. An arc is named by its `choice`, which
 * depends on the tables alone. A path is therefore a list of choices: it survives any flush of the cache, and
 * following it again with `recording` on tells everything that happened along it.
 */
#ifndef HS_SEARCH_CHAIN_H
#define HS_SEARCH_CHAIN_H

#include "network/network.h"
#include "search/states.h"

/* Labels that are neither symbols nor subgraphs. A final arc ends the utterance. */
enum { HS_EMPTY = -1, HS_FINAL = -2 };
/* Anything lower is impossible. */
#define HS_LOWEST_SCORE (-1e37f)
/* The state after a final arc. */
enum { HS_DONE = -1 };

typedef struct {
    int32_t label;
    float weight;
    int32_t choice;
    int32_t next; /* the symbol that must follow this subgraph, or an empty arc's gate, if known; else -1 */
} hs_arc;

typedef struct {
    int32_t state;
    int32_t symbol; /* or HS_EMPTY or HS_FINAL; only an expansion stage sets it */
    int32_t closes; /* how many levels above end after the latest symbol, up to the level's reach */
} hs_move;

/* ---- What a followed path leaves behind ---- */

/* In the order that the expansion stage met them. END closes one subgraph. A guessing context stage adds a
 * DEBT for each symbol in turn: the weight that it could not yet pay when it was sent down. A hotword's BONUS
 * belongs to the latest symbol. */
typedef enum {
    HS_EVENT_SYMBOL,
    HS_EVENT_TAG,
    HS_EVENT_WEIGHT,
    HS_EVENT_DEBT,
    HS_EVENT_BONUS,
    HS_EVENT_END
} hs_event_kind;

typedef struct {
    hs_event_kind kind;
    float weight;     /* not yet scaled */
    const char *text; /* NULL for a hidden symbol */
    const hs_tag *tag;
    int32_t symbol;
    bool is_free; /* it comes through an n-gram */
} hs_event;

/* In the order that the context stage sent them down: the same symbols, and the fillers between them. */
typedef struct {
    const char *filler; /* NULL for an ordinary symbol */
    float score;
    float weight; /* of its context, not yet scaled; it is part of the score */
} hs_emission;

/* ---- Lexical trees ---- */

/* One variant of one arc from above, and how far it has been spelled. */
typedef struct {
    int32_t spelling;
    float weight;
    int32_t choice;
} hs_entry;

/* The entries that go on with one symbol. With no entries, it is an arc from above that passes through. */
typedef struct {
    int32_t label;
    float best;
    int32_t first_entry_or_choice, entry_count;
    int32_t child; /* the walk down it; -1 until it is taken */
} hs_branch;

typedef struct {
    uint32_t key;
    hs_entry entry;
} hs_keyed_entry;

/* ---- The chain ---- */

/* The notes of a walk, and those of a window, which hold walks of the layer below. */
enum { HS_FIRST_BRANCH, HS_BRANCH_COUNT, HS_FIRST_WINDOW, HS_WALK_NOTES };
enum { HS_ROOT_BELOW, HS_FIRST_TAIL_BELOW, HS_WINDOW_NOTES };

enum { HS_MAIN_GRAPH = -1 };

typedef struct {
    hs_graph graph; /* with no nodes until one is set */
    int32_t ngram_size;
    int32_t true_history; /* of the path being recorded */
} hs_part;

/* The trie's labels are symbols of the text's level, and its weights are bonuses. */
typedef struct {
    hs_graph trie;
    const int32_t *edge_of_symbol; /* at the root; -1 for none */
    size_t symbol_count;
} hs_hotwords;

typedef struct hs_chain hs_chain;
typedef struct hs_filter hs_filter;

typedef struct hs_layer {
    const hs_level *level;
    struct hs_layer *above; /* NULL at the top */
    hs_chain *chain;
    const hs_filter *filter;          /* may be NULL */
    bool *switched_off;               /* by symbol; NULL if none ever was */
    hs_states walks, windows;         /* of the expansion stage and of the context stage */
    hs_states old_walks, old_windows; /* during a flush */
    HS_VECTOR(hs_entry) entries;
    HS_VECTOR(hs_branch) branches;
    HS_VECTOR(hs_event) events;
    HS_VECTOR(hs_emission) emissions;
} hs_layer;

struct hs_chain {
    const hs_network *network;
    hs_escape *escape;
    hs_part *parts; /* parts[HS_MAIN_GRAPH] is the network's own graph */
    hs_hotwords hotwords;
    int32_t max_depth;
    int32_t most_words_listed; /* a larger n-gram backs off by empty arcs; see ngram.h */
    int32_t watched_part;      /* the largest such n-gram, or part_count */
    int32_t ngram_move;        /* what the latest arc followed did there */
    bool recording;
    HS_VECTOR(hs_arc) arcs;            /* stages append their answers here; the asker takes them off again */
    HS_VECTOR(hs_keyed_entry) sorting; /* this and the next two are scratch */
    HS_VECTOR(bool) listed;
    hs_integers undecided;
    hs_layer *layers, *last;
};

bool hs_chain_init(hs_chain *chain, const hs_network *network, const hs_options *options, hs_escape *escape);
void hs_chain_free(hs_chain *chain);
size_t hs_chain_bytes(const hs_chain *chain);

/* Forgets every state. Until the next flush, hs_context_carry gives an old state its new id. */
void hs_chain_flush(hs_chain *chain);

int32_t hs_context_start(hs_layer *layer);
void hs_context_arcs(hs_layer *layer, int32_t state);
hs_move hs_context_follow(hs_layer *layer, int32_t state, int32_t choice);
int32_t hs_context_carry(hs_layer *layer, int32_t old_state);

int32_t hs_expansion_start(hs_layer *layer);
void hs_expansion_arcs(hs_layer *layer, int32_t state);
hs_move hs_expansion_follow(hs_layer *layer, int32_t state, int32_t choice);
int32_t hs_expansion_carry(hs_layer *layer, int32_t old_state);

static inline void hs_add_arc(hs_chain *chain, int32_t label, float weight, int32_t choice) {
    *hs_push(chain->escape, &chain->arcs) = (hs_arc){label, weight, choice, -1};
}

#endif
