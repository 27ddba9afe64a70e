/* The search of a stream's utterance. */
#include <string.h>

#include "stream/stream.h"

/* The share of the beam by which a whole sentence may trail the best path, which may be one that goes on. A
 * sentence that says more than that path has probably had its end squeezed into the pause. */
static const double USUAL_MARGIN = 0.5, LONGER_MARGIN = 0.1;

static int32_t frame_count(const hs_stream *stream) {
    return stream->frames.count / stream->intake.width;
}

int32_t hs_turn_unmade(const hs_stream *stream) {
    return (int32_t)(stream->intake.now - stream->turn.start) - frame_count(stream);
}

void hs_turn_search(hs_stream *stream) {
    hs_turn *turn = &stream->turn;
    if (!stream->decoder->in_utterance) turn->searched = 0;
    if (!turn->searched) stream->decoder->in_utterance = false;
    if (turn->searched < frame_count(stream)) turn->is_told = false;
    const float *frames = stream->frames.items + (size_t)turn->searched * (size_t)stream->intake.width;
    hs_insist(&stream->escape, hs_decoder_feed(stream->decoder, stream->scorer, frames,
                                               frame_count(stream) - turn->searched, stream->escape.error));
    turn->searched = frame_count(stream);
}

static void make_frames(hs_stream *stream) {
    const int64_t start = stream->turn.start;
    hs_intake_frames(&stream->intake, start, start + frame_count(stream), &stream->frames);
}

void hs_turn_catch_up(hs_stream *stream) {
    if (!stream->turn.is_settled) stream->frames.count = stream->turn.searched = 0;
    make_frames(stream);
    hs_turn_search(stream);
}

static hs_status glimpse(hs_decoder *decoder, hs_glimpse *best, int32_t *stable_size, hs_error *error) {
    decoder->escape.error = error;
    if (setjmp(decoder->escape.jump)) return hs_abandon(decoder);
    if (stable_size) *stable_size = hs_stable_size(&decoder->builder, &decoder->search);
    *best = hs_glimpse_best(&decoder->builder, &decoder->search);
    return HS_OK;
}

hs_glimpse hs_turn_glimpse(hs_stream *stream, int32_t *stable_size) {
    hs_glimpse best = {0};
    hs_insist(&stream->escape, glimpse(stream->decoder, &best, stable_size, stream->escape.error));
    return best;
}

/* Frames that are made before the turn settles will be made anew, so no result depends on these. */
void hs_turn_tell(hs_stream *stream) {
    hs_turn *turn = &stream->turn;
    if (!turn->is_settled && hs_turn_unmade(stream) >= HS_STREAM_BLOCK) make_frames(stream);
    if (!stream->frames.count) return;
    hs_turn_search(stream);
    if (turn->is_told) return;
    stream->partial_text.count = stream->stable_size = 0;
    hs_glimpse best = hs_turn_glimpse(stream, turn->is_settled ? &stream->stable_size : NULL);
    hs_append(&stream->escape, &stream->partial_text, best.text);
    *hs_push(&stream->escape, &stream->partial_text) = '\0';
    turn->is_told = true;
}

static hs_result finish(hs_stream *stream, float reject) {
    hs_options *options = &stream->decoder->options;
    const float usual = options->reject;
    hs_result result;
    hs_turn_search(stream);
    options->reject = reject;
    hs_status status = hs_decoder_finish(stream->decoder, &result, stream->escape.error);
    options->reject = usual;
    hs_insist(&stream->escape, status);
    return result;
}

bool hs_turn_is_complete(hs_stream *stream, hs_result *result) {
    const hs_decoder *decoder = stream->decoder;
    *result = finish(stream, 0);
    double margin = strlen(result->text) > stream->turn.text_size ? LONGER_MARGIN : USUAL_MARGIN;
    if (result->score < decoder->search.offset + decoder->search.best - margin * decoder->options.beam ||
        result->outcome != HS_MATCH)
        return false;
    if (result->confidence >= decoder->options.reject) return true;
    /* More words may yet redeem it, but with no timeout to end it, it would swallow all that follows. */
    if (stream->durations.incomplete <= stream->durations.maximum) return false;
    *result = hs_turn_conclude(stream, true);
    return true;
}

/* A failure gets what a file would get: one mean for all its frames, and wider beams if need be. */
hs_result hs_turn_conclude(hs_stream *stream, bool tries_again) {
    hs_result result = finish(stream, stream->decoder->options.reject);
    if (result.outcome != HS_NO_MATCH || !tries_again) return result;
    stream->frames.count = 0;
    make_frames(stream);
    hs_insist(&stream->escape, hs_decoder_decode(stream->decoder, stream->scorer, stream->frames.items,
                                                 frame_count(stream), &result, stream->escape.error));
    return result;
}
