#include "stream/loudness.h"

#include "base/vector.h"

/* Ratios of power: 10 dB above the background, and within 35 dB of the peak, which leaves echoes out. */
static const float ABOVE_BACKGROUND = 10, BELOW_PEAK = 3e-4f;
static const float FAINTEST = 2e-10f; /* about what rounding to 16 bits leaves */
enum { LEAST_LOUD_FRAMES = 5, RUN = 8 };

static float square(float value) {
    return value * value;
}

/* Of the steps from each sample to the next. */
static float high_power(const float *samples, int32_t count) {
    float sums[RUN] = {0}, total = 0;
    for (int32_t at = 1; at + RUN <= count; at += RUN)
        for (int lane = 0; lane < RUN; lane++)
            sums[lane] += square(samples[at + lane] - samples[at + lane - 1]);
    for (int lane = 0; lane < RUN; lane++) total += sums[lane];
    return total / (float)count;
}

/* Of the steps between the sums of runs. At 16 kHz it hears from about 350 to 1,200 Hz. */
static float low_power(const float *samples, int32_t count) {
    float total = 0, before = 0;
    for (int32_t at = 0; at + RUN <= count; at += RUN) {
        float sum = 0;
        for (int lane = 0; lane < RUN; lane++) sum += samples[at + lane];
        if (at) total += square(sum - before);
        before = sum;
    }
    return total / (float)count;
}

static void hear_band(hs_band *band, int64_t frame, float power) {
    float *last = band->last_powers;
    if (frame == 0) {
        last[0] = last[1] = power;
        for (int at = 0; at < HS_LOUDNESS_MEMORY; at++) band->levels[at] = power;
    }
    float level = band->levels[frame % HS_LOUDNESS_MEMORY] = (last[0] + last[1] + power) / 3;
    last[0] = last[1];
    last[1] = power;
    float background = level, peak = level;
    for (int at = 0; at < HS_LOUDNESS_MEMORY; at += 2) { /* neighbours overlap, so every other one will do */
        background = HS_MIN(band->levels[at], background);
        peak = HS_MAX(band->levels[at], peak);
    }
    band->threshold = HS_MAX(background * ABOVE_BACKGROUND, peak * BELOW_PEAK);
}

static void note_if_loud(hs_loudness *loudness, int64_t frame) {
    const hs_band *low = &loudness->low, *high = &loudness->high;
    uint64_t at = (uint64_t)frame % HS_LOUDNESS_MEMORY;
    if (low->levels[at] <= low->threshold && high->levels[at] <= high->threshold) return;
    loudness->loud_until = frame + 1;
    loudness->loud_count++;
    loudness->peak = HS_MAX(loudness->peak, low->levels[at]);
}

void hs_loudness_hear(hs_loudness *loudness, const float *samples, int32_t count) {
    hear_band(&loudness->low, loudness->frame_count, low_power(samples, count) + FAINTEST);
    hear_band(&loudness->high, loudness->frame_count, high_power(samples, count) + FAINTEST);
    note_if_loud(loudness, loudness->frame_count++);
}

int64_t hs_loudness_onset(hs_loudness *loudness, int64_t earliest) {
    int64_t onset = -1, end = loudness->frame_count;
    loudness->loud_count = 0;
    loudness->peak = 0;
    for (int64_t frame = HS_MAX(earliest, end - HS_LOUDNESS_MEMORY); frame < end; frame++) {
        if (!loudness->loud_count) onset = frame;
        note_if_loud(loudness, frame);
    }
    return loudness->loud_count >= LEAST_LOUD_FRAMES ? onset : -1;
}
