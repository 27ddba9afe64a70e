/* The power spectra of LANES frames at once, one in each lane, so that the FFT needs no shuffles.
 * A real frame is transformed as half as many complex points, made of its even and odd samples. */
#ifndef HS_FRONTEND_SPECTRUM_H
#define HS_FRONTEND_SPECTRUM_H

#include "frontend/tables.h"
#include "simd/vector.h"

typedef struct {
    floats real, imaginary;
} point;

INLINE point plus(point a, point b) {
    return (point){a.real + b.real, a.imaginary + b.imaginary};
}

INLINE point minus(point a, point b) {
    return (point){a.real - b.real, a.imaginary - b.imaginary};
}

INLINE point conjugate(point a) {
    return (point){a.real, -a.imaginary};
}

INLINE point over_i(point a) {
    return (point){a.imaginary, -a.real};
}

INLINE point rotated(point a, hs_twiddle by) {
    return (point){a.real * by.cosine - a.imaginary * by.sine, a.real * by.sine + a.imaginary * by.cosine};
}

INLINE floats squared_magnitude(point a) {
    return a.real * a.real + a.imaginary * a.imaginary;
}

/* Loads the next LANES samples of each frame, as one vector for each instant. */
INLINE void load_instants(const float *samples, int hop, floats instants[LANES]) {
    UNROLLED for (int frame = 0; frame < LANES; frame++) instants[frame] = load(samples + frame * hop);
    transpose(instants);
}

static inline floats frame_means(const hs_frontend_settings *settings, const float *samples) {
    floats sum = {0}, instants[LANES];
    for (int first = 0; first < settings->window_size; first += LANES) {
        load_instants(samples + first, settings->hop, instants);
        for (int at = 0; at < LANES && first + at < settings->window_size; at++) sum += instants[at];
    }
    return sum / (float)settings->window_size;
}

/* Leaves the windowed frames in bit-reversed order. */
static inline void window_frames(const hs_frontend_tables *tables, const float *samples, point *points) {
    const hs_frontend_settings settings = tables->settings;
    const float *window = tables->window;
    const int32_t *places = tables->bit_reversal;
    floats mean = settings.remove_dc ? frame_means(&settings, samples) : splat(0);
    int first = 0;
    for (; first < settings.window_size; first += LANES) {
        floats instants[LANES];
        load_instants(samples + first, settings.hop, instants);
        UNROLLED for (int at = 0; at < LANES; at++) instants[at] = (instants[at] - mean) * window[first + at];
        UNROLLED for (int pair = 0; pair < LANES / 2; pair++) points[places[first / 2 + pair]] =
            (point){instants[2 * pair], instants[2 * pair + 1]};
    }
    for (int pair = first / 2; pair < settings.fft_size / 2; pair++)
        points[places[pair]] = (point){splat(0), splat(0)};
}

INLINE void butterfly(point *points, int quarter, point a, point b, point c, point d) {
    point even_sum = plus(a, b), even_difference = minus(a, b);
    point odd_sum = plus(c, d), odd_difference = over_i(minus(c, d));
    points[0] = plus(even_sum, odd_sum);
    points[quarter] = plus(even_difference, odd_difference);
    points[2 * quarter] = minus(even_sum, odd_sum);
    points[3 * quarter] = minus(even_difference, odd_difference);
}

/* Decimation in time, by fours, after one step by twos if the count is not a power of four. */
static inline void transform(point *points, int count, const hs_twiddle *twiddles) {
    int quarter = __builtin_ctz(count) % 2 ? 2 : 1;
    if (quarter == 2)
        for (point *pair = points; pair < points + count; pair += 2) {
            point a = pair[0], b = pair[1];
            pair[0] = plus(a, b);
            pair[1] = minus(a, b);
        }
    for (; quarter < count; quarter *= 4) {
        int step = count / (2 * quarter);
        for (point *group = points; group < points + count; group += 4 * quarter) {
            butterfly(group, quarter, group[0], group[quarter], group[2 * quarter], group[3 * quarter]);
            for (int at = 1, angle = step; at < quarter; at++, angle += step)
                butterfly(group + at, quarter, group[at], rotated(group[at + quarter], twiddles[2 * angle]),
                          rotated(group[at + 2 * quarter], twiddles[angle]),
                          rotated(group[at + 3 * quarter], twiddles[3 * angle]));
        }
    }
}

/* Leaves the power of each bin below the Nyquist frequency in the real part of its point. */
static inline void power_spectra(const hs_frontend_tables *tables, const float *samples, point *points) {
    const hs_twiddle *twiddles = tables->twiddles;
    int count = tables->settings.fft_size / 2;
    window_frames(tables, samples, points);
    transform(points, count, twiddles);
    for (int bin = 0; bin <= count / 2; bin++) {
        int mirror = (count - bin) & (count - 1);
        point own = points[bin], mirrored = conjugate(points[mirror]);
        point even = plus(own, mirrored), odd = rotated(over_i(minus(own, mirrored)), twiddles[bin]);
        points[mirror].real = 0.25f * squared_magnitude(minus(even, odd));
        points[bin].real = 0.25f * squared_magnitude(plus(even, odd));
    }
}

#endif
