/* Keeps memory bounded: sweeps the markers that no path leads back to, and flushes the expansion cache. */
#include <math.h>
#include <string.h>

#include "search/search.h"

enum { MARKERS_BETWEEN_SWEEPS = 1 << 15 };

/* Also marks the markers that rivals lead back to, and drops the rivals that no live path needs. */
static void mark_by_rivals(hs_search *search, int32_t *marks) {
    hs_rivals *rivals = &search->rivals;
    hs_resize(search->space.chain.escape, &rivals->deficits, search->markers.count);
    for (int32_t index = 0; index < search->markers.count; index++)
        rivals->deficits.items[index] = marks[index] ? 0 : INFINITY;
    hs_spread_deficits(search);
    for (int32_t index = 0; index < search->markers.count; index++)
        marks[index] = rivals->deficits.items[index] <= rivals->beam;
    int32_t kept = 0;
    for (int32_t index = 0; index < rivals->noted.count; index++) {
        rivals->noted.items[kept] = rivals->noted.items[index];
        kept += hs_rival_survives(rivals, &rivals->noted.items[kept]);
    }
    rivals->noted.count = kept;
}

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
    if (search->rivals.beam > 0)
        mark_by_rivals(search, renumbered);
    else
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
    for (int32_t index = 0; index < search->rivals.noted.count; index++) {
        hs_rival *rival = &search->rivals.noted.items[index];
        rival->marker = renumbered[rival->marker];
        rival->previous = renumbered[rival->previous];
    }
    search->markers.count = kept;
    search->sweep_at = 2 * kept + (int32_t)HS_MIN(search->cache_bytes, (size_t)MARKERS_BETWEEN_SWEEPS);
}

void hs_flush_cache(hs_search *search) {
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

bool hs_is_flush_due(const hs_search *search) {
    return hs_space_bytes(&search->space) - search->bytes_after_flush > search->cache_bytes;
}

void hs_collect(hs_search *search) {
    if (search->markers.count > search->sweep_at) sweep_markers(search);
    if (hs_is_flush_due(search)) hs_flush_cache(search);
}
