/* The inner loop of RVM training. hsearch/classifiers/evidence.py has the method. */
#include <math.h>
#include <stddef.h>

#include "train/training.h"

/* Past this product of variance and sparsity, a double no longer tells a function from those in use. */
#define GREATEST_SIGNAL 1e8

typedef struct {
    double gain; /* in log evidence */
    double variance;
} proposal;

/* What a function with this variance adds to the log evidence of the model without it. */
static double contribution(double variance, double sparsity, double quality) {
    double signal = variance * sparsity;
    return (quality * quality * variance / (1 + signal) - log1p(signal)) / 2;
}

static proposal propose(double variance, double sparsity, double quality, double max_variance) {
    double unexplained = 1 - variance * sparsity;
    if (!(sparsity > 0 && unexplained > 0)) return (proposal){0, variance};
    sparsity /= unexplained; /* now as if the function were out of the model */
    quality /= unexplained;
    double best = fmin(fmax(quality * quality / sparsity - 1, 0), GREATEST_SIGNAL) / sparsity;
    best = fmin(best, max_variance);
    if (best == 0 && variance == 0) return (proposal){0, 0};
    return (proposal){contribution(best, sparsity, quality) - contribution(variance, sparsity, quality),
                      best};
}

/* A rank-one update. The changed function's own row goes last, since the others read it. */
static void change_variance(double *sparsities, double *qualities, int32_t count, int32_t changed,
                            double step) {
    double *pivot = sparsities + (size_t)changed * count;
    double shrink = 1 / (1 + step * pivot[changed]), quality = qualities[changed];
    for (int32_t function = 0; function < count; function++) {
        if (function == changed) continue;
        double *row = sparsities + (size_t)function * count, share = step * shrink * pivot[function];
        for (int32_t other = 0; other < count; other++) row[other] -= share * pivot[other];
        qualities[function] -= share * quality;
    }
    for (int32_t other = 0; other < count; other++) pivot[other] *= shrink;
    qualities[changed] *= shrink;
}

int32_t hs_relevance_improve(double *sparsities, double *qualities, double *variances, int32_t count,
                             int32_t max_changes, int32_t max_used, double max_variance, double tolerance) {
    int32_t used = 0, changes = 0;
    for (int32_t function = 1; function < count; function++) used += variances[function] > 0;
    for (; changes < max_changes; changes++) {
        proposal best = {tolerance, 0};
        int32_t chosen = 0;
        for (int32_t function = 1; function < count; function++) {
            bool in_use = variances[function] > 0;
            if (!in_use && used >= max_used) continue;
            proposal offer = propose(variances[function], sparsities[(size_t)function * count + function],
                                     qualities[function], max_variance);
            if (in_use && offer.variance == 0)
                offer.gain += tolerance; /* a useless function goes, however little that gains */
            if (offer.gain > best.gain) best = offer, chosen = function;
        }
        if (!chosen) break;
        used += (best.variance > 0) - (variances[chosen] > 0);
        change_variance(sparsities, qualities, count, chosen, best.variance - variances[chosen]);
        variances[chosen] = best.variance;
    }
    return changes;
}
