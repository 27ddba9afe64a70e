/* Fails each allocation of each call in turn, on a case of write_case.py. The call must report it. Then all
 * is destroyed, and the address sanitizer looks for leaks; or the step is taken again with the same handles,
 * and must give what it gives with no failure. */
#include <math.h>
#include <string.h>

#include "check.h"
#include "train/training.h"

enum { MOST_VALUES = 4096, MOST_SECONDS = 1, LIST_PART = 0 };

/* The linker sends the library's allocations here. */
static long allocations_left = -1;

#define WRAP(name, parameters, arguments)                                                                    \
    void *__real_##name parameters;                                                                          \
    void *__wrap_##name parameters {                                                                         \
        return allocations_left-- ? __real_##name arguments : NULL;                                          \
    }
WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *items, size_t size), (items, size))
WRAP(aligned_alloc, (size_t alignment, size_t size), (alignment, size))

#define TRY(call)                                                                                            \
    do {                                                                                                     \
        hs_status status = (call);                                                                           \
        if (status != HS_OK) return status;                                                                  \
    } while (0)

typedef struct {
    void *bytes;
    size_t size;
} content;

/* Those that the case lacks are empty. */
static struct {
    char path[64];
    content heard, list, hotwords, tables, mixtures;
    size_t cache_bytes; /* small, so that flushes fail too */
} inputs;

typedef struct {
    hs_compiled *compiled;
    hs_compiled_info model;
    hs_decoder *decoder;
    hs_scorer scorer;
    hs_frontend *frontend;
    hs_stream *stream;
    hs_network *network;
    hs_mixtures *mixtures;
    hs_trainer *trainer;
    float features[MOST_VALUES];
    const float *frames;
    int32_t frame_count, width;
    double digest; /* of all results */
} run;

static const hs_scorer *scorer_of(const run *own) {
    return own->scorer.size ? &own->scorer : NULL;
}

static void note(run *own, const hs_result *result) {
    own->digest += result->outcome != HS_MATCH ? 1 : result->score + result->confidence + result->node_count;
}

static hs_status load(run *own) {
    if (!own->compiled) TRY(hs_compiled_open(inputs.path, &own->compiled, &error));
    own->model = hs_compiled_describe(own->compiled);
    hs_status scoring =
        own->scorer.size ? HS_OK : hs_compiled_scorer(own->compiled, false, 0, &own->scorer, &error);
    if (scoring != HS_ERROR_ARGUMENT) TRY(scoring); /* some cases have none */
    hs_options options = own->model.options;
    options.reject = 0;
    options.cache_bytes = inputs.cache_bytes;
    if (own->scorer.score_segments) options.search = HS_SEARCH_SEGMENTAL;
    return hs_compiled_decoder(own->compiled, &options, &own->decoder, &error);
}

static hs_status make_frames(run *own) {
    const size_t value_count = inputs.heard.size / sizeof(float);
    own->width = scorer_of(own) ? own->scorer.feature_count : own->model.output_count;
    own->frames = inputs.heard.bytes;
    own->frame_count = (int32_t)value_count / own->width;
    if (!own->model.frontend) return HS_OK;
    if (!own->frontend)
        TRY(hs_frontend_create(own->model.frontend, own->model.frontend_size, own->model.stream.normalization,
                               0, &own->frontend, &error));
    hs_frontend_reset(own->frontend);
    TRY(hs_frontend_feed(own->frontend, inputs.heard.bytes, value_count, &error));
    TRY(hs_frontend_finish(own->frontend, &error));
    own->frames = own->features;
    own->frame_count = (int32_t)hs_frontend_read(own->frontend, own->features, MOST_VALUES / own->width);
    return HS_OK;
}

