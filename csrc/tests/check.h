#ifndef HS_TESTS_CHECK_H
#define HS_TESTS_CHECK_H

#include <stdio.h>
#include <stdlib.h>

#include "hsearch.h"

enum { ALIGNMENT = 64 };

static _Thread_local hs_error error;

#define CHECK(condition) check(condition, #condition, __LINE__)

static inline void check(bool holds, const char *text, int line) {
    if (holds) return;
    fprintf(stderr, "line %d: failed: %s (last error: %s)\n", line, text, error.message);
    exit(EXIT_FAILURE);
}

static inline void *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    CHECK(file && fseek(file, 0, SEEK_END) == 0);
    *size = (size_t)ftell(file);
    rewind(file);
    void *content = aligned_alloc(ALIGNMENT, (*size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT);
    CHECK(content && fread(content, 1, *size, file) == *size);
    fclose(file);
    return content;
}

#endif
