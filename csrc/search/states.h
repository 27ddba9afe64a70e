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

/* For a key of any length, a hash of 64 bits stands in, with one integer beside it. */
enum { HS_HASH_KEY_WIDTH = 3 };

static inline uint64_t hs_mix(uint64_t hash, uint64_t value) {
    hash = (hash + value + 1) * 0x9E3779B97F4A7C15u;
    return hash ^ hash >> 29;
}

static inline int32_t hs_intern_hash(hs_escape *escape, hs_states *states, uint64_t hash, int32_t beside) {
    return hs_intern(escape, states, (int32_t[]){(int32_t)hash, (int32_t)(hash >> 32), beside}, NULL);
}

/* Forgets all states but keeps their memory. */
void hs_states_clear(hs_states *states);
void hs_states_free(hs_states *states);

/* The same, for keys of a new width with one note each. */
static inline void hs_states_restart(hs_states *states, int32_t key_width) {
    hs_states_clear(states);
    states->key_width = key_width;
    states->record_width = key_width + 1;
}

#endif