static hs_status change_decoder(run *own) {
    if (!inputs.list.size) return HS_OK;
    TRY(hs_decoder_set_part(own->decoder, LIST_PART, inputs.list.bytes, inputs.list.size, &error));
    TRY(hs_decoder_set_hotwords(own->decoder, inputs.hotwords.bytes, inputs.hotwords.size, &error));
    return hs_decoder_allow_intent(own->decoder, "say", true, &error);
}

static hs_status decode(run *own) {
    hs_result result;
    TRY(hs_decoder_decode(own->decoder, scorer_of(own), own->frames, own->frame_count, &result, &error));
    CHECK(result.outcome == HS_MATCH);
    note(own, &result);
    return HS_OK;
}

static hs_status decode_in_pieces(run *own) {
    hs_result result;
    if (own->scorer.score_segments) return HS_OK;
    for (int32_t frame = 0; frame < own->frame_count; frame++)
        TRY(hs_decoder_feed(own->decoder, scorer_of(own), own->frames + frame * own->width, 1, &error));
    TRY(hs_decoder_finish(own->decoder, &result, &error));
    note(own, &result);
    return HS_OK;
}

static hs_status turn_to_stack_search(run *own) {
    if (!own->scorer.score_segments) return HS_OK;
    hs_options options = own->model.options;
    options.search = HS_SEARCH_STACK;
    options.reject = 0;
    hs_decoder *decoder;
    TRY(hs_compiled_decoder(own->compiled, &options, &decoder, &error));
    hs_decoder_destroy(own->decoder);
    own->decoder = decoder;
    return HS_OK;
}

static hs_status list_rivals(run *own) {
    static double scores[MOST_VALUES], posteriors[MOST_VALUES], derivatives[MOST_VALUES];
    hs_result result;
    hs_lattice lattice;
    double expected;
    TRY(hs_decoder_keep_rivals(own->decoder, 10, 3, &error));
    TRY(decode(own));
    for (int rank = 0; rank < 3; rank++) {
        TRY(hs_decoder_next_best(own->decoder, &result, &error));
        note(own, &result);
    }
    TRY(hs_decoder_lattice(own->decoder, NULL, &lattice, &error));
    CHECK(lattice.arc_count <= MOST_VALUES);
    TRY(hs_lattice_posteriors(&lattice, scores, posteriors, &error));
    TRY(hs_lattice_expected_accuracy(&lattice, posteriors, posteriors, &expected, derivatives, &error));
    own->digest += lattice.arc_count + expected;
    return hs_decoder_keep_rivals(own->decoder, 0, 1, &error);
}

static hs_status drain(run *own) {
    hs_partial partial;
    for (hs_utterance utterance;; note(own, &utterance.result)) {
        TRY(hs_stream_next(own->stream, &utterance, &error));
        if (utterance.ended_by == HS_NOT_ENDED) return hs_stream_partial(own->stream, &partial, &error);
    }
}

static hs_status feed_stream(run *own) {
    TRY(own->model.frontend
            ? hs_stream_feed(own->stream, inputs.heard.bytes, inputs.heard.size / sizeof(float), &error)
            : hs_stream_feed_frames(own->stream, own->frames, (size_t)own->frame_count, &error));
    return drain(own);
}

/* A failure drops an utterance, so the results are those of a new stream. The old one must go on first. */
static hs_status stream(run *own) {
    if (own->scorer.score_segments) return HS_OK;
    const double digest = own->digest;
    if (own->stream) {
        hs_status status = feed_stream(own);
        CHECK(status == HS_OK || strstr(error.message, "already finished"));
        hs_stream_finish(own->stream);
        CHECK(drain(own) == HS_OK);
        hs_stream_destroy(own->stream);
    }
    own->digest = digest;
    hs_stream_options options = own->model.stream;
    options.maximum = MOST_SECONDS;
    TRY(hs_stream_create(own->decoder, scorer_of(own), own->model.frontend, own->model.frontend_size,
                         &options, &own->stream, &error));
    for (int round = 0; round < (own->model.frontend ? 3 : 1); round++) TRY(feed_stream(own));
    hs_stream_finish(own->stream);
    return drain(own);
}

