/* Frames lie across the lanes as far as the filter energies. From there on the filters do, because noise
 * removal goes from each frame to the next. The constants assume samples on a 16-bit scale. */
#include "frontend/mfcc_kernels.h"

#include <math.h>

#include "frontend/multiply.h"
#include "frontend/prediction.h"
#include "frontend/spectrum.h"
#include "simd/functions.h"

#define ENERGY_FLOOR 1e-4f
#define GREATEST_GAIN 20.f

/* This loop and the next are left to the compiler to vectorize. */
static bool all_in_range(const float *samples, size_t count) {
    int outside = 0;
    for (size_t at = 0; at < count; at++) outside |= !(fabsf(samples[at]) <= HS_LOUDEST_SAMPLE);
    return !outside;
}

static void emphasize(const float *restrict samples, size_t count, float previous, float preemphasis,
                      float *restrict emphasized) {
    emphasized[0] = (samples[0] - preemphasis * previous) * HS_FULL_SCALE;
    for (size_t at = 1; at < count; at++)
        emphasized[at] = (samples[at] - preemphasis * samples[at - 1]) * HS_FULL_SCALE;
}

static floats filter_energy(const hs_frontend_tables *tables, const point *powers, int filter) {
    floats energy = {0};
    if (filter >= tables->settings.filter_count) return energy;
    const float *weights = tables->filters + (size_t)filter * (tables->settings.fft_size / 2);
    hs_bin_range bins = tables->filter_bins[filter];
    for (int bin = bins.first; bin < bins.end; bin++) energy += weights[bin] * powers[bin].real;
    return energy;
}

/* Fills energies[LANES][width]. */
static void apply_filters(const hs_frontend_tables *tables, const point *powers, int width, float *energies) {
    for (int first = 0; first < width; first += LANES) {
        floats tile[LANES];
        for (int filter = 0; filter < LANES; filter++)
            tile[filter] = filter_energy(tables, powers, first + filter);
        transpose(tile);
        for (int frame = 0; frame < LANES; frame++) store(energies + frame * width + first, tile[frame]);
    }
}

/* Follows the lower envelope of a value: slowly upwards, quickly downwards. */
INLINE floats follow_valleys(floats envelope, floats value) {
    return envelope + choose(value >= envelope, splat(0.005f), splat(0.5f)) * (value - envelope);
}

/* Takes the next energies of a vector of filters, and returns the gains that would leave only speech. */
INLINE floats track_noise(floats state[HS_NOISE_ROWS], floats energy) {
    /* The lower limit keeps digital silence from decaying to subnormal numbers, and changes no gain. */
    floats power = maximum(0.7f * state[HS_NOISE_POWER] + 0.3f * energy, splat(1e-10f));
    floats level = follow_valleys(state[HS_NOISE_LEVEL], power);
    floats signal = maximum(power - level, splat(1));
    floats signal_floor = follow_valleys(state[HS_NOISE_FLOOR], signal);
    floats peak = 0.85f * state[HS_NOISE_PEAK];
    floats unmasked = choose(signal < 0.85f * peak, 0.2f * peak, signal);
    state[HS_NOISE_POWER] = power;
    state[HS_NOISE_LEVEL] = level;
    state[HS_NOISE_FLOOR] = signal_floor;
    state[HS_NOISE_PEAK] = maximum(peak, signal);
    floats gain = maximum(unmasked, signal_floor) / power;
    return minimum(maximum(gain, splat(1 / GREATEST_GAIN)), splat(GREATEST_GAIN));
}

static void remove_noise(const hs_frontend_tables *tables, hs_mfcc_workspace *work, int frame_count,
                         int width) {
    floats(*states)[HS_NOISE_ROWS] = (void *)work->noise;
    for (int filter = 0; filter < width; filter += LANES) {
        floats *state = states[filter / LANES];
        if (!work->noise_known) {
            state[HS_NOISE_POWER] = load(work->energies + filter);
            state[HS_NOISE_LEVEL] = state[HS_NOISE_FLOOR] = state[HS_NOISE_POWER] / GREATEST_GAIN;
            state[HS_NOISE_PEAK] = splat(0);
        }
        for (int at = filter; at < frame_count * width; at += width)
            store(work->gains + at, track_noise(state, load(work->energies + at)));
    }
    work->noise_known = true;

    float *smoothed = work->gains + HS_MFCC_BLOCK * width;
    multiply(work->gains, width, tables->settings.filter_count, tables->gain_smoothing, NULL, width,
             frame_count, smoothed);
    for (int at = 0; at < frame_count * width; at += LANES)
        store(work->energies + at, load(work->energies + at) * load(smoothed + at));
}

/* Perceptual linear prediction fits an all-pole model to loudness, which is the cube root of energy. */
static void predict(const hs_frontend_tables *tables, float *log_energies, int width, int frame_count,
                    float *cepstra) {
    const hs_frontend_settings *settings = &tables->settings;
    int lag_count = settings->prediction_order + 1;
    float lags[HS_MFCC_BLOCK * (HS_HIGHEST_ORDER + 1)];
    for (int at = 0; at < frame_count * width; at += LANES)
        store(log_energies + at, exponential(load(log_energies + at) / 3));
    multiply(log_energies, width, settings->filter_count, tables->cosine_transform, NULL, lag_count,
             frame_count, lags);
    for (int frame = 0; frame < frame_count; frame++)
        hs_predicted_cepstra(tables, lags + frame * lag_count, cepstra + frame * settings->cepstrum_count);
}

static void compute_cepstra(const hs_frontend_tables *tables, hs_mfcc_workspace *work, int frame_count,
                            float *cepstra) {
    const hs_frontend_settings *settings = &tables->settings;
    int width = (int)hs_simd_padded(settings->filter_count);
    point *spectrum = (point *)work->spectrum;
    for (int frame = 0; frame < frame_count; frame += LANES) {
        power_spectra(tables, work->samples + frame * settings->hop, spectrum);
        apply_filters(tables, spectrum, width, work->energies + frame * width);
    }
    if (settings->remove_noise) remove_noise(tables, work, frame_count, width);
    for (int at = 0; at < frame_count * width; at += LANES)
        store(work->energies + at, logarithm(load(work->energies + at) + ENERGY_FLOOR));
    if (settings->prediction_order)
        predict(tables, work->energies, width, frame_count, cepstra);
    else
        multiply(work->energies, width, settings->filter_count, tables->cosine_transform, NULL,
                 settings->cepstrum_count, frame_count, cepstra);
}

const hs_mfcc_kernels HS_KERNELS(hs_mfcc_kernels) = {
    .all_in_range = all_in_range,
    .emphasize = emphasize,
    .cepstra = compute_cepstra,
};
