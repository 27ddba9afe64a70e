#include "search/states.h"

#include <stdlib.h>
#include <string.h>

static uint32_t hash_key(const int32_t *key, int32_t width) {
    uint64_t hash = 0;
    for (int32_t index = 0; index < width; index++)
        hash = ((hash << 26 | hash >> 38) ^ (uint32_t)key[index]) * 0x9E3779B97F4A7C15u;
    return (uint32_t)(hash >> 32);
}

static bool same_key(const int32_t *one, const int32_t *other, int32_t width) {
    int32_t difference = 0;
    for (int32_t index = 0; index < width; index++) difference |= one[index] ^ other[index];
    return !difference;
}

static void double_buckets(hs_escape *escape, hs_states *states) {
    int32_t old_count = states->buckets.count, new_count = HS_MAX(64, 2 * old_count);
    hs_reserve(escape, &states->buckets, new_count);
    hs_bucket *buckets = states->buckets.items, *old = buckets + new_count;
    memcpy(old, buckets, hs_bytes(&states->buckets));
    states->buckets.count = new_count;
    memset(buckets, -1, hs_bytes(&states->buckets));
    uint32_t mask = (uint32_t)new_count - 1;
    for (int32_t index = 0; index < old_count; index++) {
        if (old[index].state < 0) continue;
        uint32_t probe = old[index].hash & mask;
        while (buckets[probe].state >= 0) probe = (probe + 1) & mask;
        buckets[probe] = old[index];
    }
}

static int32_t add_state(hs_escape *escape, hs_states *states, const int32_t *key) {
    hs_reserve(escape, &states->records, states->record_width);
    states->records.count += states->record_width;
    int32_t *record = hs_key(states, states->count);
    for (int32_t index = 0; index < states->record_width; index++)
        record[index] = index < states->key_width ? key[index] : -1;
    return states->count++;
}

int32_t hs_intern(hs_escape *escape, hs_states *states, const int32_t *key, int32_t *slot) {
    int32_t width = states->key_width;
    if (slot && *slot < 0) return *slot = add_state(escape, states, key);
    if (slot && same_key(hs_key(states, *slot), key, width)) return *slot;

    if (2 * states->hashed_count >= states->buckets.count) double_buckets(escape, states);
    hs_bucket *buckets = states->buckets.items;
    uint32_t mask = (uint32_t)states->buckets.count - 1, hash = hash_key(key, width), probe = hash & mask;
    for (; buckets[probe].state >= 0; probe = (probe + 1) & mask)
        if (buckets[probe].hash == hash && same_key(hs_key(states, buckets[probe].state), key, width))
            return buckets[probe].state;
    buckets[probe] = (hs_bucket){hash, add_state(escape, states, key)};
    states->hashed_count++;
    return buckets[probe].state;
}

size_t hs_states_bytes(const hs_states *states) {
    return hs_bytes(&states->records) + 3 * sizeof(hs_bucket) * (size_t)states->hashed_count;
}

void hs_states_clear(hs_states *states) {
    if (states->hashed_count) memset(states->buckets.items, -1, hs_bytes(&states->buckets));
    states->count = states->hashed_count = states->records.count = 0;
}

void hs_states_free(hs_states *states) {
    free(states->records.items);
    free(states->buckets.items);
}
