/* The public calls: a decoder's life, its tries at an utterance, and the search into a result. */
#include "decoder/decoder.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "lattice/contenders.h"

hs_status hs_decoder_create(const hs_network *network, const hs_options *options, hs_decoder **created,
                            hs_error *error) {
    if (!(options->beam > 0 && options->token_beam > 0) || options->max_active < 1 ||
        options->block_frames < 1)
        return hs_fail(error, HS_ERROR_ARGUMENT,
                       "beam, token_beam, max_active and block_frames must be above 0");
    if (!(options->lookahead >= 0 && options->lookahead <= 100))
        return hs_fail(error, HS_ERROR_ARGUMENT, "lookahead must be from 0 to 100");
    if (!(options->reject >= 0 && options->reject <= 1))
        return hs_fail(error, HS_ERROR_ARGUMENT, "reject must be from 0 to 1");
    if (options->max_depth < 0 || options->max_depth > 4096)
        return hs_fail(error, HS_ERROR_ARGUMENT, "max_depth must be from 0 to 4096");
    if (options->search != HS_SEARCH_VITERBI && !network->settings.single_frames)
        return hs_fail(error, HS_ERROR_ARGUMENT, "these tables were compiled for the Viterbi search only");
    hs_simd simd = options->simd;
    if (hs_simd_resolve(&simd, error) != HS_OK) return HS_ERROR_ARGUMENT;
    hs_decoder *decoder = calloc(1, sizeof *decoder);
    if (!decoder) return hs_fail_memory(error);
    decoder->network = network;
    decoder->options = *options;
    decoder->search.kernels = HS_CHOOSE_KERNELS(hs_instance_kernels, simd);
    decoder->unfolding.search = &decoder->search;
    decoder->search.cache_bytes = options->cache_bytes;
    decoder->outlook =
        (hs_outlook){.network = network, .kernels = HS_CHOOSE_KERNELS(hs_outlook_kernels, simd)};
    decoder->sieve =
        (hs_sieve){.search = &decoder->search, .kernels = HS_CHOOSE_KERNELS(hs_sieve_kernels, simd)};
    decoder->stacks = (hs_stacks){.search = &decoder->search,
                                  .segments = {.escape = &decoder->escape,
                                               .kernels = decoder->outlook.kernels,
                                               .output_count = network->settings.output_count}};
    decoder->builder = (hs_builder){.escape = &decoder->escape, .network = network, .trace = &decoder->trace};
    if (!hs_chain_init(&decoder->search.space.chain, network, options, &decoder->escape)) {
        hs_decoder_destroy(decoder);
        return hs_fail_memory(error);
    }
    *created = decoder;
    return HS_OK;
}

void hs_decoder_destroy(hs_decoder *decoder) {
    if (!decoder) return;
    hs_search_free(&decoder->search);
    hs_builder_free(&decoder->builder);
    hs_outlook_free(&decoder->outlook);
    free(decoder->trace.items);
    hs_sieve_free(&decoder->sieve);
    hs_stacks_free(&decoder->stacks);
    hs_unfolding_free(&decoder->unfolding);
    hs_nbest_free(&decoder->nbest);
    hs_determinizer_free(&decoder->determinizer);
    free(decoder->chosen_features.items);
    free(decoder->scores.items);
    free(decoder);
}

void hs_decoder_set_interrupt(hs_decoder *decoder, hs_interrupt interrupt, void *payload) {
    decoder->escape.interrupt = interrupt;
    decoder->escape.payload = payload;
}

hs_status hs_abandon(hs_decoder *decoder) {
    hs_search *search = &decoder->search;
    hs_space_flush(&search->space);
    search->instances.count = 0;
    search->bytes_after_flush = 0;
    search->space.chain.recording = decoder->in_utterance = decoder->has_trellis = false;
    return decoder->escape.status;
}

/* What one try at an utterance prunes by. */
typedef struct {
    hs_pruning pruning;
    float lookahead, token_beam;
} try_settings;

static try_settings usual_try(const hs_options *options) {
    if (options->exact) return (try_settings){{INFINITY, 0, INT32_MAX, false}, 0, INFINITY};
    hs_pruning pruning = {options->beam, options->min_active, options->max_active, true};
    return (try_settings){pruning, options->lookahead, options->token_beam};
}

/* Under a CTC model or a large n-gram, twice the width is nearly always enough, and far cheaper than no beam.
 */
