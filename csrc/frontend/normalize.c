#include "frontend/normalize.h"

#include <math.h>
#include <string.h>

/* A running mean trusts the model's initial mean as much as PRIOR_FRAMES frames, and forgets with a time
 * constant of MEMORY_FRAMES. */
enum { PRIOR_FRAMES = 100, MEMORY_FRAMES = 800 };

#define VARIANCE_FLOOR 1e-6

static bool audible(const float *frame) {
    return frame[0] >= 0;
}

void hs_normalizer_reset(hs_normalizer *normalizer, const hs_frontend_tables *tables) {
    for (int at = 0; at < tables->settings.cepstrum_count; at++)
        normalizer->mean[at] = tables->initial_mean[at];
    normalizer->frames_seen = PRIOR_FRAMES;
}

/* Averages the coefficients or their squares over the audible frames. Returns whether there are any. */
static bool average(const float *cepstra, size_t frame_count, int width, bool squares, double *averages) {
    size_t audible_count = 0;
    memset(averages, 0, width * sizeof *averages);
    for (const float *frame = cepstra; frame < cepstra + frame_count * width; frame += width) {
        if (!audible(frame)) continue;
        audible_count++;
        for (int at = 0; at < width; at++)
            averages[at] += squares ? (double)frame[at] * frame[at] : frame[at];
    }
    for (int at = 0; at < width && audible_count; at++) averages[at] /= audible_count;
    return audible_count > 0;
}

void hs_normalize_utterance(hs_normalizer *normalizer, const hs_frontend_tables *tables, float *cepstra,
                            size_t frame_count) {
    int width = tables->settings.cepstrum_count;
    double *mean = normalizer->mean, *scale = normalizer->statistics;
    if (!average(cepstra, frame_count, width, false, mean)) hs_normalizer_reset(normalizer, tables);

    bool scaled = tables->settings.normalize_variance && average(cepstra, frame_count, width, true, scale);
    for (int at = 0; at < width; at++)
        scale[at] = scaled ? 1 / sqrt(fmax(scale[at] - mean[at] * mean[at], VARIANCE_FLOOR)) : 1;
    for (float *frame = cepstra; frame < cepstra + frame_count * width; frame += width)
        for (int at = 0; at < width; at++) frame[at] = (float)((frame[at] - mean[at]) * scale[at]);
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
