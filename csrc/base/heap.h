/* A priority queue of integers. The lowest key comes out first, and among equal keys the lowest tie. */
#ifndef HS_BASE_HEAP_H
#define HS_BASE_HEAP_H

#include "base/vector.h"

typedef struct {
    double key, tie;
    int32_t item;
} hs_heap_entry;

typedef HS_VECTOR(hs_heap_entry) hs_heap;

static inline bool hs_comes_first(const hs_heap_entry *one, const hs_heap_entry *other) {
    return one->key < other->key || (one->key == other->key && one->tie < other->tie);
}

/* It counts as work, which makes every loop over an agenda interruptible. */
static inline void hs_heap_push(hs_escape *escape, hs_heap *heap, hs_heap_entry entry) {
    hs_work(escape, 1);
    hs_reserve(escape, heap, 1);
    int32_t gap = heap->count++;
    for (; gap > 0 && hs_comes_first(&entry, &heap->items[(gap - 1) / 2]); gap = (gap - 1) / 2)
        heap->items[gap] = heap->items[(gap - 1) / 2];
    heap->items[gap] = entry;
}

static inline hs_heap_entry hs_heap_pop(hs_heap *heap) {
    hs_heap_entry *items = heap->items, first = items[0], last = items[--heap->count];
    int32_t gap = 0;
    for (int32_t child = 1; child < heap->count; gap = child, child = 2 * gap + 1) {
        child += child + 1 < heap->count && hs_comes_first(&items[child + 1], &items[child]);
        if (!hs_comes_first(&items[child], &last)) break;
        items[gap] = items[child];
    }
    items[gap] = last;
    return first;
}

#endif