static try_settings wider_try(const hs_options *options) {
    try_settings settings = usual_try(options);
    settings.pruning.beam *= 2;
    settings.token_beam *= 2;
    return settings;
}

static bool has_large_ngram(const hs_decoder *decoder) {
    return decoder->search.space.chain.watched_part < decoder->network->settings.part_count;
}

/* It has no beam, so only its cap bounds its cost. A short input can afford a higher one, unless a large
 * n-gram would fill it with new histories. */
static try_settings last_try(const hs_decoder *decoder, int32_t frame_count) {
    enum { LEAST_CAP = 20000, UPDATES = 50000000, DEAR_UPDATES = 200000 };
    const hs_network *network = decoder->network;
    bool has_garbage = network->levels[network->settings.text_level].settings.garbage >= 0;
    bool is_dear =
        decoder->options.search != HS_SEARCH_VITERBI || network->settings.blank >= 0 || has_garbage;
    int32_t updates = has_large_ngram(decoder) ? 0 : UPDATES;
    int32_t cap = is_dear ? DEAR_UPDATES / frame_count : HS_MAX(LEAST_CAP, updates / frame_count);
    return (try_settings){{INFINITY, 0, HS_MAX(decoder->options.max_active, cap), false}, 0, INFINITY};
}

static float contender_beam(const hs_decoder *decoder) {
    return decoder->options.search == HS_SEARCH_VITERBI ? hs_contender_beam(decoder->network) : 0;
}

static void start(hs_decoder *decoder, try_settings settings) {
    hs_search_start(&decoder->search, settings.pruning);
    hs_outlook_start(&decoder->outlook, &decoder->escape, settings.lookahead);
    hs_sieve_start(&decoder->sieve, settings.token_beam);
    hs_trace_start(&decoder->trace, &decoder->escape);
    decoder->pause = hs_first_pause();
    decoder->in_utterance = true;
    decoder->has_trellis = false;
    decoder->search.rivals.beam = decoder->rival_beam > 0 ? decoder->rival_beam : contender_beam(decoder);
    decoder->builder.contenders.count = 0;
    decoder->search.rivals.most_per_marker = decoder->rival_beam > 0 ? decoder->max_markers - 1 : INT32_MAX;
    decoder->search.rivals.noted.count = 0;
}

static void check_scorer(hs_decoder *decoder, const hs_scorer *scorer) {
    if (scorer && scorer->output_count != decoder->network->settings.output_count)
        hs_raise(&decoder->escape, HS_ERROR_ARGUMENT,
                 "the scorer's outputs are not as many as the model's labels");
    if (hs_scores_segments(scorer) && decoder->options.search == HS_SEARCH_VITERBI)
        hs_raise(&decoder->escape, HS_ERROR_ARGUMENT,
                 "a scorer of segments needs the segmental or stack search");
}

static hs_result conclude(hs_decoder *decoder, int32_t last_marker) {
    if (last_marker < 0) return hs_nothing(HS_NO_MATCH);
    if (decoder->search.rivals.beam > 0) {
        hs_build_trellis(&decoder->unfolding.trellis, &decoder->search);
        decoder->has_trellis = decoder->rival_beam > 0;
        decoder->has_nbest = false;
        decoder->unfolded_level = -1;
    }
    if (contender_beam(decoder) > 0) {
        decoder->unfolded_level = decoder->network->settings.text_level;
        hs_unfold(&decoder->unfolding, decoder->unfolded_level);
        hs_find_contenders(&decoder->builder, &decoder->unfolding);
    }
    return hs_build_result(&decoder->builder, &decoder->search, last_marker);
}

static hs_result finish(hs_decoder *decoder) {
    hs_search_ready_frames(decoder, true);
    decoder->in_utterance = false;
    if (decoder->search.frame == 0 || !(decoder->sieve.has_heard || decoder->options.exact))
        return hs_nothing(HS_NO_INPUT);
    hs_sieve_finish(&decoder->sieve, decoder->outlook.lanes.items);
    int32_t last_marker = hs_search_finish(&decoder->search);
    if (last_marker >= 0 && decoder->search.rivals.beam > 0)
        hs_note_final_rivals(&decoder->search, last_marker);
    return conclude(decoder, last_marker);
}

