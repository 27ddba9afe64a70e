/* What a stream was fed, on its way to the frames of an utterance.
 *
 * The clock moves a frame at a time, and all else is done on demand and in blocks. Audio is kept as cepstra
 * that are not yet normalized, so that each block can take the best mean that is known by then.
 */
#ifndef HS_STREAM_INTAKE_H
#define HS_STREAM_INTAKE_H

#include "base/vector.h"
#include "frontend/normalize.h"
#include "stream/loudness.h"

typedef struct {
    hs_escape *escape;
    bool is_audio, normalizes;
    int32_t step;       /* the values of input in a frame */
    int32_t width;      /* of the frames that it gives */
    int32_t row_width;  /* of the rows that it keeps */
    int32_t reach, lag; /* a frame needs the rows within `reach`, and so `lag` more steps of input */
    int64_t now;        /* the frames that can be had */

    hs_floats queue;
    int32_t passed, ticked; /* how much of the queue has become rows, and how much the clock has counted */
    hs_loudness loudness;
    hs_frontend *frontend;

    hs_floats rows, scratch;
    int64_t first_frame; /* the one whose neighbours begin at the first row */
    hs_normalizer normalizer;
    float *prior; /* the mean of the latest match, or at first the model's */
    int prior_frames;
} hs_intake;

hs_status hs_intake_use_frontend(hs_intake *intake, const void *blob, size_t size, hs_simd simd,
                                 hs_error *error);
void hs_intake_free(hs_intake *intake);

/* Room for `count` more values at the end of the queue. */
float *hs_intake_extend(hs_intake *intake, size_t count);
/* Moves the clock by a frame, unless the queue lacks one. */
bool hs_intake_tick(hs_intake *intake);
/* Moves it past the last frames, when no tick is left. */
void hs_intake_finish(hs_intake *intake);

/* Appends the frames from `first` up to now, for the utterance that began at `start`. */
void hs_intake_frames(hs_intake *intake, int64_t start, int64_t first, hs_floats *frames);
/* Lets later utterances lean on the mean of the latest frames. */
void hs_intake_keep_mean(hs_intake *intake);
/* No frame before this one will be asked for. */
void hs_intake_forget(hs_intake *intake, int64_t frame);

/* Passes on the failure of a call that has already explained it. */
static inline void hs_insist(hs_escape *escape, hs_status status) {
    if (status == HS_OK) return;
    escape->status = status;
    longjmp(escape->jump, 1);
}

#endif
