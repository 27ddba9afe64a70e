/* The public calls on a stream. */
#include "stream/stream.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

static const double LEAD_IN_SECONDS = 0.3, SETTLING_SECONDS = 1, LONGEST_SECONDS = 3600;
static const float LOUDEST_SAMPLE = 16;

hs_stream_options hs_stream_defaults(void) {
    return (hs_stream_options){.no_input = INFINITY,
                               .complete = 0.5,
                               .incomplete = 1.5,
                               .maximum = 30,
                               .frame_rate = 100,
                               .normalization = HS_NORMALIZE_RUNNING};
}

static int64_t frames_in(double seconds, const hs_stream_options *options) {
    return (int64_t)fmin(ceil(seconds * options->frame_rate - 1e-6), 1e15);
}

static const char *fault_of(const hs_decoder *decoder, const hs_scorer *scorer, const void *frontend_blob,
                            const hs_stream_options *options) {
    if (!(options->no_input > 0 && options->complete > 0 && options->incomplete > 0 &&
          options->frame_rate > 0))
        return "the timeouts and the frame rate must be above 0";
    if (!(options->maximum > 0 && options->maximum <= LONGEST_SECONDS))
        return "the maximum must be above 0 and at most 3600 seconds";
    if (!(options->overlap >= 0 && options->overlap <= options->maximum / 2))
        return "the overlap must be from 0 to half the maximum";
    if (!decoder)
        return frontend_blob || options->hop < 1 ? "with no decoder, give a hop and no front end" : NULL;
    if (decoder->options.search != HS_SEARCH_VITERBI) return "only the Viterbi search can follow a stream";
    return scorer && scorer->feature_count < 1 ? "the scorer must state its number of features" : NULL;
}

hs_status hs_stream_create(hs_decoder *decoder, const hs_scorer *scorer, const void *frontend_blob,
                           size_t size, const hs_stream_options *options, hs_stream **created,
                           hs_error *error) {
    *created = NULL;
    const char *fault = fault_of(decoder, scorer, frontend_blob, options);
    if (fault) return hs_fail(error, HS_ERROR_ARGUMENT, "%s", fault);
    hs_stream *stream = calloc(1, sizeof *stream);
    if (!stream) return hs_fail_memory(error);
    int32_t width = !decoder ? 0 : scorer ? scorer->feature_count : decoder->network->settings.output_count;
    bool normalizes = frontend_blob && options->normalization != HS_NORMALIZE_NONE;
    stream->decoder = decoder;
    stream->scorer = scorer;
    stream->durations = (hs_durations){
        .no_input = frames_in(options->no_input, options),
        .complete = frames_in(options->complete, options),
        .incomplete = frames_in(options->incomplete, options),
        .maximum = frames_in(options->maximum, options),
        .overlap = frames_in(options->overlap, options),
        .lead_in = frames_in(LEAD_IN_SECONDS, options),
        .settling = normalizes ? frames_in(SETTLING_SECONDS, options) : 0,
    };
    stream->intake = (hs_intake){.escape = &stream->escape,
                                 .is_audio = frontend_blob || !decoder,
                                 .normalizes = normalizes,
                                 .step = decoder ? width : options->hop,
                                 .width = width,
                                 .row_width = width};
    hs_status status = HS_OK;
    if (frontend_blob)
        status = hs_intake_use_frontend(&stream->intake, frontend_blob, size, decoder->options.simd, error);
    if (status == HS_OK && stream->intake.width != width)
        status = hs_fail(error, HS_ERROR_ARGUMENT, "the front end gives %d features, but the scorer takes %d",
                         stream->intake.width, width);
    if (status == HS_OK)
        *created = stream;
    else
        hs_stream_destroy(stream);
    return status;
}

void hs_stream_destroy(hs_stream *stream) {
    if (!stream) return;
    hs_intake_free(&stream->intake);
    free(stream->frames.items);
    free(stream->partial_text.items);
    free(stream);
}

