/* Prints each utterance in the 16-bit mono samples on standard input. listen.py does the same.
 *
 *     hsearch compile grammars/home.hsg -o home.hsc
 *     cc listen.c $(pkg-config --cflags --libs hsearch) -o listen
 *     arecord -q -t raw -f S16_LE -r 16000 | ./listen home.hsc
 */
#include <hsearch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static hs_error error;

static void check(hs_status status) {
    if (status == HS_OK) return;
    fprintf(stderr, "%s\n", error.message);
    exit(EXIT_FAILURE);
}

static void print(const hs_utterance *utterance, double frame_rate) {
    const hs_result *result = &utterance->result;
    if (result->outcome != HS_MATCH) return;
    printf("%s (%.2f)\n", result->text, result->confidence);
    for (const hs_node *node = result->nodes; node < result->nodes + result->node_count; node++)
        if (!node->filler && strcmp(node->level, "word") == 0)
            printf("  %.2f s %s\n", (double)(utterance->start_frame + node->start_frame) / frame_rate,
                   node->symbol);
    for (const hs_slot *slot = result->slots; slot < result->slots + result->slot_count; slot++)
        printf("  %s = %s\n", slot->name, slot->text);
    fflush(stdout);
}

static void print_ended(hs_stream *stream, double frame_rate) {
    for (hs_utterance utterance;; print(&utterance, frame_rate)) {
        check(hs_stream_next(stream, &utterance, &error));
        if (utterance.ended_by == HS_NOT_ENDED) return;
    }
}

int main(int argument_count, char **arguments) {
    hs_compiled *compiled;
    hs_decoder *decoder;
    hs_stream *stream;
    hs_scorer scorer;
    check(hs_compiled_open(argument_count > 1 ? arguments[1] : "home.hsc", &compiled, &error));
    hs_compiled_info model = hs_compiled_describe(compiled);
    check(hs_compiled_decoder(compiled, NULL, &decoder, &error));
    check(hs_compiled_scorer(compiled, false, HS_SIMD_BEST, &scorer, &error));
    check(hs_stream_create(decoder, &scorer, model.frontend, model.frontend_size, &model.stream, &stream,
                           &error));

    int16_t samples[320];
    for (size_t count; (count = fread(samples, sizeof *samples, sizeof samples / sizeof *samples, stdin));) {
        check(hs_stream_feed_int16(stream, samples, count, &error));
        print_ended(stream, model.stream.frame_rate);
    }
    hs_stream_finish(stream);
    print_ended(stream, model.stream.frame_rate);

    hs_stream_destroy(stream);
    scorer.release(scorer.payload);
    hs_decoder_destroy(decoder);
    hs_compiled_destroy(compiled);
    return EXIT_SUCCESS;
}
