/* The search trusts its tables. Those from a file pass these checks first, which look at every index once. */
#ifndef HS_COMPILED_CHECKS_H
#define HS_COMPILED_CHECKS_H

#include "base/blob.h"
#include "network/network.h"

/* The first failure sticks in the blob, as when loading. */
void hs_check_network(hs_blob *blob, const hs_network *network, int32_t *level_of_part);
void hs_check_part(hs_blob *blob, const hs_network *network, int32_t part, int32_t level);

/* ---- What the checks share ---- */

static inline bool hs_is_index_or_none(int64_t index, int64_t count) {
    return index >= -1 && index < count;
}

/* A weight may be -infinity, but no NaN or +infinity. */
static inline bool hs_is_weight(float weight) {
    return weight < 1e30f;
}

int64_t hs_count_items(hs_blob *blob, const char *prefix, const char *name, size_t item_size);
#define HS_COUNT(blob, prefix, owner, field) hs_count_items(blob, prefix, #field, sizeof *(owner).field)

/* Returns how many there are. */
int64_t hs_check_strings(hs_blob *blob, const char *prefix, hs_strings strings);

/* The graphs of all levels share one table, so a node's symbols are checked for the level that reaches it. */
typedef struct {
    hs_blob *blob;
    const hs_network *network;
    int64_t node_count;
    int32_t *level_of_part;
    int8_t *level_of_node; /* -1 until reached */
    int32_t *waiting;
} hs_graph_check;

bool hs_graph_check_start(hs_graph_check *check, hs_blob *blob, const hs_network *network,
                          int32_t *level_of_part);
/* Checks all that can be reached from a node. */
void hs_check_graph_from(hs_graph_check *check, int64_t node, int32_t level);
/* Once all that can be reached has passed. */
void hs_check_calls(const hs_graph_check *check);
void hs_graph_check_free(hs_graph_check *check);

#endif
