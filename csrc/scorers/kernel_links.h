/* From decision values to a log score for each class, with inputs across the lanes.
 *
 * Pairs of classes come in the order (0, 1), (0, 2) ... (1, 2) ..., and a positive value favours the first.
 */
#ifndef HS_SCORERS_KERNEL_LINKS_H
#define HS_SCORERS_KERNEL_LINKS_H

#include "scorers/kernel_sums.h"

INLINE floats magnitude(floats x) {
    return maximum(x, -x);
}

INLINE floats log_sigmoid(floats x) {
    return minimum(splat(0), x) - logarithm(1 + decay(-magnitude(x)));
}

static void log_softmax(floats *scores, int count) {
    floats highest = scores[0], total = {0};
    for (int index = 1; index < count; index++) highest = maximum(highest, scores[index]);
    for (int index = 0; index < count; index++) total += decay(scores[index] - highest);
    floats log_total = logarithm(total);
    for (int index = 0; index < count; index++) scores[index] = scores[index] - highest - log_total;
}

/* A class's wins, plus its summed margins squeezed into +-1/3 to break ties, as in scikit-learn. */
static void count_votes(const floats *decisions, size_t stride, int class_count, floats *scores) {
    for (int own = 0; own < class_count; own++) {
        floats wins = {0}, margins = {0};
        size_t pair = own - 1;
        for (int earlier = 0; earlier < own; pair += class_count - 2 - earlier++) {
            wins -= to_floats(decisions[pair * stride] < 0);
            margins -= decisions[pair * stride];
        }
        for (int later = own + 1; later < class_count; later++) {
            wins -= to_floats(decisions[++pair * stride] >= 0);
            margins += decisions[pair * stride];
        }
        scores[own] = wins + margins / (3 * (magnitude(margins) + 1));
    }
}

/* The bounds that LIBSVM sets to the coupling, since its results are to be matched. */
#define LEAST_PAIR_PROBABILITY 1e-7f
#define COUPLING_TOLERANCE 0.005f
enum { LEAST_SWEEP_LIMIT = 100 };

/* The symmetric matrix of the sum, over pairs, of (P(b beats a) p[a] - P(a beats b) p[b]) squared. */
static void make_disagreement(const floats *decisions, size_t stride, size_t class_count, floats *matrix) {
    for (size_t own = 0; own < class_count; own++) matrix[own * class_count + own] = splat(0);
    for (size_t first = 0; first < class_count; first++)
        for (size_t second = first + 1; second < class_count; second++, decisions += stride) {
            floats odds = decay(-magnitude(*decisions));
            floats lesser = maximum(odds / (1 + odds), splat(LEAST_PAIR_PROBABILITY));
            floats wins = choose(*decisions > 0, 1 - lesser, lesser);
            floats loses = choose(*decisions > 0, lesser, 1 - lesser);
            matrix[first * class_count + first] += loses * loses;
            matrix[second * class_count + second] += wins * wins;
            matrix[first * class_count + second] = matrix[second * class_count + first] = -wins * loses;
        }
}

/* A row of the matrix times the probabilities, without its diagonal term. */
INLINE floats off_diagonal(const floats *row, const floats *probabilities, int own, int class_count) {
    floats before = {0}, after = {0};
    for (int other = 0; other < own; other++) before += row[other] * probabilities[other];
    for (int other = own + 1; other < class_count; other++) after += row[other] * probabilities[other];
    return before + after;
}

/* The probabilities that disagree least with those of the pairs, found a class at a time: the second method
 * of Wu, Lin and Weng (2004). At the minimum, every class's slope equals the disagreement. */
static void couple(const floats *decisions, size_t stride, int class_count, floats *matrix, floats *scores) {
    floats *probabilities = scores, *slopes = matrix + (size_t)class_count * class_count;
    make_disagreement(decisions, stride, class_count, matrix);
    for (int own = 0; own < class_count; own++) probabilities[own] = splat(1.f / class_count);
    for (int sweep = 0; sweep < LEAST_SWEEP_LIMIT || sweep < class_count; sweep++) {
        floats disagreement = {0}, total = splat(1);
        for (int own = 0; own < class_count; own++) {
            const floats *row = matrix + (size_t)own * class_count;
            slopes[own] = off_diagonal(row, probabilities, own, class_count) + row[own] * probabilities[own];
            disagreement += slopes[own] * probabilities[own];
        }
        ints unsettled = {0};
        for (int own = 0; own < class_count; own++)
            unsettled |= magnitude(slopes[own] - disagreement) >= COUPLING_TOLERANCE / class_count;
        if (!any(unsettled)) break;

        for (int own = 0; own < class_count; own++) {
            const floats *row = matrix + (size_t)own * class_count;
            floats others = off_diagonal(row, probabilities, own, class_count), old = probabilities[own];
            floats better = (maximum(disagreement, splat(0)) / total - others) / row[own];
            probabilities[own] = choose(unsettled, better, old);
            floats step = probabilities[own] - old;
            disagreement += step * (row[own] * (probabilities[own] + old) + 2 * others);
            total += step;
        }
        for (int own = 0; own < class_count; own++) probabilities[own] /= total;
    }
    for (int own = 0; own < class_count; own++)
        scores[own] = logarithm(maximum(probabilities[own], decay(splat(LEAST_EXPONENT))));
}

/* One decision is `stride` vectors from the next. The result is [class], valid until the next call. */
static const floats *link_decisions(const hs_kernel_machine *machine, const floats *decisions,
                                    size_t stride) {
    floats *scores = machine->linked;
    int class_count = machine->settings.class_count, link = machine->settings.link;
    if (link == HS_LINK_VOTES)
        count_votes(decisions, stride, class_count, scores);
    else if (link == HS_LINK_COUPLED)
        couple(decisions, stride, class_count, machine->coupling, scores);
    else if (link == HS_LINK_SIGMOID || link == HS_LINK_NORMALIZED)
        for (int index = 0; index < class_count; index++)
            scores[index] = log_sigmoid(decisions[index * stride]);
    else
        for (int index = 0; index < class_count; index++) scores[index] = decisions[index * stride];
    if (link == HS_LINK_NORMALIZED || link == HS_LINK_SOFTMAX) log_softmax(scores, class_count);
    return scores;
}

#endif
