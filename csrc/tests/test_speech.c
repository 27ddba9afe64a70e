/* From samples to slots on a compiled file of write_case.py: on each instruction set, and on many
 * threads. */
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "check.h"

enum { THREADS = 32 };

static hs_compiled *compiled;
static int16_t *samples;
static size_t sample_count;

static void check_utterance(const hs_utterance *utterance) {
    const hs_result *result = &utterance->result;
    CHECK(result->outcome == HS_MATCH && strcmp(result->text, "turn on the kitchen light") == 0);
    CHECK(strcmp(result->intent, "lights") == 0 && result->confidence > 0.5);
    CHECK(result->slot_count == 2 && strcmp(result->slots[1].text, "kitchen") == 0);
}

static hs_status listen(const hs_compiled *file, hs_simd simd, double *score) {
    hs_compiled_info model = hs_compiled_describe(file);
    hs_decoder *decoder = NULL;
    hs_stream *stream = NULL;
    hs_scorer scorer = {0};
    hs_utterance utterance;
    hs_lattice lattice;
    model.options.simd = simd;
    hs_status status = hs_compiled_decoder(file, &model.options, &decoder, &error);
    if (!status) status = hs_decoder_keep_rivals(decoder, 30, 8, &error);
    if (!status) status = hs_compiled_scorer(file, false, simd, &scorer, &error);
    if (!status)
        status = hs_stream_create(decoder, &scorer, model.frontend, model.frontend_size, &model.stream,
                                  &stream, &error);
    if (!status) status = hs_stream_feed_int16(stream, samples, sample_count, &error);
    if (!status) hs_stream_finish(stream);
    if (!status) status = hs_stream_next(stream, &utterance, &error);
    if (!status) {
        check_utterance(&utterance);
        *score = utterance.result.score;
        status = hs_decoder_next_best(decoder, &utterance.result, &error);
    }
    if (!status) status = hs_decoder_lattice(decoder, NULL, &lattice, &error);
    hs_stream_destroy(stream);
    if (scorer.release) scorer.release(scorer.payload);
    hs_decoder_destroy(decoder);
    return status;
}

static void *listen_on_thread(void *score) {
    CHECK(listen(compiled, HS_SIMD_BEST, score) == HS_OK);
    return NULL;
}

static void check_threads(double expected) {
    pthread_t threads[THREADS];
    double scores[THREADS];
    for (int index = 0; index < THREADS; index++)
        CHECK(!pthread_create(&threads[index], NULL, listen_on_thread, &scores[index]));
    for (int index = 0; index < THREADS; index++)
        CHECK(!pthread_join(threads[index], NULL) && scores[index] == expected);
}

int main(int argument_count, char **arguments) {
    size_t size;
    void *content = read_file("home.hsc", &size);
    CHECK(hs_compiled_create(content, size - 1, &compiled, &error) == HS_ERROR_TABLES);
    CHECK(hs_compiled_open("absent.hsc", &compiled, &error) == HS_ERROR_FILE &&
          strstr(error.message, "absent.hsc"));
    CHECK(hs_compiled_create(content, size, &compiled, &error) == HS_OK);
    samples = read_file("kitchen_light.raw", &sample_count);
    sample_count /= sizeof *samples;

    double expected, score;
    CHECK(listen(compiled, HS_SIMD_BEST, &expected) == HS_OK);
    for (hs_simd simd = HS_SIMD_PORTABLE; simd <= HS_SIMD_AVX512; simd++)
        CHECK(!hs_simd_available(simd) ||
              (listen(compiled, simd, &score) == HS_OK && fabs(score - expected) < 1e-3 * fabs(expected)));
    if (argument_count > 1 && strcmp(arguments[1], "threads") == 0) check_threads(expected);

    hs_compiled_destroy(compiled);
    free(samples);
    free(content);
    return EXIT_SUCCESS;
}
