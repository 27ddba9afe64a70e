/* Tells sound from background. A frame is loud if, in a low or a high band, it stands out from the quietest
 * of the latest frames. Vowels rise above hiss in the one, and consonants above hum in the other. */
#ifndef HS_STREAM_LOUDNESS_H
#define HS_STREAM_LOUDNESS_H

#include "hsearch.h"

enum { HS_LOUDNESS_MEMORY = 160 }; /* in frames */

typedef struct {
    float levels[HS_LOUDNESS_MEMORY]; /* a ring, by frame */
    float last_powers[2], threshold;
} hs_band;

typedef struct {
    hs_band low, high;
    int64_t frame_count;
    int64_t loud_until;
    int64_t loud_count; /* since the latest onset */
    float peak;         /* of the low band, since then */
} hs_loudness;

/* Takes the samples of one frame. */
void hs_loudness_hear(hs_loudness *loudness, const float *samples, int32_t count);

/* The first loud frame that it remembers from `earliest` on, if there are more than a click makes; else -1.
 * Looking back finds speech that began before any background was heard. */
int64_t hs_loudness_onset(hs_loudness *loudness, int64_t earliest);

#endif
