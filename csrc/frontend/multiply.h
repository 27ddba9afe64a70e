/* For kernels. A matrix is [input][output], with its rows padded by hs_simd_padded. */
#ifndef HS_FRONTEND_MULTIPLY_H
#define HS_FRONTEND_MULTIPLY_H

#include "simd/dispatch.h"
#include "simd/vector.h"

/* Rows of inputs times a matrix, plus a row of offsets unless that is NULL. */
static inline void multiply(const float *inputs, size_t input_stride, int input_count, const float *matrix,
                            const float *offsets, int output_count, size_t row_count, float *outputs) {
    enum { ROWS = 8 }; /* independent sums, to hide the latency of each */
    size_t matrix_stride = hs_simd_padded(output_count);
    for (size_t first = 0; first < row_count; first += ROWS) {
        const float *rows[ROWS];
        UNROLLED for (int row = 0; row < ROWS; row++) rows[row] =
            inputs + (first + row < row_count ? first + row : first) * input_stride;
        for (int output = 0; output < output_count; output += LANES) {
            floats sums[ROWS];
            UNROLLED for (int row = 0; row < ROWS; row++) sums[row] =
                offsets ? load(offsets + output) : splat(0);
            for (int input = 0; input < input_count; input++) {
                floats weights = load(matrix + input * matrix_stride + output);
                UNROLLED for (int row = 0; row < ROWS; row++) sums[row] += rows[row][input] * weights;
            }
            UNROLLED for (int row = 0; row < ROWS; row++) {
                if (first + row < row_count)
                    store_first(outputs + (first + row) * output_count + output, sums[row],
                                output_count - output);
            }
        }
    }
}

#endif
