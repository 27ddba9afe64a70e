/* From inputs to decision values, a group of vectors at a time, with inputs across the lanes. No lane affects
 * another, so an input's scores do not depend on those scored with it. */
#ifndef HS_SCORERS_KERNEL_SUMS_H
#define HS_SCORERS_KERNEL_SUMS_H

#include "scorers/kernel_machine.h"
#include "simd/functions.h"

/* Only AVX-512 has the registers for two vectors of inputs, which then share each load of a factor. */
enum { GROUP = HS_KERNEL_GROUP, DEPTH = LANES == 16 ? HS_KERNEL_DEPTH : 1 };

#define EACH_MEMBER UNROLLED for (int member = 0; member < GROUP; member++)

/* A value for each member of a group. */
typedef struct {
    floats of[GROUP];
} members;

/* Small enough to be lost in any sum, and large enough that no product is subnormal, which is slow. */
#define LEAST_EXPONENT -50.f

/* For an x that is not above 0, or only by rounding. */
INLINE floats decay(floats x) {
    return exponential(minimum(maximum(x, splat(LEAST_EXPONENT)), splat(0)));
}

/* `vectors` are [dimension][member], `columns` are [dimension][DEPTH], and the first `depth` of them count.
 */
INLINE void dot_products(const float *vectors, const floats *columns, int dimension_count, int depth,
                         members products[DEPTH]) {
    UNROLLED for (int layer = 0; layer < depth; layer++) products[layer] = (members){0};
    for (int dimension = 0; dimension < dimension_count; dimension++, vectors += GROUP, columns += DEPTH) {
        EACH_MEMBER {
            UNROLLED for (int layer = 0; layer < depth; layer++) products[layer].of[member] +=
                columns[layer] * vectors[member];
        }
    }
}

INLINE members kernel_values(members arguments, int degree) {
    members values;
    if (degree == HS_KERNEL_RBF) {
        EACH_MEMBER values.of[member] = decay(arguments.of[member]);
        return values;
    }
    EACH_MEMBER values.of[member] = splat(1);
    for (int power = 0; power < degree; power++) EACH_MEMBER values.of[member] *= arguments.of[member];
    return values;
}

/* A group's rows, read once: the compiler must assume that a store to a vector changes any table. */
typedef struct {
    const hs_kernel_row *first, *end;
} row_range;

INLINE row_range group_rows(const hs_kernel_machine *machine, size_t group) {
    return (row_range){machine->rows + machine->first_rows[group],
                       machine->rows + machine->first_rows[group + 1]};
}

/* One decision is `stride` vectors from the next. */
INLINE void add_weighted(row_range rows, members values, floats *decisions, size_t stride) {
    for (const hs_kernel_row *row = rows.first; row < rows.end; row++) {
        floats sum = values.of[0] * row->weights[0];
        UNROLLED for (int member = 1; member < GROUP; member++) sum +=
            values.of[member] * row->weights[member];
        decisions[row->decision * stride] += sum;
    }
}

INLINE void start_from_biases(const hs_kernel_machine *machine, floats *decisions, size_t stride) {
    for (int32_t decision = 0; decision < machine->settings.decision_count; decision++)
        for (size_t index = 0; index < stride; index++) *decisions++ = splat(machine->biases[decision]);
}

#endif
