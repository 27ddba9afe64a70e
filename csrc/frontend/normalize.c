#include "frontend/normalize.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A running mean trusts the model's initial mean as much as PRIOR_FRAMES frames, and forgets with a time
 * constant of MEMORY_FRAMES. */
enum { PRIOR_FRAMES = 100, MEMORY_FRAMES = 800 };

#define VARIANCE_FLOOR 1e-6
#define MOST_QUIET_PER_LOUD 0.5
/* From the quiet level to the loud. It is below half, as weak consonants are speech too. */
#define SPLIT_HEIGHT 0.4
enum { SPLITTING_ROUNDS = 5 };

static bool audible(const float *frame) {
    return frame[0] >= 0;
}

bool hs_normalizer_allocate(hs_normalizer *normalizer, const hs_frontend_tables *tables) {
    normalizer->mean = calloc(tables->settings.cepstrum_count, sizeof(double));
    normalizer->statistics = calloc(tables->settings.cepstrum_count, sizeof(double));
    return normalizer->mean && normalizer->statistics;
}

void hs_normalizer_free(hs_normalizer *normalizer) {
    free(normalizer->mean);
    free(normalizer->statistics);
}

void hs_normalizer_reset(hs_normalizer *normalizer, const hs_frontend_tables *tables) {
    for (int at = 0; at < tables->settings.cepstrum_count; at++)
        normalizer->mean[at] = tables->initial_mean[at];
    normalizer->frames_seen = PRIOR_FRAMES;
}

/* How the audible frames count in an utterance's statistics. */
typedef struct {
    double threshold; /* of the first coefficient, between quiet frames and loud ones */
    double quiet_weight;
} weighting;

/* A model expects a mean over speech with short pauses. Long silences would drag it far from that, so the
 * frames are split in two by loudness (2-means), and the quiet ones get no more than their usual share. */
static weighting weigh_frames(const float *cepstra, size_t frame_count, int width) {
    const float *end = cepstra + frame_count * width;
    double levels[2] = {INFINITY, 0}, counts[2] = {0}, threshold = 0;
    for (const float *frame = cepstra; frame < end; frame += width) {
        if (!audible(frame)) continue;
        levels[0] = frame[0] < levels[0] ? frame[0] : levels[0];
        levels[1] = frame[0] > levels[1] ? frame[0] : levels[1];
    }
    for (int round = 0; round < SPLITTING_ROUNDS; round++) {
        double sums[2] = {0};
        threshold = levels[0] + SPLIT_HEIGHT * (levels[1] - levels[0]);
        counts[0] = counts[1] = 0;
        for (const float *frame = cepstra; frame < end; frame += width) {
            if (!audible(frame)) continue;
            sums[frame[0] > threshold] += frame[0];
            counts[frame[0] > threshold]++;
        }
        if (!counts[0] || !counts[1]) return (weighting){0, 1};
        for (int side = 0; side < 2; side++) levels[side] = sums[side] / counts[side];
    }
    return (weighting){threshold, fmin(1, MOST_QUIET_PER_LOUD * counts[1] / counts[0])};
}

/* Averages the coefficients or their squares over the audible frames. Returns their weight in all. */
static double average(const float *cepstra, size_t frame_count, int width, weighting weights, bool squares,
                      double *averages) {
    double total = 0;
    memset(averages, 0, width * sizeof *averages);
    for (const float *frame = cepstra; frame < cepstra + frame_count * width; frame += width) {
        if (!audible(frame)) continue;
        double weight = frame[0] > weights.threshold ? 1 : weights.quiet_weight;
        total += weight;
        for (int at = 0; at < width; at++)
            averages[at] += weight * (squares ? (double)frame[at] * frame[at] : frame[at]);
    }
    for (int at = 0; at < width && total > 0; at++) averages[at] /= total;
    return total;
}

void hs_normalizer_measure(hs_normalizer *normalizer, const hs_frontend_tables *tables, const float *cepstra,
                           size_t frame_count, const float *prior, int prior_frames) {
    int width = tables->settings.cepstrum_count;
    double *mean = normalizer->mean, *scale = normalizer->statistics;
    weighting weights = weigh_frames(cepstra, frame_count, width);
    double heard = average(cepstra, frame_count, width, weights, false, mean);

    bool scaled =
        tables->settings.normalize_variance && average(cepstra, frame_count, width, weights, true, scale);
    for (int at = 0; at < width; at++) {
        scale[at] = scaled ? 1 / sqrt(fmax(scale[at] - mean[at] * mean[at], VARIANCE_FLOOR)) : 1;
        double total = fmax(heard + prior_frames, at ? tables->settings.fewest_frames : 0);
        double own_share = heard > 0 ? heard / total : 0;
        mean[at] = own_share * mean[at] + (1 - own_share) * prior[at];
    }
}

void hs_normalizer_apply(const hs_normalizer *normalizer, const hs_frontend_tables *tables, float *cepstra,
                         size_t frame_count) {
    int width = tables->settings.cepstrum_count;
    const double *mean = normalizer->mean, *scale = normalizer->statistics;
    for (float *frame = cepstra; frame < cepstra + frame_count * width; frame += width)
        for (int at = 0; at < width; at++) frame[at] = (float)((frame[at] - mean[at]) * scale[at]);
}

void hs_normalize_utterance(hs_normalizer *normalizer, const hs_frontend_tables *tables, float *cepstra,
                            size_t frame_count) {
    hs_normalizer_measure(normalizer, tables, cepstra, frame_count, tables->initial_mean,
                          tables->settings.prior_frames);
    hs_normalizer_apply(normalizer, tables, cepstra, frame_count);
}

void hs_normalize_running(hs_normalizer *normalizer, const hs_frontend_tables *tables, float *cepstra,
                          size_t frame_count) {
    int width = tables->settings.cepstrum_count;
    double *mean = normalizer->mean;
    for (float *frame = cepstra; frame < cepstra + frame_count * width; frame += width) {
        if (audible(frame) && normalizer->frames_seen < MEMORY_FRAMES) normalizer->frames_seen++;
        double share = audible(frame) ? 1. / normalizer->frames_seen : 0;
        for (int at = 0; at < width; at++) {
            mean[at] += share * (frame[at] - mean[at]);
            frame[at] = (float)(frame[at] - mean[at]);
        }
    }
}
