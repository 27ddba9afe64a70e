/* Interns the states of one stage: a key of a few integers becomes an id, which stands for a history. */
#ifndef HS_SEARCH_STATES_H
#define HS_SEARCH_STATES_H

#include "base/vector.h"

/* Each state has two integers after its key, for whoever caches its expansion. Both start as -1. */
enum { HS_STATE_NOTES = 2 };

typedef struct {
    uint32_t hash;
    int32_t state;
} hs_bucket;

typedef struct {
    int32_t key_width, count;
    hs_integers records;
    HS_VECTOR(hs_bucket) buckets;
} hs_states;

int32_t hs_intern(hs_escape *escape, hs_states *states, const int32_t *key);

static inline int32_t *hs_key(const hs_states *states, int32_t state) {
    return states->records.items + (size_t)state * (size_t)(states->key_width + HS_STATE_NOTES);
}

static inline int32_t *hs_notes(const hs_states *states, int32_t state) {
    return hs_key(states, state) + states->key_width;
}

/* Forgets all states but keeps their memory. */
void hs_states_clear(hs_states *states);
void hs_states_free(hs_states *states);

#endif
