#include "base/blob.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"

enum { BLOB_VERSION = 1, BLOB_ALIGNMENT = 64 };

typedef struct {
    char magic[8];
    uint32_t version, array_count;
} header;

typedef struct {
    char name[32], type[8];
    uint64_t offset, size;
    uint32_t shape[4];
} directory_entry;

bool hs_blob_require(hs_blob *blob, bool holds, const char *what) {
    if (!holds && blob->status == HS_OK)
        blob->status = hs_fail(blob->error, HS_ERROR_TABLES, "the tables are damaged: bad %s", what);
    return blob->status == HS_OK;
}

hs_blob hs_blob_open(const void *bytes, size_t size, hs_error *error) {
    hs_blob blob = {.bytes = bytes, .size = size, .error = error};
    const header *head = bytes;
    if (hs_blob_require(&blob, (uintptr_t)bytes % BLOB_ALIGNMENT == 0, "alignment") &&
        hs_blob_require(&blob, size >= sizeof *head && !memcmp(head->magic, "hsearch", 8), "header") &&
        hs_blob_require(&blob, head->version == BLOB_VERSION, "version") &&
        hs_blob_require(&blob, head->array_count <= (size - sizeof *head) / sizeof(directory_entry), "size"))
        blob.array_count = head->array_count;
    return blob;
}

const void *hs_blob_array(hs_blob *blob, const char *name, size_t item_size, size_t *count) {
    *count = 0;
    for (uint32_t index = 0; index < blob->array_count; index++) {
        const directory_entry *entry = (const directory_entry *)(blob->bytes + sizeof(header)) + index;
        if (strncmp(entry->name, name, sizeof entry->name)) continue;
        bool inside = entry->offset <= blob->size && entry->size <= blob->size - entry->offset;
        bool whole = entry->offset % BLOB_ALIGNMENT == 0 && entry->size % item_size == 0;
        if (!hs_blob_require(blob, inside && whole, name)) return NULL;
        *count = entry->size / item_size;
        return blob->bytes + entry->offset;
    }
    hs_blob_require(blob, false, name);
    return NULL;
}

const void *hs_blob_sized_array(hs_blob *blob, const char *name, size_t item_size, size_t count) {
    size_t found;
    const void *items = hs_blob_array(blob, name, item_size, &found);
    return hs_blob_require(blob, found == count, name) ? items : NULL;
}

const void *hs_blob_member(hs_blob *blob, const char *prefix, const char *name, size_t item_size,
                           size_t *count) {
    char full_name[64];
    snprintf(full_name, sizeof full_name, "%s%s", prefix, name);
    return hs_blob_array(blob, full_name, item_size, count);
}
