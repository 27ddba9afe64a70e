/* Keeps memory bounded: sweeps the markers that no path leads back to, and flushes the expansion cache. */
#include <string.h>

#include "search/search.h"

enum { MARKERS_BETWEEN_SWEEPS = 1 << 15 };

/* A marker always comes after its previous one, so one pass back marks and one pass forward moves. */
static void sweep_markers(hs_search *search) {
    int32_t count = search->markers.count, kept = 0;
    hs_resize(search->space.chain.escape, &search->renumbering, count + 1);
    memset(search->renumbering.items, 0, hs_bytes(&search->renumbering));
    int32_t *renumbered = search->renumbering.items + 1; /* so that -1 is an index too */
    hs_marker *markers = search->markers.items;
    hs_instance *instances = search->instances.items;

    for (int32_t index = 0; index < search->instances.count; index++)
        for (int state = 0; state < HS_HMM_STATES; state++)
            renumbered[instances[index].markers[state]] = true;
    for (int32_t index = count - 1; index >= 0; index--)
        if (renumbered[index]) renumbered[markers[index].previous] = true;

    renumbered[-1] = -1;
    for (int32_t index = 0; index < count; index++) {
        if (!renumbered[index]) continue;
        markers[kept] = markers[index];
        markers[kept].previous = renumbered[markers[kept].previous];
        renumbered[index] = kept++;
    }
    for (int32_t index = 0; index < search->instances.count; index++)
        for (int state = 0; state < HS_HMM_STATES; state++)
            instances[index].markers[state] = renumbered[instances[index].markers[state]];
    search->markers.count = kept;
    search->sweep_at = 2 * kept + (int32_t)HS_MIN(search->cache_bytes, (size_t)MARKERS_BETWEEN_SWEEPS);
}

static void flush_cache(hs_search *search) {
    hs_space *space = &search->space;
    hs_instance *instances = search->instances.items;
    hs_resize(space->chain.escape, &search->renumbering, search->instances.count);
    int32_t *sources = search->renumbering.items;
    for (int32_t index = 0; index < search->instances.count; index++) {
        sources[index] = space->links.items[instances[index].link].source;
        instances[index].link -= space->junctions.items[sources[index]].first_link;
    }
    hs_space_flush(space);
    for (int32_t index = 0; index < search->instances.count; index++) {
        instances[index].link += hs_space_visit(space, hs_space_carry(space, sources[index])).first_link;
        space->links.items[instances[index].link].instance = index;
    }
    search->bytes_after_flush = hs_space_bytes(space);
}

void hs_collect(hs_search *search) {
    if (search->markers.count > search->sweep_at) sweep_markers(search);
    if (hs_space_bytes(&search->space) - search->bytes_after_flush > search->cache_bytes) flush_cache(search);
}
