/* Frames through the scorer, a block at a time, and their scores through the look-ahead into the search. */
#include <stddef.h>
#include <string.h>

#include "decoder/decoder.h"

void hs_search_ready_frames(hs_decoder *decoder, bool input_ended) {
    for (const float *scores; (scores = hs_outlook_take(&decoder->outlook, input_ended));)
        hs_sieve_frame(&decoder->sieve, scores, decoder->outlook.lanes.items);
}

static void hear(hs_decoder *decoder, const float *scores, bool repeats) {
    const hs_network_settings *settings = &decoder->network->settings;
    if (!repeats) decoder->best_score = decoder->outlook.kernels->peak(scores, settings->output_count);
    if (isnan(decoder->best_score))
        hs_raise(&decoder->escape, HS_ERROR_INPUT, "the scores hold NaN or +infinity");
    hs_work(&decoder->escape, 1 + settings->output_count / 64);
    hs_trace_hear(&decoder->trace, &decoder->escape, settings, scores, decoder->best_score);
    hs_outlook_hear(&decoder->outlook, scores, repeats);
    hs_search_ready_frames(decoder, false);
}

static float pause_depth(const hs_decoder *decoder, const hs_scorer *scorer) {
    bool has_depth = scorer->size > offsetof(hs_scorer, pause_depth);
    return has_depth && !decoder->options.exact ? scorer->pause_depth : 0;
}

/* Scores the first of these frames that do not repeat, up to a block of them. */
static void score_block(hs_decoder *decoder, const hs_scorer *scorer, const float *frames, int32_t count) {
    const int32_t width = scorer->feature_count, most = HS_MIN(count, decoder->options.block_frames);
    hs_floats *features = &decoder->chosen_features;
    hs_resize(&decoder->escape, features, (int64_t)most * width + 1);
    hs_pause pause = decoder->pause;
    int32_t chosen = 0;
    for (int32_t frame = 0; frame < count && chosen < most; frame++, frames += width)
        if (!hs_pause_repeats(&pause, pause_depth(decoder, scorer), frames))
            memcpy(features->items + chosen++ * width, frames, (size_t)width * sizeof *frames);

    hs_outlook_hold(&decoder->outlook);
    hs_resize(&decoder->escape, &decoder->scores, (int64_t)chosen * scorer->output_count);
    if (scorer->score(scorer->payload, features->items, chosen, decoder->scores.items))
        hs_raise(&decoder->escape, HS_ERROR_SCORER, "the scorer failed");
    hs_poll(&decoder->escape);
}

static void feed_features(hs_decoder *decoder, const hs_scorer *scorer, const float *frames, int32_t count) {
    int32_t used = decoder->scores.count;
    for (int32_t frame = 0; frame < count; frame++, frames += scorer->feature_count) {
        hs_pause after = decoder->pause;
        const bool repeats = hs_pause_repeats(&after, pause_depth(decoder, scorer), frames);
        if (!repeats && used == decoder->scores.count) {
            score_block(decoder, scorer, frames, count - frame);
            used = 0;
        }
        if (!repeats) used += scorer->output_count;
        decoder->pause = after;
        hear(decoder, decoder->scores.items + used - scorer->output_count, repeats);
    }
}

static void feed_scores(hs_decoder *decoder, const float *scores, int32_t count) {
    for (int32_t frame = 0; frame < count; frame++, scores += decoder->network->settings.output_count)
        hear(decoder, scores, false);
    hs_outlook_hold(&decoder->outlook);
    decoder->pause = hs_first_pause();
}

void hs_feed(hs_decoder *decoder, const hs_scorer *scorer, const float *frames, int32_t frame_count) {
    if (scorer)
        feed_features(decoder, scorer, frames, frame_count);
    else
        feed_scores(decoder, frames, frame_count);
}
