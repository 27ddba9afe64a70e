/* What the parts of a stream share. Times are frames, and only the clock's ticks change anything that a
 * result depends on. */
#ifndef HS_STREAM_STREAM_H
#define HS_STREAM_STREAM_H

#include "decoder/decoder.h"
#include "result/partial.h"
#include "stream/intake.h"

typedef struct {
    int64_t no_input, complete, incomplete, maximum, overlap;
    int64_t lead_in;  /* an utterance starts this long before its first loud frame */
    int64_t settling; /* the search waits for this much of an utterance, so that the mean is good */
} hs_durations;

/* The utterance in hand. */
typedef struct {
    bool is_open;
    bool is_settled; /* its frames stay as they are */
    bool was_tried;  /* as a whole sentence, in this pause */
    bool has_speech; /* the best path has more than fillers */
    int64_t start;
    int64_t silence;   /* at the end of the best path, at the latest look */
    size_t text_size;  /* of that path */
    int64_t looked_at; /* its length then */
    int64_t next_try;
    int64_t ripe_at; /* the length at which it settles */
    float settled_peak;
    int32_t searched; /* how many of its frames the decoder has had */
    bool is_told;     /* the stream's partial text is that of those frames */
} hs_turn;

struct hs_stream {
    hs_decoder *decoder;
    const hs_scorer *scorer;
    hs_escape escape;
    hs_durations durations;
    hs_intake intake;
    hs_turn turn;
    hs_floats frames; /* of the utterance, for searching it again */
    hs_letters partial_text;
    int32_t stable_size; /* of that text */
    int64_t free_from;   /* no utterance starts before this */
    int64_t idle_since;  /* the end of the latest result */
    float match_peak;    /* the loudness of that result, if it was a match */
    bool was_cut, is_finishing, is_finished;
};

/* ---- The search of the utterance in hand ---- */

enum { HS_STREAM_BLOCK = 16 }; /* frames at a time, which the front end and the scorers are fastest with */

int32_t hs_turn_unmade(const hs_stream *stream);
/* Makes the frames up to now and searches them. Until the turn is settled, it makes them all anew. */
void hs_turn_catch_up(hs_stream *stream);
/* Searches the frames that were made, from the first if the decoder has been put to other use. */
void hs_turn_search(hs_stream *stream);
/* Brings the stream's partial text up to date, within a block. */
void hs_turn_tell(hs_stream *stream);
/* `stable_size` may be NULL. */
hs_glimpse hs_turn_glimpse(hs_stream *stream, int32_t *stable_size);
/* Whether the utterance up to now is a whole sentence, which is then the result. */
bool hs_turn_is_complete(hs_stream *stream, hs_result *result);
hs_result hs_turn_conclude(hs_stream *stream, bool tries_again);

/* ---- Endpointing ---- */

/* After a tick, and after the last one. They fill in the utterance if one has ended. */
void hs_endpoint(hs_stream *stream, hs_utterance *utterance);
void hs_endpoint_finish(hs_stream *stream, hs_utterance *utterance);

#endif
