#include <stdlib.h>

#include "search/search.h"

void hs_note_rival(hs_search *search, hs_rival rival) {
    const hs_marker *winner = &search->markers.items[rival.marker];
    if (winner->previous == rival.previous && winner->choice == rival.choice) return;
    rival.loss = HS_MAX(rival.loss, 0);
    *hs_push(search->space.chain.escape, &search->rivals.noted) = rival;
}

/* The closure has followed this link, so its target has an arrival unless the link was refused. */
static inline void note_exit(hs_search *search, hs_exit exit) {
    const hs_link *link = &search->space.links.items[exit.link];
    if (!hs_may_take(search, exit.marker, link)) return;
    const hs_arrival *winner = &search->arrivals.items[search->space.junctions.items[link->target].arrival];
    float loss = winner->score - exit.score;
    if (winner->score >= winner->threshold && loss <= search->rivals.beam)
        hs_note_rival(search, (hs_rival){loss, winner->marker, exit.marker, link->choice, exit.stays});
}

static int compare_rivals(const void *first, const void *second) {
    const hs_rival *one = first, *other = second;
    if (one->marker != other->marker) return one->marker - other->marker;
    if (one->loss != other->loss) return one->loss < other->loss ? -1 : 1;
    if (one->previous != other->previous) return one->previous - other->previous;
    return (one->choice > other->choice) - (one->choice < other->choice);
}

void hs_order_rivals(hs_rivals *rivals, int32_t first) {
    if (first == rivals->noted.count) return;
    hs_rival *noted = rivals->noted.items;
    qsort(noted + first, (size_t)(rivals->noted.count - first), sizeof *noted, compare_rivals);
    int32_t kept = first;
    for (int32_t index = first, marker = -1, rank = 0; index < rivals->noted.count; index++) {
        rank = noted[index].marker == marker ? rank + 1 : 0;
        marker = noted[index].marker;
        if (rank < rivals->most_per_marker) noted[kept++] = noted[index];
    }
    rivals->noted.count = kept;
}

static void apply_cap(hs_rivals *rivals, int32_t first) {
    if (rivals->noted.count - first > rivals->most_per_marker) hs_order_rivals(rivals, first);
}

void hs_note_rivals(hs_search *search) {
    int32_t first = search->rivals.noted.count;
    for (int32_t index = 0; index < search->exits.count; index++)
        note_exit(search, search->exits.items[index]);
    for (int32_t index = 0; index < search->arrivals.count; index++) {
        const hs_arrival *from = &search->arrivals.items[index];
        if (from->score < from->threshold) continue;
        const hs_junction *junction = &search->space.junctions.items[from->junction];
        for (int32_t link = junction->first_empty; link < junction->first_hmm; link++) {
            float score = from->score + search->space.links.items[link].weight;
            if (!hs_takes_empty_link(search, from, score)) break;
            if (hs_passes_gate(search, from, &search->space.links.items[link]))
                note_exit(search, (hs_exit){.score = score, .marker = from->marker, .link = link});
        }
    }
    apply_cap(&search->rivals, first);
}

void hs_note_final_rivals(hs_search *search, int32_t last_marker) {
    int32_t first = search->rivals.noted.count;
    float best = (float)(search->markers.items[last_marker].score - search->offset);
    for (int32_t index = 0; index < search->arrivals.count; index++) {
        const hs_arrival *from = &search->arrivals.items[index];
        const hs_junction *junction = &search->space.junctions.items[from->junction];
        if (from->score < HS_LOWEST_SCORE || junction->first_link == junction->first_empty) continue;
        const hs_link *final = &search->space.links.items[junction->first_link];
        float score = from->score + final->weight;
        if (score >= HS_LOWEST_SCORE)
            hs_note_rival(search, (hs_rival){best - score, last_marker, from->marker, final->choice, 0});
    }
    apply_cap(&search->rivals, first);
}

/* Hands a deficit back along a marker's own way, as far as its frame goes and one link further. */
static inline void lower_deficit(const hs_marker *markers, float *deficits, int32_t marker, float deficit,
                                 int32_t first_of_frame) {
    for (; marker >= 0 && deficit < deficits[marker]; marker = markers[marker].previous) {
        deficits[marker] = deficit;
        if (marker < first_of_frame) return;
    }
}

/* Frame by frame from the latest. Within a frame, rivals are in no order, so they go round until settled. */
void hs_spread_deficits(hs_search *search) {
    const hs_rivals *rivals = &search->rivals;
    const hs_marker *markers = search->markers.items;
    float *deficits = rivals->deficits.items;
    for (int32_t first = search->markers.count, end_rival = rivals->noted.count; first > 0;) {
        for (int32_t frame = markers[first - 1].frame; first > 0 && markers[first - 1].frame == frame;) {
            int32_t previous = HS_MAX(markers[first - 1].previous, 0);
            first--;
            deficits[previous] = HS_MIN(deficits[previous], deficits[first]);
        }
        int32_t index;
        bool settled;
        do {
            settled = true;
            for (index = end_rival; index > 0 && rivals->noted.items[index - 1].marker >= first; index--) {
                const hs_rival *rival = &rivals->noted.items[index - 1];
                float deficit = deficits[rival->marker] + rival->loss;
                if (deficit > rivals->beam || deficit >= deficits[rival->previous]) continue;
                lower_deficit(markers, deficits, rival->previous, deficit, first);
                settled &= rival->previous < first;
            }
        } while (!settled);
        end_rival = index;
    }
}
