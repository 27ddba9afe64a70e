#include "lattice/trellis.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In place of a marker's point. */
enum { UNSEEN = -1, OPEN = -2 };

static void clear_to_none(hs_escape *escape, hs_integers *integers, int32_t count) {
    hs_resize(escape, integers, count);
    memset(integers->items, -1, hs_bytes(integers));
}

static void list_rivals(hs_trellis *trellis, const hs_search *search) {
    const hs_rivals *rivals = &search->rivals;
    clear_to_none(search->space.chain.escape, &trellis->first_rival, search->markers.count);
    hs_resize(search->space.chain.escape, &trellis->next_rival, rivals->noted.count);
    for (int32_t index = 0; index < rivals->noted.count; index++) {
        const hs_rival *rival = &rivals->noted.items[index];
        if (!hs_rival_survives(rivals, rival)) continue;
        trellis->next_rival.items[index] = trellis->first_rival.items[rival->marker];
        trellis->first_rival.items[rival->marker] = index;
    }
}

/* A marker that must get its point before `marker` does, or -1. A rival whose own path comes through an open
 * marker closes a cycle and is passed over, so no marker's own way ever runs backward. */
static int32_t next_forerunner(hs_trellis *trellis, const hs_search *search, int32_t marker) {
    const hs_marker *markers = search->markers.items;
    const int32_t *point_of = trellis->point_of.items;
    int32_t previous = markers[marker].previous;
    if (previous >= 0 && point_of[previous] == UNSEEN) return previous;
    for (int32_t *rival = &trellis->first_rival.items[marker]; *rival >= 0;
         *rival = trellis->next_rival.items[*rival]) {
        int32_t source = search->rivals.noted.items[*rival].previous, seen = source;
        while (point_of[seen] == UNSEEN) seen = markers[seen].previous;
        if (seen != source && point_of[seen] != OPEN) return source;
    }
    return -1;
}

static void add_points(hs_trellis *trellis, const hs_search *search, int32_t root) {
    hs_escape *escape = search->space.chain.escape;
    trellis->stack.count = 0;
    for (*hs_push(escape, &trellis->stack) = root; trellis->stack.count;) {
        int32_t marker = trellis->stack.items[trellis->stack.count - 1];
        trellis->point_of.items[marker] = OPEN;
        int32_t forerunner = next_forerunner(trellis, search, marker);
        if (forerunner >= 0) {
            *hs_push(escape, &trellis->stack) = forerunner;
            continue;
        }
        hs_work(escape, 1);
        trellis->stack.count--;
        trellis->point_of.items[marker] = trellis->points.count;
        *hs_push(escape, &trellis->points) = (hs_point){
            search->markers.items[marker].frame, search->rivals.deficits.items[marker], -1, HS_UNKNOWN};
    }
}

static void add_way(hs_trellis *trellis, const hs_search *search, hs_rival way, bool is_rival) {
    const hs_marker *markers = search->markers.items;
    hs_point *source = &trellis->points.items[trellis->point_of.items[way.previous]];
    *hs_push(search->space.chain.escape, &trellis->ways) = (hs_way){
        .gain = markers[way.marker].score - way.loss - markers[way.previous].score,
        .loss = way.loss,
        .target = trellis->point_of.items[way.marker],
        .choice = way.choice,
        .stays = way.stays,
        .next = source->first_way,
        .link = HS_UNKNOWN,
        .is_rival = is_rival,
    };
    source->first_way = trellis->ways.count - 1;
}

void hs_build_trellis(hs_trellis *trellis, hs_search *search) {
    hs_rivals *rivals = &search->rivals;
    int32_t count = search->markers.count;
    hs_resize(search->space.chain.escape, &rivals->deficits, count);
    for (int32_t index = 0; index < count; index++)
        rivals->deficits.items[index] = index < count - 1 ? INFINITY : 0;
    hs_spread_deficits(search);
    list_rivals(trellis, search);

    trellis->points.count = trellis->ways.count = 0;
    clear_to_none(search->space.chain.escape, &trellis->point_of, count);
    for (int32_t index = 0; index < count; index++) {
        if (rivals->deficits.items[index] > rivals->beam) continue;
        if (trellis->point_of.items[index] == UNSEEN) add_points(trellis, search, index);
        const hs_marker *own = &search->markers.items[index];
        if (own->previous >= 0)
            add_way(trellis, search, (hs_rival){0, index, own->previous, own->choice, own->stays}, false);
    }
    for (int32_t index = 0; index < rivals->noted.count; index++)
        if (hs_rival_survives(rivals, &rivals->noted.items[index]))
            add_way(trellis, search, rivals->noted.items[index], true);
    trellis->points.items[0].junction = hs_space_start(&search->space);
}

void hs_trellis_free(hs_trellis *trellis) {
    void *arrays[] = {trellis->points.items,      trellis->ways.items,       trellis->point_of.items,
                      trellis->first_rival.items, trellis->next_rival.items, trellis->stack.items};
    for (size_t index = 0; index < sizeof arrays / sizeof *arrays; index++) free(arrays[index]);
}
