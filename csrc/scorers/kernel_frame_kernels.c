#include <math.h>

#include "scorers/kernel_frames.h"
#include "scorers/kernel_links.h"

/* What a kernel's argument needs of LANES frames, beside their columns. */
typedef struct {
    floats norm_terms;
    floats units; /* what an integer of 1 stands for */
} layer_summary;

/* Rounds to the nearest integer, and keeps its lower 16 bits. */
INLINE words to_half_words(floats values) {
    return ((words)to_ints(values + 32768.5f) - 32768) & 0xFFFF;
}

/* Fills one layer of the columns and pairs from the first LANES frames, or as many as there are. */
static layer_summary load_layer(const hs_kernel_frames *frames, int layer, const float *features,
                                int frame_count) {
    const hs_kernel_machine *machine = &frames->machine;
    int dimension_count = machine->settings.dimension_count;
    floats *columns = (floats *)frames->columns + layer, norms = {0}, units;
    for (int lane = 0; lane < LANES; lane++) {
        const float *frame = features + (lane < frame_count ? lane : 0) * dimension_count;
        for (int dimension = 0; dimension < dimension_count; dimension++)
            columns[dimension * DEPTH][lane] = frame[dimension];
    }
    for (int dimension = 0; dimension < dimension_count; dimension++) {
        floats *column = &columns[dimension * DEPTH];
        *column = (*column - machine->shifts[dimension]) * machine->scales[dimension];
        norms += *column * *column;
    }
    for (int lane = 0; lane < LANES; lane++)
        units[lane] = sqrtf(norms[lane] + 1e-30f) / (float)HS_KERNEL_INTEGER_LENGTH;
    words *pairs = (words *)frames->pairs + layer;
    for (int dimension = 0; dimension < dimension_count; dimension += 2, pairs += DEPTH)
        *pairs = to_half_words(columns[dimension * DEPTH] / units) |
                 to_half_words(columns[(dimension + 1) * DEPTH] / units) << 16;
    return (layer_summary){norms * machine->settings.norm_factor, units};
}

INLINE void integer_dot_products(const hs_kernel_frames *frames, size_t group, const layer_summary *summaries,
                                 int depth, members products[DEPTH]) {
    int pair_count = (frames->machine.settings.dimension_count + 1) / 2;
    const uint32_t *factors = frames->integer_vectors + group * pair_count * GROUP;
    const words *pairs = frames->pairs;
    words sums[DEPTH][GROUP] = {0};
    for (int pair = 0; pair < pair_count; pair++, factors += GROUP, pairs += DEPTH) {
        EACH_MEMBER {
            UNROLLED for (int layer = 0; layer < depth; layer++) sums[layer][member] =
                add_pair_products(sums[layer][member], pairs[layer], factors[member]);
        }
    }
    const float *units = frames->units + group * GROUP;
    UNROLLED for (int layer = 0; layer < depth; layer++) {
        EACH_MEMBER products[layer].of[member] =
            to_floats((ints)sums[layer][member]) * units[member] * summaries[layer].units;
    }
}

INLINE void decide(const hs_kernel_frames *frames, const layer_summary *summaries, int depth) {
    const hs_kernel_machine *machine = &frames->machine;
    hs_kernel_settings settings = machine->settings;
    floats *decisions = frames->decisions;
    start_from_biases(machine, decisions, DEPTH);
    for (size_t group = 0; group < (size_t)settings.group_count; group++) {
        members arguments[DEPTH];
        if (FAST_PAIR_PRODUCTS && frames->settings.integers_suffice)
            integer_dot_products(frames, group, summaries, depth, arguments);
        else
            dot_products(machine->vectors + group * settings.dimension_count * GROUP, frames->columns,
                         settings.dimension_count, depth, arguments);
        const float *bases = machine->bases + group * GROUP;
        row_range rows = group_rows(machine, group);
        UNROLLED for (int layer = 0; layer < depth; layer++) {
            EACH_MEMBER arguments[layer].of[member] += summaries[layer].norm_terms + bases[member];
            add_weighted(rows, kernel_values(arguments[layer], settings.degree), decisions + layer, DEPTH);
        }
    }
}

/* Scores at most DEPTH * LANES frames. */
static void score_block(const hs_kernel_frames *frames, const float *features, int frame_count,
                        float *scores) {
    const hs_kernel_machine *machine = &frames->machine;
    size_t dimension_count = machine->settings.dimension_count, class_count = machine->settings.class_count;
    layer_summary summaries[DEPTH] = {0};
    for (int layer = 0, first = 0; first < frame_count; layer++, first += LANES)
        summaries[layer] = load_layer(frames, layer, features + first * dimension_count, frame_count - first);
    if (DEPTH > 1 && frame_count > LANES)
        decide(frames, summaries, DEPTH);
    else
        decide(frames, summaries, 1);

    for (int layer = 0, frame = 0; frame < frame_count; layer++) {
        const floats *linked = link_decisions(machine, (floats *)frames->decisions + layer, DEPTH);
        for (int lane = 0; lane < LANES && frame < frame_count; lane++, frame++)
            for (size_t output = 0; output < class_count; output++)
                *scores++ = frames->settings.gain * (linked[output][lane] + frames->offsets[output]);
    }
}

static int score(void *payload, const float *features, int32_t frame_count, float *scores) {
    const hs_kernel_frames *frames = payload;
    const hs_kernel_settings *counts = &frames->machine.settings;
    for (int32_t left = frame_count, count; left > 0; left -= count) {
        count = left < DEPTH * LANES ? left : DEPTH * LANES;
        score_block(frames, features, count, scores);
        features += (size_t)count * counts->dimension_count;
        scores += (size_t)count * counts->class_count;
    }
    return 0;
}

const hs_kernel_frame_kernels HS_KERNELS(hs_kernel_frame_kernels) = {.score = score};
