/* Interns the states of one stage: a key of a few integers becomes an id, which stands for a history. */
#ifndef HS_SEARCH_STATES_H
#define HS_SEARCH_STATES_H

#include "base/vector.h"

typedef struct {
    uint32_t hash;
    int32_t state;
} hs_bucket;

/* A record is a key and then notes, which start as -1 and are for the stages to use. */
typedef struct {
    int32_t key_width, record_width;
    int32_t count, hashed_count;
    hs_integers records;
    HS_VECTOR(hs_bucket) buckets;
} hs_states;

/* Most states are the only one made from some other, and a hash table would cost each a cache miss. So the
 * first is kept in `slot`, a note of that other. A key must always come with the same slot, or with NULL. */
int32_t hs_intern(hs_escape *escape, hs_states *states, const int32_t *key, int32_t *slot);

static inline int32_t *hs_key(const hs_states *states, int32_t state) {
    return states->records.items + (size_t)state * (size_t)states->record_width;
}

static inline int32_t *hs_notes(const hs_states *states, int32_t state) {
    return hs_key(states, state) + states->key_width;
}

size_t hs_states_bytes(const hs_states *states);
/* Forgets all states but keeps their memory. */
void hs_states_clear(hs_states *states);
void hs_states_free(hs_states *states);

#endif
