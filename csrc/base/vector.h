/* Growing arrays for the search, which allocates deep inside its recursions.
 *
 * A failure there jumps back to the public call through an `hs_escape`. Nothing leaks, because every vector
 * belongs to the decoder and never to a stack frame.
 */
#ifndef HS_BASE_VECTOR_H
#define HS_BASE_VECTOR_H

#include <setjmp.h>

#include "hsearch.h"

typedef struct {
    jmp_buf jump;
    hs_status status;
    hs_error *error;
    hs_interrupt interrupt;
    void *payload;
    int64_t steps; /* since the latest poll */
} hs_escape;

_Noreturn void hs_raise(hs_escape *escape, hs_status status, const char *message);

/* Raises HS_INTERRUPTED if the caller wants that. */
void hs_poll(hs_escape *escape);

/* Counts work, in steps of 10 to 100 ns, and polls when enough is done. */
static inline void hs_work(hs_escape *escape, int64_t steps) {
    enum { STEPS_PER_POLL = 1 << 14 };
    if (__builtin_expect((escape->steps += steps) >= STEPS_PER_POLL, 0)) hs_poll(escape);
}

#define HS_VECTOR(type)                                                                                      \
    struct {                                                                                                 \
        type *items;                                                                                         \
        int32_t count, capacity;                                                                             \
    }

typedef HS_VECTOR(int32_t) hs_integers;
typedef HS_VECTOR(float) hs_floats;

void *hs_grow(hs_escape *escape, void *items, int32_t *capacity, int64_t needed, size_t item_size);

/* Makes room for `extra` more items. Pointers into the vector do not survive it. */
#define hs_reserve(escape, vector, extra)                                                                    \
    ((vector)->count + (int64_t)(extra) > (vector)->capacity                                                 \
         ? (void)((vector)->items = hs_grow(escape, (vector)->items, &(vector)->capacity,                    \
                                            (vector)->count + (int64_t)(extra), sizeof *(vector)->items))    \
         : (void)0)

/* Sets the number of items; new ones are not initialized. */
#define hs_resize(escape, vector, size)                                                                      \
    ((vector)->count = 0, hs_reserve(escape, vector, size), (vector)->count = (int32_t)(size))

/* A pointer to a new last item. */
#define hs_push(escape, vector) (hs_reserve(escape, vector, 1), &(vector)->items[(vector)->count++])

#define hs_bytes(vector) ((size_t)(vector)->count * sizeof *(vector)->items)

#define HS_MIN(a, b) ((a) < (b) ? (a) : (b))
#define HS_MAX(a, b) ((a) > (b) ? (a) : (b))

#endif