static hs_status train(run *own) {
    static float scores[MOST_VALUES];
    if (!inputs.tables.size) return HS_OK;
    if (!own->network) TRY(hs_network_create(inputs.tables.bytes, inputs.tables.size, &own->network, &error));
    if (!own->mixtures)
        TRY(hs_mixtures_create(inputs.mixtures.bytes, inputs.mixtures.size, 0, &own->mixtures, &error));
    if (!own->trainer) TRY(hs_trainer_create(&own->trainer, &error));
    hs_state_graph graph;
    TRY(hs_trainer_unfold(own->trainer, own->network, inputs.list.bytes, inputs.list.size, &graph, &error));
    const hs_occupancy cell = {0};
    TRY(hs_trainer_score(own->trainer, own->mixtures, own->frames, own->frame_count, &cell, 1, scores,
                         &error));
    for (int is_viterbi = 0; is_viterbi < 2; is_viterbi++) {
        hs_alignment alignment;
        TRY(hs_trainer_align(own->trainer, &graph, own->mixtures, own->frames, own->frame_count, own->width,
                             &(hs_trainer_options){500, 1, is_viterbi}, &alignment, &error));
        CHECK(isfinite(alignment.score));
        own->digest += scores[0] + alignment.score + alignment.occupancy_count;
    }
    return HS_OK;
}

static void destroy(run *own) {
    hs_stream_destroy(own->stream);
    hs_frontend_destroy(own->frontend);
    if (own->scorer.release) own->scorer.release(own->scorer.payload);
    hs_decoder_destroy(own->decoder);
    hs_compiled_destroy(own->compiled);
    hs_trainer_destroy(own->trainer);
    hs_mixtures_destroy(own->mixtures);
    hs_network_destroy(own->network);
}

static double take_steps(long failing, bool goes_on) {
    hs_status (*const steps[])(run *) = {
        load,   make_frames,          decode, change_decoder, decode_in_pieces, list_rivals,
        stream, turn_to_stack_search, decode, train};
    run own = {0};
    allocations_left = failing;
    for (size_t index = 0; index < sizeof steps / sizeof *steps; index++) {
        const double digest = own.digest;
        const bool was_due = allocations_left >= 0;
        hs_status status = steps[index](&own);
        CHECK(status == (was_due && allocations_left < 0 ? HS_ERROR_MEMORY : HS_OK));
        if (status == HS_OK) continue;
        CHECK(strcmp(error.message, "out of memory") == 0);
        if (!goes_on) break;
        own.digest = digest;
        CHECK(steps[index](&own) == HS_OK);
    }
    destroy(&own);
    return own.digest;
}

static content read_input(const char *name, const char *suffix) {
    char path[64];
    snprintf(path, sizeof path, "%s.%s", name, suffix);
    content found;
    found.bytes = read_file(path, &found.size);
    return found;
}

int main(int argument_count, char **arguments) {
    CHECK(argument_count == 2);
    const char *name = arguments[1];
    snprintf(inputs.path, sizeof inputs.path, "%s.hsc", name);
    inputs.cache_bytes = strcmp(name, "large_ngram") == 0 ? 400000 : 4000;
    inputs.heard = read_input(name, "heard");
    inputs.list = read_input(name, "list");
    inputs.hotwords = read_input(name, "hotwords");
    inputs.tables = read_input(name, "tables");
    inputs.mixtures = read_input(name, "mixtures");

    const double expected = take_steps(-1, true);
    const long allocation_count = -1 - allocations_left;
    CHECK(allocation_count > 30 && isfinite(expected));
    fprintf(stderr, "failing each of %ld allocations\n", allocation_count);
    for (long failing = 0; failing < allocation_count; failing++) {
        take_steps(failing, false);
        CHECK(take_steps(failing, true) == expected);
    }
    return EXIT_SUCCESS;
}
