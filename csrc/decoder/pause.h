/* Which frames need scoring. The frames of a pause sound alike, so most can repeat the scores before them.
 * The choice looks only backwards, and so does not depend on how the input is divided. */
#ifndef HS_DECODER_PAUSE_H
#define HS_DECODER_PAUSE_H

#include <math.h>

#include "base/vector.h"

enum {
    HS_PAUSE_FRAMES = 10, /* a shorter quiet may be the closure of a stop */
    HS_MOST_REPEATS = 7,
};

/* The share of a pause's depth by which loudness may drift from that of the frame that was scored. */
#define HS_PAUSE_DRIFT 0.375f

typedef struct {
    int32_t quiet_frames, repeats;
    float scored_loudness;
} hs_pause;

/* An utterance begins in a pause, and its first frame has nothing to repeat. */
static inline hs_pause hs_first_pause(void) {
    return (hs_pause){.quiet_frames = HS_PAUSE_FRAMES, .repeats = HS_MOST_REPEATS};
}

/* Takes the next frame, and tells whether it repeats. */
static inline bool hs_pause_repeats(hs_pause *pause, float depth, const float *features) {
    if (!(depth > 0)) return false;
    const float loudness = features[0];
    pause->quiet_frames = loudness < -depth ? HS_MIN(pause->quiet_frames, HS_PAUSE_FRAMES) + 1 : 0;
    bool repeats = pause->quiet_frames > HS_PAUSE_FRAMES && pause->repeats < HS_MOST_REPEATS &&
                   fabsf(loudness - pause->scored_loudness) < HS_PAUSE_DRIFT * depth;
    pause->repeats = repeats ? pause->repeats + 1 : 0;
    if (!repeats) pause->scored_loudness = loudness;
    return repeats;
}

#endif
