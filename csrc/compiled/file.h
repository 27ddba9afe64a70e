/* What stands around a compiled file's contents: the mapping, the header and the checksum. */
#ifndef HS_COMPILED_FILE_H
#define HS_COMPILED_FILE_H

#include "hsearch.h"

enum { HS_FILE_HEADER_SIZE = 64 };

typedef struct {
    const void *bytes;
    size_t size;
} hs_extent;

/* Leaves `mapped` as it is for an empty file, and for what is no regular file. */
hs_status hs_file_map(const char *path, hs_extent *mapped, hs_error *error);
void hs_file_unmap(hs_extent mapped);

/* Whether the file is of this version, whole and unchanged. */
hs_status hs_file_check(const void *bytes, size_t size, hs_error *error);

#endif
