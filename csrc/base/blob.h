/* Reads the named arrays of a blob. hsearch/blob.py writes them and describes the layout. */
#ifndef HS_BASE_BLOB_H
#define HS_BASE_BLOB_H

#include "hsearch.h"

/* The first failure sticks, so a loader reads all its arrays and then tests `status` once. */
typedef struct {
    const char *bytes;
    size_t size;
    uint32_t array_count;
    hs_status status;
    hs_error *error;
} hs_blob;

hs_blob hs_blob_open(const void *bytes, size_t size, hs_error *error);

/* The array of this name, with its number of items in `count`; NULL and 0 after a failure. */
const void *hs_blob_array(hs_blob *blob, const char *name, size_t item_size, size_t *count);

/* The same for an array that must hold exactly `count` items. */
const void *hs_blob_sized_array(hs_blob *blob, const char *name, size_t item_size, size_t count);

/* The same for a name in two pieces. */
const void *hs_blob_member(hs_blob *blob, const char *prefix, const char *name, size_t item_size,
                           size_t *count);

/* Fails the blob, blaming `what`, unless `holds`. Returns whether the blob is still sound. */
bool hs_blob_require(hs_blob *blob, bool holds, const char *what);

static inline bool hs_is_index(int64_t index, int64_t count) {
    return index >= 0 && index < count;
}

#endif