void hs_stream_set_decoder(hs_stream *stream, hs_decoder *decoder) {
    stream->decoder = decoder;
    stream->turn.searched = 0;
}

static hs_status make_room(hs_stream *stream, bool is_audio, size_t count, float **room, hs_error *error) {
    if (stream->is_finishing) return hs_fail(error, HS_ERROR_ARGUMENT, "the stream is already finished");
    if (is_audio != stream->intake.is_audio)
        return hs_fail(error, HS_ERROR_ARGUMENT, "this stream takes %s", is_audio ? "frames" : "samples");
    stream->escape.error = error;
    if (setjmp(stream->escape.jump)) return stream->escape.status;
    *room = hs_intake_extend(&stream->intake, count);
    return HS_OK;
}

hs_status hs_stream_feed(hs_stream *stream, const float *samples, size_t count, hs_error *error) {
    int is_sound = true;
    for (size_t at = 0; at < count; at++) is_sound &= fabsf(samples[at]) <= LOUDEST_SAMPLE;
    if (!is_sound)
        return hs_fail(error, HS_ERROR_INPUT,
                       "the audio holds NaN, infinity or floats far beyond a full scale of 1");
    float *room = NULL;
    hs_status status = make_room(stream, true, count, &room, error);
    if (room && count) memcpy(room, samples, count * sizeof *room);
    return status;
}

hs_status hs_stream_feed_int16(hs_stream *stream, const int16_t *samples, size_t count, hs_error *error) {
    float *room = NULL;
    hs_status status = make_room(stream, true, count, &room, error);
    if (status != HS_OK) return status;
    for (size_t at = 0; at < count; at++) room[at] = samples[at] * 0x1p-15f;
    return HS_OK;
}

hs_status hs_stream_feed_frames(hs_stream *stream, const float *frames, size_t frame_count, hs_error *error) {
    size_t count = frame_count * (size_t)stream->intake.width;
    int is_sound = true;
    for (size_t at = 0; at < count; at++) is_sound &= frames[at] < INFINITY;
    if (!is_sound) return hs_fail(error, HS_ERROR_INPUT, "the frames hold NaN or +infinity");
    float *room = NULL;
    hs_status status = make_room(stream, false, count, &room, error);
    if (room && count) memcpy(room, frames, count * sizeof *room);
    return status;
}

void hs_stream_finish(hs_stream *stream) {
    stream->is_finishing = true;
}

static hs_status drop_utterance(hs_stream *stream) {
    stream->turn.is_open = false;
    stream->free_from = stream->intake.now;
    return stream->escape.status;
}

hs_status hs_stream_next(hs_stream *stream, hs_utterance *utterance, hs_error *error) {
    utterance->ended_by = HS_NOT_ENDED;
    stream->escape.error = error;
    if (setjmp(stream->escape.jump)) return drop_utterance(stream);
    while (!utterance->ended_by && hs_intake_tick(&stream->intake)) hs_endpoint(stream, utterance);
    if (utterance->ended_by || !stream->is_finishing || stream->is_finished) return HS_OK;
    stream->is_finished = true;
    hs_intake_finish(&stream->intake);
    hs_endpoint_finish(stream, utterance);
    return HS_OK;
}

void hs_stream_resume(hs_stream *stream) {
    stream->turn.is_open = !stream->decoder;
}

hs_status hs_stream_partial(hs_stream *stream, hs_partial *partial, hs_error *error) {
    const hs_turn *turn = &stream->turn;
    *partial = (hs_partial){.text = "",
                            .in_utterance = turn->is_open,
                            .start_frame = turn->is_open ? turn->start : stream->free_from,
                            .end_frame = stream->intake.now};
    if (!turn->is_open || !stream->decoder) return HS_OK;
    stream->escape.error = error;
    if (setjmp(stream->escape.jump)) return drop_utterance(stream);
    hs_turn_tell(stream);
    if (!turn->is_told) return HS_OK;
    partial->text = stream->partial_text.items;
    partial->stable_size = stream->stable_size;
    return HS_OK;
}
