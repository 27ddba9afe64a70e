/* Names a tune from its pitches, with a scorer of its own. tune.py does the same.
 *
 *     hsearch compile grammars/song.hsg --model scores:grammars/song.labels -o song.hsc
 *     cc tune.c $(pkg-config --cflags --libs hsearch) -o tune
 *     ./tune song.hsc 64 62 60 64 62 60 67 65 0 65 64 67 65 0 65 64
 */
#include <hsearch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NOTES = 128, MOST_FRAMES = 4096 };

typedef struct {
    int32_t count;
    float pitches[MOST_NOTES];
} scale;

static int score(void *payload, const float *heard, int32_t frame_count, float *scores) {
    const scale *notes = payload;
    for (int32_t frame = 0; frame < frame_count; frame++)
        for (int32_t note = 0; note < notes->count; note++) {
            float miss = heard[frame] - notes->pitches[note];
            *scores++ = -miss * miss;
        }
    return 0;
}

/* A note's MIDI number; 0 for silence. */
static float pitch_of(const char *label) {
    const char *semitones = "C D EF G A B", *note = strchr(semitones, label[0]);
    return note ? (float)(60 + (note - semitones)) : 0;
}

int main(int argument_count, char **arguments) {
    hs_compiled *compiled = NULL;
    hs_decoder *decoder = NULL;
    hs_error error;
    hs_result result;
    scale notes = {0};
    float heard[MOST_FRAMES];
    int32_t frame_count = 0;
    for (int index = 2; index < argument_count && frame_count < MOST_FRAMES; index++)
        heard[frame_count++] = strtof(arguments[index], NULL);

    hs_status status = hs_compiled_open(argument_count > 1 ? arguments[1] : "song.hsc", &compiled, &error);
    if (status == HS_OK) status = hs_compiled_decoder(compiled, NULL, &decoder, &error);
    if (status == HS_OK) {
        for (const char *label;
             notes.count < MOST_NOTES && (label = hs_compiled_label(compiled, notes.count));)
            notes.pitches[notes.count++] = pitch_of(label);
        hs_scorer scorer = {.size = sizeof scorer,
                            .payload = &notes,
                            .feature_count = 1,
                            .output_count = notes.count,
                            .score = score};
        status = hs_decoder_decode(decoder, &scorer, heard, frame_count, &result, &error);
    }
    if (status == HS_OK)
        printf("%s %.2f\n", result.text, result.score);
    else
        fprintf(stderr, "%s\n", error.message);
    hs_decoder_destroy(decoder);
    hs_compiled_destroy(compiled);
    return status == HS_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
