/* Scoring has frames across the lanes, so no lane is idle however few densities an output has. Statistics
 * are for one frame at a time, and have the features across the lanes. */
#include <math.h>

#include "scorers/mixtures.h"
#include "simd/functions.h"

enum {
    GROUP = 4,  /* densities at a time, to hide the latency of each sum */
    VECTORS = 2 /* of frames for each load of a density, or loads would be the limit */
};

#define NEGLIGIBLE_LOG (-70.f)
#define LEAST_SHARE 1e-5f

/* A sum of likelihoods is exp(best) times `sum`. */
typedef struct {
    floats best, sum;
} log_sum;

INLINE floats relative_likelihood(floats score, floats best) {
    return exponential(maximum(score - best, splat(NEGLIGIBLE_LOG)));
}

INLINE void add_scores(log_sum *total, const floats *scores, int count) {
    floats best = total->best;
    UNROLLED for (int member = 0; member < count; member++) best = maximum(best, scores[member]);
    floats sum = total->sum * relative_likelihood(total->best, best);
    UNROLLED for (int member = 0; member < count; member++) sum += relative_likelihood(scores[member], best);
    *total = (log_sum){best, sum};
}

INLINE void add_group(const hs_mixtures *mixtures, hs_mixture_span span, int first, int size, int lane,
                      int vectors, log_sum totals[VECTORS]) {
    size_t stride = mixtures->stride;
    const float *densities = mixtures->densities + 2 * stride * (span.first_density + first);
    floats scores[VECTORS][GROUP];
    UNROLLED for (int at = 0; at < vectors * size; at++) {
        scores[at / size][at % size] = splat(mixtures->bases[span.first_component + first + at % size]);
    }
    for (int feature = 0; feature < mixtures->feature_count; feature++) {
        const float *column = mixtures->columns + feature * HS_MIXTURE_BLOCK + lane;
        UNROLLED for (int member = 0; member < size; member++) {
            const float *scale = densities + 2 * stride * member + feature;
            UNROLLED for (int vector = 0; vector < vectors; vector++) {
                floats distance = load(column + vector * LANES) * scale[0] + scale[stride];
                scores[vector][member] -= distance * distance;
            }
        }
    }
    UNROLLED for (int vector = 0; vector < vectors; vector++) {
        add_scores(&totals[vector], scores[vector], size);
    }
}

INLINE void score_vectors(const hs_mixtures *mixtures, hs_mixture_span span, int lane, int vectors,
                          float *scores) {
    log_sum totals[VECTORS] = {{splat(-INFINITY), splat(0)}, {splat(-INFINITY), splat(0)}};
    int first = 0;
    for (; first + GROUP <= span.count; first += GROUP)
        add_group(mixtures, span, first, GROUP, lane, vectors, totals);
    if (span.count - first == 3) add_group(mixtures, span, first, 3, lane, vectors, totals);
    if (span.count - first == 2) add_group(mixtures, span, first, 2, lane, vectors, totals);
    if (span.count - first == 1) add_group(mixtures, span, first, 1, lane, vectors, totals);
    for (int vector = 0; vector < vectors; vector++)
        store(scores + lane + vector * LANES, totals[vector].best + logarithm(totals[vector].sum));
}

static void score(const hs_mixtures *mixtures, int32_t output, float scores[HS_MIXTURE_BLOCK]) {
    int lane = 0;
    for (; lane + LANES < mixtures->loaded_count; lane += VECTORS * LANES)
        score_vectors(mixtures, mixtures->spans[output], lane, VECTORS, scores);
    if (lane < mixtures->loaded_count) score_vectors(mixtures, mixtures->spans[output], lane, 1, scores);
}

/* Fills `shares` with the components' likelihoods relative to the best, and returns their sum. */
static float weigh_components(hs_mixtures *mixtures, hs_mixture_span span) {
    size_t stride = mixtures->stride;
    float *shares = mixtures->shares, best = -INFINITY, sum = 0;
    for (int member = 0; member < span.count; member++) {
        const float *scales = mixtures->densities + 2 * stride * (span.first_density + member);
        floats costs = {0};
        for (size_t at = 0; at < stride; at += LANES) {
            floats distance = load(mixtures->frame + at) * load(scales + at) + load(scales + stride + at);
            costs += distance * distance;
        }
        shares[member] = mixtures->bases[span.first_component + member] - sum_of_lanes(costs);
        best = shares[member] > best ? shares[member] : best;
    }
    for (int first = 0; first < span.count; first += LANES)
        store(shares + first, relative_likelihood(minimum(load(shares + first), splat(best)), splat(best)));
    for (int member = 0; member < span.count; member++) sum += shares[member];
    return sum;
}

/* The loops of these two are left to the compiler to vectorize. */
static void add_moments(const float *restrict features, int width, double share, double *restrict moments) {
    for (int at = 0; at < width; at++) {
        double weighted = share * features[at];
        moments[at] += weighted;
        moments[width + at] += weighted * features[at];
    }
}

static void add_pulls(const float *restrict scales, size_t stride, int width, float share,
                      float *restrict pulls) {
    for (int at = 0; at < width; at++) {
        pulls[at] += 2 * share * scales[at] * scales[at];
        pulls[width + at] -= 2 * share * scales[at] * scales[stride + at];
    }
}

static void accumulate(hs_mixtures *mixtures, const float *features, hs_occupancy occupancy,
                       const hs_statistics *statistics) {
    hs_mixture_span span = mixtures->spans[occupancy.output];
    int width = mixtures->feature_count;
    memcpy(mixtures->frame, features, width * sizeof *features);
    float unit = occupancy.share / weigh_components(mixtures, span);
    for (int member = 0; member < span.count; member++) {
        float share = unit * mixtures->shares[member];
        if (fabsf(share) < LEAST_SHARE) continue;
        size_t density = span.first_density + member;
        statistics->counts[span.first_component + member] += share;
        add_moments(features, width, share, statistics->moments + 2 * density * width);
        if (statistics->pulls)
            add_pulls(mixtures->densities + 2 * density * mixtures->stride, mixtures->stride, width, share,
                      statistics->pulls + (size_t)occupancy.frame * 2 * width);
    }
}

const hs_mixture_kernels HS_KERNELS(hs_mixture_kernels) = {.score = score, .accumulate = accumulate};
