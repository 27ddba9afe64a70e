#ifndef HS_BASE_ERROR_H
#define HS_BASE_ERROR_H

#include "hsearch.h"

/* Writes the message to `error`, if there is one, and returns `status`. */
hs_status hs_fail(hs_error *error, hs_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static inline hs_status hs_fail_memory(hs_error *error) {
    return hs_fail(error, HS_ERROR_MEMORY, "out of memory");
}

#endif
