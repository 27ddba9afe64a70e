/* The parts of a segment whose means make up its composite vector. */
#ifndef HS_SCORERS_COMPOSITE_H
#define HS_SCORERS_COMPOSITE_H

#include "hsearch.h"

enum { HS_INNER_PARTS = 3, HS_MOST_PARTS = 5 };

/* Frames counted from the segment's start; the end is exclusive. */
typedef struct {
    int32_t start, end;
} hs_span;

typedef struct {
    hs_span parts[HS_MOST_PARTS];
} hs_composition;

static inline int hs_part_count(int32_t context) {
    return context ? HS_MOST_PARTS : HS_INNER_PARTS;
}

/* No part is empty: in a segment of one or two frames they overlap. */
static inline hs_composition hs_compose(int32_t duration, int32_t context) {
    int32_t edge = duration < 3 ? 1 : (int32_t)((3 * (int64_t)duration + 4) / 10);
    hs_span middle = duration < 3 ? (hs_span){0, duration} : (hs_span){edge, duration - edge};
    return (hs_composition){
        {{0, edge}, middle, {duration - edge, duration}, {-context, 0}, {duration, duration + context}}};
}

/* The first and last frames stand in for those beyond the utterance. */
static inline size_t hs_nearest_frame(int64_t frame, int32_t frame_count) {
    return frame < 0 ? 0 : frame < frame_count ? frame : frame_count - 1;
}

#endif
