/* Where utterances begin and end. Sound opens one, and a pause ends it. */
#include <string.h>

#include "stream/stream.h"

/* A sound that the search takes for fillers is passed over, unless it is long enough to deserve an answer. */
enum { LONGEST_NOISE = 15 };
enum { LONGEST_CHEAP_TRY = 1500, AFTERMATH = 1000 };
static const float MUCH_LOUDER = 30; /* 15 dB */

static int64_t length(const hs_stream *stream) {
    return stream->intake.now - stream->turn.start;
}

static void close_turn(hs_stream *stream, int64_t heard_again) {
    stream->turn.is_open = false;
    stream->free_from = stream->intake.now - HS_MIN(heard_again, length(stream) / 2);
}

static void report(hs_stream *stream, hs_ending ending, int64_t start, hs_result result,
                   hs_utterance *utterance) {
    *utterance = (hs_utterance){ending, start, stream->intake.now, result};
    stream->idle_since = stream->intake.now;
}

/* Such as a breath or a rustle, soon after a command. It is reported only if it matches. */
static bool is_aftermath(const hs_stream *stream) {
    return stream->turn.start - stream->idle_since < AFTERMATH &&
           stream->intake.loudness.peak * MUCH_LOUDER < stream->match_peak;
}

static void end_turn(hs_stream *stream, hs_ending ending, hs_result result, hs_utterance *utterance) {
    stream->was_cut = ending == HS_ENDED_BY_MAXIMUM;
    close_turn(stream, stream->was_cut ? stream->durations.overlap : 0);
    bool is_empty = result.outcome == HS_NO_INPUT || (result.outcome == HS_MATCH && !*result.text);
    if (is_empty && !stream->turn.has_speech) return;
    if (result.outcome != HS_MATCH && is_aftermath(stream)) return;
    if (result.outcome == HS_MATCH) hs_intake_keep_mean(&stream->intake);
    stream->match_peak = result.outcome == HS_MATCH ? stream->intake.loudness.peak : 0;
    report(stream, ending, stream->turn.start, result, utterance);
}

static int64_t quiet(const hs_stream *stream) {
    return stream->intake.loudness.frame_count - stream->intake.loudness.loud_until;
}

/* Loudness mistakes noise for speech and soft speech for noise, and fillers soak up speech from outside the
 * grammar. So each has half a vote: a pause that only one of them hears must be twice as long. */
static int64_t pause_with(const hs_stream *stream, int64_t silence) {
    if (!stream->decoder) return quiet(stream);
    return stream->intake.is_audio ? (quiet(stream) + silence) / 2 : silence;
}

static void look(hs_stream *stream) {
    hs_turn *turn = &stream->turn;
    hs_turn_catch_up(stream);
    hs_glimpse best = hs_turn_glimpse(stream, NULL);
    turn->text_size = strlen(best.text);
    turn->has_speech = best.spoken_until > 0;
    turn->silence =
        best.spoken_until < stream->decoder->search.frame ? length(stream) - best.spoken_until : 0;
    turn->looked_at = length(stream);
}

/* A look costs as much as the path is long, so it is put off until a timeout could be due. */
static bool is_look_due(const hs_stream *stream) {
    const hs_turn *turn = &stream->turn;
    int64_t since = length(stream) - turn->looked_at;
    if (since < HS_MAX(turn->was_tried ? HS_STREAM_BLOCK : 2, length(stream) / 128)) return false;
    return pause_with(stream, turn->silence + since) >=
           HS_MIN(stream->durations.complete, stream->durations.incomplete);
}

static void end_by(hs_stream *stream, hs_ending ending, hs_utterance *utterance) {
    hs_turn *turn = &stream->turn;
    hs_result result = hs_nothing(HS_NO_MATCH);
    if (!stream->decoder) {
        end_turn(stream, ending, result, utterance);
        return;
    }
    if (turn->looked_at < length(stream)) look(stream);
    if (!turn->has_speech && stream->intake.loudness.loud_count <= LONGEST_NOISE) {
        close_turn(stream, stream->intake.is_audio ? 0 : stream->durations.lead_in);
    } else if (ending != HS_ENDED_BY_COMPLETE) {
        end_turn(stream, ending, hs_turn_conclude(stream, turn->has_speech && !is_aftermath(stream)),
                 utterance);
    } else if (hs_turn_is_complete(stream, &result)) {
        end_turn(stream, ending, result, utterance);
    } else if (length(stream) > LONGEST_CHEAP_TRY) {
        /* Each try has the utterance searched again, which must not add up to the square of its length. */
        turn->next_try = stream->intake.now + length(stream) / 4;
    }
}

