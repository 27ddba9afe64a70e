/* Decodes the case of write_case.py through the public header alone. */
#include <math.h>
#include <string.h>

#include "check.h"

enum { OUTPUTS = 5, FRAMES = 11 };

typedef struct {
    float offset;
    bool fails;
} shift;

static int score_shifted(void *payload, const float *features, int32_t frame_count, float *scores) {
    const shift *by = payload;
    for (int32_t i = 0; i < frame_count * OUTPUTS; i++) scores[i] = features[i] + by->offset;
    return by->fails;
}

static const hs_node *find_node(const hs_result *result, const char *symbol) {
    for (int32_t i = 0; i < result->node_count; i++)
        if (strcmp(result->nodes[i].symbol, symbol) == 0) return &result->nodes[i];
    return NULL;
}

static void check_result(const hs_result *result, float offset) {
    /* Each frame scores -1 and then stays or leaves at 0.5. So do the choice of "up" and both pauses. */
    double expected = FRAMES * (offset - 1.0) + (FRAMES + 3) * log(0.5);
    CHECK(result->outcome == HS_MATCH);
    CHECK(fabs(result->score - expected) < 1e-3);
    CHECK(strcmp(result->text, "go up") == 0 && strcmp(result->intent, "move") == 0);
    CHECK(result->slot_count == 1 && strcmp(result->slots[0].name, "direction") == 0);
    CHECK(result->slots[0].type == HS_SLOT_INTEGER && result->slots[0].number == 1);

    const hs_node *go = find_node(result, "go"), *pause = find_node(result, "pause");
    CHECK(go && go->start_frame == 2 && go->end_frame == 6);
    CHECK(strcmp(result->nodes[go->parent].symbol, "move") == 0);
    CHECK(pause && pause->filler);
}

static void decode_in_every_way(hs_decoder *decoder, const float *frames) {
    shift by = {.offset = -2};
    hs_scorer scorer = {.size = sizeof scorer,
                        .payload = &by,
                        .feature_count = OUTPUTS,
                        .output_count = OUTPUTS,
                        .score = score_shifted};
    hs_result result;

    CHECK(hs_decoder_decode(decoder, NULL, frames, FRAMES, &result, &error) == HS_OK);
    check_result(&result, 0);

    by.fails = true;
    CHECK(hs_decoder_decode(decoder, &scorer, frames, FRAMES, &result, &error) == HS_ERROR_SCORER);
    by.fails = false;
    CHECK(hs_decoder_decode(decoder, &scorer, frames, FRAMES, &result, &error) == HS_OK);
    check_result(&result, by.offset);

    for (int32_t piece = 1; piece <= FRAMES; piece++) {
        for (int32_t done = 0; done < FRAMES; done += piece) {
            int32_t count = piece < FRAMES - done ? piece : FRAMES - done;
            CHECK(hs_decoder_feed(decoder, &scorer, frames + done * OUTPUTS, count, &error) == HS_OK);
        }
        CHECK(hs_decoder_finish(decoder, &result, &error) == HS_OK);
        check_result(&result, by.offset);
    }

    CHECK(hs_decoder_decode(decoder, NULL, frames, 1, &result, &error) == HS_OK);
    CHECK(result.outcome == HS_NO_MATCH);
}

/* The case's last frame is quiet, so repeating it makes a pause. */
static void decode_as_a_stream(hs_decoder *decoder, const float *frames) {
    enum { PERIOD = 100, ROUNDS = 3 };
    hs_stream_options options = hs_stream_defaults();
    hs_stream *stream;
    hs_utterance utterance;
    hs_partial partial;
    int heard = 0, foreseen = 0;
    CHECK(hs_stream_create(decoder, NULL, NULL, 0, &options, &stream, &error) == HS_OK);
    CHECK(hs_stream_feed(stream, frames, 1, &error) == HS_ERROR_ARGUMENT);
    for (int frame = 0; frame < ROUNDS * PERIOD; frame++) {
        int row = frame % PERIOD < FRAMES ? frame % PERIOD : FRAMES - 1;
        CHECK(hs_stream_feed_frames(stream, frames + row * OUTPUTS, 1, &error) == HS_OK);
        CHECK(hs_stream_partial(stream, &partial, &error) == HS_OK);
        foreseen += strcmp(partial.text, "go up") == 0;
        CHECK(hs_stream_next(stream, &utterance, &error) == HS_OK);
        if (utterance.ended_by == HS_NOT_ENDED) continue;
        CHECK(utterance.ended_by == HS_ENDED_BY_COMPLETE && strcmp(utterance.result.text, "go up") == 0);
        CHECK(utterance.start_frame + find_node(&utterance.result, "go")->start_frame ==
              heard++ * PERIOD + 2);
    }
    hs_stream_finish(stream);
    CHECK(hs_stream_next(stream, &utterance, &error) == HS_OK && utterance.ended_by == HS_NOT_ENDED);
    CHECK(heard == ROUNDS && foreseen > 0);
    hs_stream_destroy(stream);
}

int main(void) {
    size_t table_size, frame_size;
    void *tables = read_file("case.tables", &table_size);
    float *frames = read_file("case.scores", &frame_size);
    CHECK(frame_size == sizeof(float[FRAMES][OUTPUTS]));

    hs_network *network;
    CHECK(hs_network_create(tables, table_size / 2, &network, &error) == HS_ERROR_TABLES);
    CHECK(hs_network_create(tables, table_size, &network, &error) == HS_OK);

    hs_options usual = hs_network_options(network), cramped = usual;
    cramped.cache_bytes = 1;
    cramped.block_frames = 2;
    const hs_options *choices[] = {&usual, &cramped};
    for (int i = 0; i < 2; i++) {
        hs_decoder *decoder;
        CHECK(hs_decoder_create(network, choices[i], &decoder, &error) == HS_OK);
        decode_in_every_way(decoder, frames);
        decode_as_a_stream(decoder, frames);
        hs_decoder_destroy(decoder);
    }

    hs_network_destroy(network);
    free(frames);
    free(tables);
    return EXIT_SUCCESS;
}
