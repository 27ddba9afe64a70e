/* Logarithms and exponentials of vectors. None handles zero, subnormal numbers, infinity or NaN. */
#ifndef HS_SIMD_FUNCTIONS_H
#define HS_SIMD_FUNCTIONS_H

#include "simd/vector.h"

/* To float precision, from the series of 2 artanh((m - 1) / (m + 1)) for a mantissa m near 1. */
INLINE floats logarithm(floats x) {
    ints exponent = ((ints)x - (ints)splat(0.70710678f)) >> MANTISSA_BITS;
    floats mantissa = (floats)((ints)x - exponent * (1 << MANTISSA_BITS));
    floats ratio = (mantissa - 1) / (mantissa + 1), square = ratio * ratio;
    floats series = 2 + square * (2.f / 3 + square * (2.f / 5 + square * (2.f / 7)));
    return to_floats(exponent) * LN_2 + ratio * series;
}

/* ln x + addend, within 0.0005. A float's bits, read as an integer, are its logarithm drawn with straight
 * lines between the powers of two; a minimax cubic in the mantissa supplies the curve. */
INLINE floats rough_logarithm_plus(floats x, float addend) {
    floats mantissa = (floats)(((ints)x & MANTISSA_MASK) | (ints)splat(1));
    floats curve = ((0.10969125f * mantissa - 0.72911293f) * mantissa + 1.4195002f) * mantissa +
                   (addend - (0.79963725f + 127 * LN_2));
    return to_floats((ints)x) * (LN_2 / (1 << MANTISSA_BITS)) + curve;
}

/* Within 0.00002 of the true value's size, for x between -80 and 80. */
INLINE floats exponential(floats x) {
    floats binary = x * (1 / LN_2);
    ints biased_exponent = to_ints(binary + 127.5f);
    floats rest = binary - to_floats(biased_exponent - 127);
    floats power =
        (((0.0095701f * rest + 0.0559179f) * rest + 0.24024745f) * rest + 0.6931218f) * rest + 0.99999926f;
    return power * (floats)((words)biased_exponent << MANTISSA_BITS);
}

/* The highest of any number of values, or -infinity. */
INLINE float highest_of(const float *values, int32_t count) {
    if (count < LANES) return highest_lane(load_first(values, count, -__builtin_inff()));
    floats best = load(values + count - LANES);
    for (int32_t index = 0; index < count - LANES; index += LANES) best = maximum(best, load(values + index));
    return highest_lane(best);
}

#endif
