/* Vectors as wide as the instruction set that a kernel is being compiled for. Arithmetic is the compiler's
 * own; this header adds what its vector extensions lack, and is the only place for intrinsics. */
#ifndef HS_SIMD_VECTOR_H
#define HS_SIMD_VECTOR_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VNNI__)
#include <immintrin.h>
#define LANES 16
#define LOW_HALVES 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define HIGH_HALVES 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31
#elif defined(__AVX2__)
#include <immintrin.h>
#define LANES 8
#define LOW_HALVES 0, 8, 1, 9, 2, 10, 3, 11
#define HIGH_HALVES 4, 12, 5, 13, 6, 14, 7, 15
#else
#if defined(__aarch64__)
#include <arm_neon.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#endif
#define LANES 4
#define LOW_HALVES 0, 4, 1, 5
#define HIGH_HALVES 2, 6, 3, 7
#endif

/* Arrays of vectors stay in registers only if their loops are unrolled and their functions inlined. */
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

/* A cast between these keeps the bits. */
typedef float floats __attribute__((vector_size(4 * LANES), may_alias));
typedef int32_t ints __attribute__((vector_size(4 * LANES), may_alias));
typedef uint32_t words __attribute__((vector_size(4 * LANES), may_alias));

#define LN_2 0.69314718f
enum { MANTISSA_BITS = 23, MANTISSA_MASK = (1 << MANTISSA_BITS) - 1 };

INLINE floats splat(float value) {
    return value - (floats){0};
}

INLINE floats to_floats(ints values) {
    return __builtin_convertvector(values, floats);
}

/* Rounds towards zero. */
INLINE ints to_ints(floats values) {
    return __builtin_convertvector(values, ints);
}

INLINE floats load(const float *source) {
    floats values;
    memcpy(&values, source, sizeof values);
    return values;
}

INLINE void store(float *target, floats values) {
    memcpy(target, &values, sizeof values);
}

/* Stores the first `count` lanes, or all if there are no more. `count` must not be negative. */
INLINE void store_first(float *target, floats values, int count) {
#if LANES == 16
    _mm512_mask_storeu_ps(target, count < LANES ? (1u << count) - 1 : 0xFFFF, values);
#else
    if (count >= LANES) {
        store(target, values);
        return;
    }
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        if (lane < count) target[lane] = values[lane];
    }
#endif
}

/* Loads the first `count` lanes, fewer than all, and sets the others to `padding`. */
INLINE floats load_first(const float *source, int count, float padding) {
#if LANES == 16
    return _mm512_mask_loadu_ps(splat(padding), (1u << count) - 1, source);
#else
    floats values = splat(padding);
    for (int lane = 0; lane < count; lane++) values[lane] = source[lane];
    return values;
#endif
}

/* `condition` is the result of a comparison. */
INLINE floats choose(ints condition, floats if_true, floats if_false) {
    return (floats)((condition & (ints)if_true) | (~condition & (ints)if_false));
}

/* If either is NaN, these two give `b`. */
INLINE floats minimum(floats a, floats b) {
#if LANES == 16
    return _mm512_min_ps(a, b);
#elif LANES == 8
    return _mm256_min_ps(a, b);
#else
    return choose(a < b, a, b);
#endif
}

INLINE floats maximum(floats a, floats b) {
#if LANES == 16
    return _mm512_max_ps(a, b);
#elif LANES == 8
    return _mm256_max_ps(a, b);
#else
    return choose(a > b, a, b);
#endif
}

INLINE float highest_lane(floats values) {
#if LANES == 16
    return _mm512_reduce_max_ps(values);
#elif LANES == 8
    values = maximum(values, _mm256_permute2f128_ps(values, values, 1));
    values = maximum(values, _mm256_permute_ps(values, _MM_SHUFFLE(1, 0, 3, 2)));
    return maximum(values, _mm256_permute_ps(values, _MM_SHUFFLE(2, 3, 0, 1)))[0];
#else
    float highest = values[0];
    UNROLLED for (int lane = 1; lane < LANES; lane++) highest =
        values[lane] > highest ? values[lane] : highest;
    return highest;
#endif
}

INLINE float sum_of_lanes(floats values) {
#if LANES == 16
    return _mm512_reduce_add_ps(values);
#else
    float sum = values[0];
    UNROLLED for (int lane = 1; lane < LANES; lane++) sum += values[lane];
    return sum;
#endif
}

/* Puts the lesser of each pair of lanes in `low` and the greater in `high`. */
INLINE void order(ints *low, ints *high) {
    ints a = *low, b = *high;
#if LANES == 16
    *low = (ints)_mm512_min_epi32((__m512i)a, (__m512i)b);
    *high = (ints)_mm512_max_epi32((__m512i)a, (__m512i)b);
#elif LANES == 8
    *low = (ints)_mm256_min_epi32((__m256i)a, (__m256i)b);
    *high = (ints)_mm256_max_epi32((__m256i)a, (__m256i)b);
#elif defined(__aarch64__)
    *low = vminq_s32(a, b);
    *high = vmaxq_s32(a, b);
#else
    ints swap = (a ^ b) & (a > b);
    *low = a ^ swap;
    *high = b ^ swap;
#endif
}

INLINE bool any(ints condition) {
    int32_t merged = 0;
    for (int lane = 0; lane < LANES; lane++) merged |= condition[lane];
    return merged;
}

/* Whether add_pair_products is faster than two multiplications of floats. */
#ifdef __SSE2__
#define FAST_PAIR_PRODUCTS true
#else
#define FAST_PAIR_PRODUCTS false
#endif

/* Each word of `pairs`, and `factors`, holds two signed 16-bit numbers. Adds their two products to the sum
 * in that lane, modulo 2^32. */
INLINE words add_pair_products(words sums, words pairs, uint32_t factors) {
    words all_factors = (words){0} + factors;
#if LANES == 16
    return (words)_mm512_dpwssd_epi32((__m512i)sums, (__m512i)pairs, (__m512i)all_factors);
#elif LANES == 8
    return sums + (words)_mm256_madd_epi16((__m256i)pairs, (__m256i)all_factors);
#elif defined(__SSE2__)
    return sums + (words)_mm_madd_epi16((__m128i)pairs, (__m128i)all_factors);
#else
    return sums + (words)(((ints)(pairs << 16) >> 16) * ((ints)(all_factors << 16) >> 16)) +
           (words)(((ints)pairs >> 16) * ((ints)all_factors >> 16));
#endif
}

#ifdef __clang__
#define INTERLEAVE(a, b, halves) __builtin_shufflevector(a, b, halves)
#else
#define INTERLEAVE(a, b, halves) __builtin_shuffle(a, b, (ints){halves})
#endif

INLINE void transpose(floats rows[LANES]) {
    UNROLLED for (int span = 1; span < LANES; span *= 2) {
        floats shuffled[LANES];
        UNROLLED for (int row = 0; row < LANES / 2; row++) {
            shuffled[2 * row] = INTERLEAVE(rows[row], rows[row + LANES / 2], LOW_HALVES);
            shuffled[2 * row + 1] = INTERLEAVE(rows[row], rows[row + LANES / 2], HIGH_HALVES);
        }
        UNROLLED for (int row = 0; row < LANES; row++) rows[row] = shuffled[row];
    }
}

#endif
