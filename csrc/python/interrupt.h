/* The extension's hs_interrupt. Asking Python takes the GIL, so a thread does that ten times a second at
 * most. */
#include <time.h>

#include "compiled/parts.h"
#include "frontend/transform.h"
#include "hsearch.h"
#include "train/training.h"

static bool interrupt_in_python(void);

static bool interrupt_at_intervals(void *payload) {
    enum { INTERVAL_MS = 100 };
    static _Thread_local int64_t due_ms;
    (void)payload;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    const int64_t now_ms = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
    if (now_ms < due_ms) return false;
    due_ms = now_ms + INTERVAL_MS;
    return interrupt_in_python();
}
