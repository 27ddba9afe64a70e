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
    int32_t bucket_count = HS_MAX(64, 2 * states->buckets.count);
    hs_resize(escape, &states->buckets, bucket_count);
    hs_bucket *buckets = states->buckets.items;
    memset(buckets, -1, hs_bytes(&states->buckets));
    uint32_t mask = (uint32_t)bucket_count - 1;
    for (int32_t state = 0; state < states->count; state++) {
        uint32_t hash = hash_key(hs_key(states, state), states->key_width), probe = hash & mask;
        while (buckets[probe].state >= 0) probe = (probe + 1) & mask;
        buckets[probe] = (hs_bucket){hash, state};
    }
}

int32_t hs_intern(hs_escape *escape, hs_states *states, const int32_t *key) {
    if (2 * states->count >= states->buckets.count) double_buckets(escape, states);
    int32_t width = states->key_width;
    hs_bucket *buckets = states->buckets.items;
    uint32_t mask = (uint32_t)states->buckets.count - 1, hash = hash_key(key, width), probe = hash & mask;
    for (; buckets[probe].state >= 0; probe = (probe + 1) & mask)
        if (buckets[probe].hash == hash && same_key(hs_key(states, buckets[probe].state), key, width))
            return buckets[probe].state;

    hs_reserve(escape, &states->records, width + HS_STATE_NOTES);
    states->records.count += width + HS_STATE_NOTES;
    int32_t *record = hs_key(states, states->count);
    for (int32_t index = 0; index < width; index++) record[index] = key[index];
    record[width] = record[width + 1] = -1;
    buckets[probe] = (hs_bucket){hash, states->count};
    return states->count++;
}

void hs_states_clear(hs_states *states) {
    if (states->count) memset(states->buckets.items, -1, hs_bytes(&states->buckets));
    states->count = states->records.count = 0;
}

void hs_states_free(hs_states *states) {
    free(states->records.items);
    free(states->buckets.items);
}