/* Rivals are the paths that A* would never get to, so with them the stacks are taken in order. */
static hs_result search_segments(hs_decoder *decoder, const hs_scorer *scorer, const float *frames,
                                 int32_t frame_count) {
    const hs_options *options = &decoder->options;
    hs_stacks *stacks = &decoder->stacks;
    decoder->in_utterance = false;
    if (frame_count == 0) return hs_nothing(HS_NO_INPUT);
    stacks->is_best_first = options->search == HS_SEARCH_STACK && !decoder->network->settings.can_gain &&
                            !decoder->search.space.chain.hotwords.symbol_count && !decoder->rival_beam;
    hs_segments_start(&stacks->segments, scorer, frames, frame_count, options->block_frames,
                      stacks->is_best_first ? options->cache_bytes : 0);
    int32_t last_marker = hs_stacks_search(stacks);
    hs_resize(&decoder->escape, &decoder->trace, stacks->segments.bounds.count);
    for (int32_t frame = 0; frame < decoder->trace.count; frame++)
        decoder->trace.items[frame] = (hs_baselines){stacks->segments.bounds.items[frame], -INFINITY};
    return conclude(decoder, last_marker);
}

static void reject_if_doubtful(hs_decoder *decoder, hs_result *result) {
    const float confidence = result->confidence;
    if (result->outcome != HS_MATCH || confidence >= decoder->options.reject) return;
    *result = hs_nothing(HS_NO_MATCH);
    result->confidence = confidence;
    decoder->has_trellis = false;
}

hs_status hs_decoder_feed(hs_decoder *decoder, const hs_scorer *scorer, const float *frames,
                          int32_t frame_count, hs_error *error) {
    decoder->escape.error = error;
    if (setjmp(decoder->escape.jump)) return hs_abandon(decoder);
    if (decoder->options.search != HS_SEARCH_VITERBI)
        return hs_fail(error, HS_ERROR_ARGUMENT,
                       "the segmental and stack searches take only whole utterances");
    check_scorer(decoder, scorer);
    if (!decoder->in_utterance) start(decoder, usual_try(&decoder->options));
    hs_feed(decoder, scorer, frames, frame_count);
    return HS_OK;
}

hs_status hs_decoder_finish(hs_decoder *decoder, hs_result *result, hs_error *error) {
    decoder->escape.error = error;
    if (setjmp(decoder->escape.jump)) return hs_abandon(decoder);
    if (!decoder->in_utterance) start(decoder, usual_try(&decoder->options));
    *result = finish(decoder);
    reject_if_doubtful(decoder, result);
    return HS_OK;
}

static hs_status attempt(hs_decoder *decoder, try_settings settings, const hs_scorer *scorer,
                         const float *frames, int32_t frame_count, hs_result *result) {
    if (setjmp(decoder->escape.jump)) return hs_abandon(decoder);
    check_scorer(decoder, scorer);
    start(decoder, settings);
    if (decoder->options.search == HS_SEARCH_VITERBI) {
        hs_feed(decoder, scorer, frames, frame_count);
        *result = finish(decoder);
    } else {
        *result = search_segments(decoder, scorer, frames, frame_count);
    }
    return HS_OK;
}

static hs_status find_path(hs_decoder *decoder, const hs_scorer *scorer, const float *frames,
                           int32_t frame_count, hs_result *result) {
    const hs_options *options = &decoder->options;
    hs_status status = attempt(decoder, usual_try(options), scorer, frames, frame_count, result);
    if (status != HS_OK || result->outcome != HS_NO_MATCH || options->exact) return status;
    if (decoder->network->settings.blank >= 0 || has_large_ngram(decoder))
        status = attempt(decoder, wider_try(options), scorer, frames, frame_count, result);
    if (status != HS_OK || result->outcome != HS_NO_MATCH) return status;
    return attempt(decoder, last_try(decoder, frame_count), scorer, frames, frame_count, result);
}

hs_status hs_decoder_decode(hs_decoder *decoder, const hs_scorer *scorer, const float *frames,
                            int32_t frame_count, hs_result *result, hs_error *error) {
    decoder->escape.error = error;
    hs_status status = find_path(decoder, scorer, frames, frame_count, result);
    if (status == HS_OK) reject_if_doubtful(decoder, result);
    return status;
}

const float *hs_decoder_cues(const hs_decoder *decoder, int32_t *row_count) {
    *row_count = decoder->builder.cues.count / HS_CUE_COUNT;
    return decoder->builder.cues.items;
}
