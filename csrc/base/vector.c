#include "base/vector.h"

#include <stdlib.h>

#include "base/error.h"

void hs_raise(hs_escape *escape, hs_status status, const char *message) {
    escape->status = hs_fail(escape->error, status, "%s", message);
    longjmp(escape->jump, 1);
}

void hs_poll(hs_escape *escape) {
    escape->steps = 0;
    if (escape->interrupt && escape->interrupt(escape->payload))
        hs_raise(escape, HS_INTERRUPTED, "interrupted");
}

void *hs_grow(hs_escape *escape, void *items, int32_t *capacity, int64_t needed, size_t item_size) {
    const int64_t most_bytes = INT32_MAX;
    if (needed > most_bytes / (int64_t)item_size)
        hs_raise(escape, HS_ERROR_LIMIT,
                 "a table of the search outgrew 2 GB: prune more, or split the input");
    int64_t grown = HS_MIN(needed + needed / 2 + 16, most_bytes / (int64_t)item_size);
    items = realloc(items, (size_t)grown * item_size);
    if (!items) hs_raise(escape, HS_ERROR_MEMORY, "out of memory");
    *capacity = (int32_t)grown;
    return items;
}
