/* Scores a block of segments, with consecutive starts across the lanes. A cell's segments have one duration,
 * so the borders of their parts are consecutive places in the window, and one load fetches them all. */
#include "scorers/kernel_links.h"
#include "scorers/kernel_segments.h"

enum { STRETCH = DEPTH * LANES };

typedef struct {
    const hs_kernel_segments *segments;
    int part_count;
    int start_count, duration_count; /* those that leave some segment within the utterance */
    size_t stride;                   /* from one decision to the next; odd, to spread them over the cache */
    int reaches[HS_MOST_PARTS];      /* how many places of the window each part needs */
} block;

static block plan_block(const hs_kernel_segments *segments, int32_t frames_left) {
    block plan = {.segments = segments, .part_count = hs_part_count(segments->settings.context)};
    plan.start_count = frames_left < HS_BLOCK_STARTS ? (int)hs_simd_padded(frames_left) : HS_BLOCK_STARTS;
    for (; plan.duration_count < segments->duration_count; plan.duration_count++) {
        const hs_duration *duration = &segments->durations[plan.duration_count];
        if (duration->frames > frames_left) break;
        for (int part = 0; part < plan.part_count; part++) {
            int reach = duration->parts[part].end + plan.start_count;
            if (reach > plan.reaches[part]) plan.reaches[part] = reach;
        }
    }
    plan.stride = (size_t)plan.duration_count * plan.start_count / LANES | 1;
    return plan;
}

INLINE float *running_sum(const hs_kernel_segments *segments, int part, int feature, int place) {
    size_t stretch = ((size_t)part * segments->window + place) / STRETCH;
    return segments->sums + (stretch * segments->settings.feature_count + feature) * STRETCH +
           place % STRETCH;
}

/* The squared length of a part's mean is needed once for all vectors, so it is found directly. */
static void add_norm_terms(const block *plan, int part, const float *sums) {
    const hs_kernel_segments *segments = plan->segments;
    floats *norm_terms = segments->norm_terms;
    for (int index = 0; index < plan->duration_count; index++) {
        hs_span span = segments->durations[index].parts[part];
        float reciprocal = segments->durations[index].reciprocals[part];
        for (int start = 0; start < plan->start_count; start += LANES) {
            floats mean = (load(sums + span.end + start) - load(sums + span.start + start)) * reciprocal;
            *norm_terms++ += segments->machine.settings.norm_factor * mean * mean;
        }
    }
}

/* Fills the running sums of the standardized features, and the norm terms. */
static void load_window(const block *plan, const float *features, int32_t frame_count, int32_t first_start) {
    const hs_kernel_segments *segments = plan->segments;
    const hs_kernel_machine *machine = &segments->machine;
    floats *norm_terms = segments->norm_terms;
    for (int index = 0; index < plan->duration_count; index++) {
        float value = segments->durations[index].standardized_log;
        for (int start = 0; start < plan->start_count; start += LANES)
            *norm_terms++ = splat(machine->settings.norm_factor * value * value);
    }
    int feature_count = segments->settings.feature_count;
    int64_t first_frame = first_start - segments->settings.context;
    float *sums = segments->products; /* free until the first group */
    for (int part = 0, dimension = 0; part < plan->part_count; part++)
        for (int feature = 0; feature < feature_count; feature++, dimension++) {
            double sum = 0, shift = machine->shifts[dimension], scale = machine->scales[dimension];
            for (int place = 0; place < plan->reaches[part]; place++) {
                sums[place] = *running_sum(segments, part, feature, place) = (float)sum;
                size_t frame = hs_nearest_frame(first_frame + place, frame_count);
                sum += (features[frame * feature_count + feature] - shift) * scale;
            }
            add_norm_terms(plan, part, sums);
        }
}

/* Fills the products of one group's vectors with the running sums. */
static void multiply_window(const block *plan, const float *vectors) {
    const hs_kernel_segments *segments = plan->segments;
    int feature_count = segments->settings.feature_count, window = segments->window;
    for (int part = 0; part < plan->part_count; part++, vectors += feature_count * GROUP)
        for (int place = 0; place < plan->reaches[part]; place += STRETCH) {
            members products[DEPTH];
            dot_products(vectors, (floats *)running_sum(segments, part, 0, place), feature_count, DEPTH,
                         products);
            float *target = segments->products + part * GROUP * window + place;
            UNROLLED for (int layer = 0; layer < DEPTH; layer++) {
                EACH_MEMBER store(target + member * window + layer * LANES, products[layer].of[member]);
            }
        }
}

static void add_group(const block *plan, size_t group) {
    const hs_kernel_segments *segments = plan->segments;
    const hs_kernel_machine *machine = &segments->machine;
    size_t dimension_count = machine->settings.dimension_count, window = segments->window;
    const float *vectors = machine->vectors + group * dimension_count * GROUP;
    const float *duration_factors = vectors + (dimension_count - 1) * GROUP;
    const float *bases = machine->bases + group * GROUP;
    multiply_window(plan, vectors);

    row_range rows = group_rows(machine, group);
    const floats *norm_terms = segments->norm_terms;
    floats *decisions = segments->decisions;
    for (int index = 0; index < plan->duration_count; index++) {
        const hs_duration *duration = &segments->durations[index];
        float constants[GROUP];
        EACH_MEMBER constants[member] = bases[member] + duration_factors[member] * duration->standardized_log;
        for (int start = 0; start < plan->start_count; start += LANES, norm_terms++, decisions++) {
            members arguments;
            EACH_MEMBER arguments.of[member] = *norm_terms + constants[member];
            const float *products = segments->products + start;
            for (int part = 0; part < plan->part_count; part++, products += GROUP * window) {
                const float *before = products + duration->parts[part].start;
                const float *after = products + duration->parts[part].end;
                EACH_MEMBER arguments.of[member] +=
                    (load(after + member * window) - load(before + member * window)) *
                    duration->reciprocals[part];
            }
            add_weighted(rows, kernel_values(arguments, machine->settings.degree), decisions, plan->stride);
        }
    }
}

static void write_scores(const block *plan, float *scores) {
    const hs_kernel_segments *segments = plan->segments;
    size_t output_count = segments->settings.output_count;
    const floats *decisions = segments->decisions;
    for (int index = 0; index < plan->duration_count; index++) {
        int row = segments->durations[index].frames - 1;
        const float gain = segments->gains[row], *table = segments->tables + row * output_count;
        for (size_t start = 0; start < (size_t)plan->start_count; start += LANES) {
            const floats *linked = link_decisions(&segments->machine, decisions++, plan->stride);
            for (int lane = 0; lane < LANES; lane++) {
                float *target = scores + ((start + lane) * segments->duration_count + index) * output_count;
                for (size_t output = 0; output < output_count; output++)
                    target[output] = gain * linked[output][lane] + table[output];
            }
        }
    }
}

static void score_block(const hs_kernel_segments *segments, const float *features, int32_t frame_count,
                        int32_t first_start, float *scores) {
    block plan = plan_block(segments, frame_count - first_start);
    if (plan.duration_count == 0) return;
    load_window(&plan, features, frame_count, first_start);
    start_from_biases(&segments->machine, segments->decisions, plan.stride);
    for (int32_t group = 0; group < segments->machine.settings.group_count; group++) add_group(&plan, group);
    write_scores(&plan, scores);
}

const hs_kernel_segment_kernels HS_KERNELS(hs_kernel_segment_kernels) = {.score_block = score_block};