static void await_sound(hs_stream *stream, hs_utterance *utterance) {
    hs_intake *intake = &stream->intake;
    const hs_durations *durations = &stream->durations;
    int64_t onset = intake->is_audio ? hs_loudness_onset(&intake->loudness, stream->free_from) : 0;
    if (stream->was_cut) onset = 0;
    if (intake->now - stream->idle_since >= durations->no_input && !(intake->is_audio && onset >= 0))
        report(stream, HS_ENDED_BY_NO_INPUT, stream->idle_since, hs_nothing(HS_NO_INPUT), utterance);
    int64_t start = (onset < 0 ? intake->now - HS_LOUDNESS_MEMORY : onset) - durations->lead_in;
    stream->free_from = HS_MAX(stream->free_from, HS_MIN(start, intake->now));
    hs_intake_forget(intake, stream->free_from);
    if (onset < 0) return;
    stream->turn = (hs_turn){.is_open = true, .start = stream->free_from, .ripe_at = durations->settling};
    stream->frames.count = 0;
    stream->was_cut = false;
}

/* If a noise opened the utterance, its mean is of no use for the speech that follows. Stable words stand. */
static void unsettle_if_louder(hs_stream *stream) {
    hs_turn *turn = &stream->turn;
    const float peak = stream->intake.loudness.peak;
    if (!turn->is_settled) turn->settled_peak = peak;
    if (!stream->intake.normalizes || peak <= turn->settled_peak * MUCH_LOUDER) return;
    int32_t stable_size = 0;
    hs_turn_search(stream);
    hs_turn_glimpse(stream, &stable_size);
    turn->settled_peak = peak;
    if (stable_size) return;
    turn->is_settled = false;
    turn->ripe_at = length(stream) + stream->durations.settling - stream->durations.lead_in;
}

static void keep_up(hs_stream *stream) {
    hs_turn *turn = &stream->turn;
    unsettle_if_louder(stream);
    bool is_ripe = length(stream) >= turn->ripe_at;
    if (is_look_due(stream))
        look(stream);
    else if (is_ripe && (!turn->is_settled || hs_turn_unmade(stream) >= HS_STREAM_BLOCK))
        hs_turn_catch_up(stream);
    turn->is_settled = is_ripe;
}

void hs_endpoint(hs_stream *stream, hs_utterance *utterance) {
    hs_turn *turn = &stream->turn;
    const hs_durations *durations = &stream->durations;
    if (!turn->is_open) {
        await_sound(stream, utterance);
        return;
    }
    if (length(stream) == 0) return;
    if (stream->decoder) keep_up(stream);
    int64_t pause = pause_with(stream, turn->silence);
    /* Near the maximum, a gap between words is a better place to cut than the very last frame. */
    bool is_in_gap = quiet(stream) > durations->lead_in / 4 &&
                     length(stream) >= durations->maximum - durations->maximum / 10;

    if (pause < durations->complete) turn->was_tried = false;
    if (pause >= durations->complete && !turn->was_tried && stream->intake.now >= turn->next_try) {
        turn->was_tried = true;
        end_by(stream, HS_ENDED_BY_COMPLETE, utterance);
    } else if (pause >= durations->incomplete) {
        end_by(stream, HS_ENDED_BY_INCOMPLETE, utterance);
    } else if (length(stream) >= durations->maximum || is_in_gap) {
        end_by(stream, HS_ENDED_BY_MAXIMUM, utterance);
    }
}

void hs_endpoint_finish(hs_stream *stream, hs_utterance *utterance) {
    if (!stream->turn.is_open && stream->was_cut) await_sound(stream, utterance);
    if (stream->turn.is_open && length(stream) > 0) end_by(stream, HS_ENDED_BY_FINISH, utterance);
    stream->turn.is_open = false;
}
