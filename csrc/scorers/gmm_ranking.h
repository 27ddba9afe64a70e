/* The first pass of the mixture scorer: evaluate every density, with frames across the lanes, and keep the
 * best four of each codebook and stream.
 *
 * A key is a cost with the density's index in place of its lowest bits. Positive floats sort as integers
 * do, so keys of either kind are ranked by minima and maxima alone. */
#ifndef HS_SCORERS_GMM_RANKING_H
#define HS_SCORERS_GMM_RANKING_H

#include "scorers/gmm_kernels.h"
#include "simd/vector.h"

enum { TOP = HS_GMM_TOP, GROUP = HS_GMM_GROUP, USUAL_WIDTH = 13 };

typedef struct {
    ints keys[TOP]; /* best first */
} ranking;

/* Where one stream of one codebook lies in the tables. */
typedef struct {
    int first_feature, width;
    size_t first_density, first_dimension;
    hs_gmm_integer_share share;
} density_set;

static inline int32_t index_mask(const hs_gmm *gmm) {
    return (int32_t)(UINT32_MAX >> __builtin_clz(gmm->settings.density_count - 1));
}

INLINE ints make_key(ints cost, ints index, int32_t mask) {
    return (cost & ~mask) | index;
}

INLINE floats key_cost(ints key, int32_t mask) {
    return (floats)(key & ~mask);
}

INLINE ints in_units(floats cost, float unit) {
    return to_ints(minimum(cost * (1 / unit), splat(0.999f * (float)INT32_MAX)));
}

/* Makes keys for the densities from `first` on: of floats if `unit` is 0, and else of integers. */
INLINE void evaluate_in_floats(const hs_gmm *gmm, const density_set *set, int first, float unit, ints *keys) {
    const floats *columns = (const floats *)gmm->columns + set->first_feature;
    const float *base_costs = gmm->base_costs + set->first_density;
    const hs_gmm_dimension *dimension = gmm->dimensions + set->first_dimension + first / GROUP * set->width;
    int32_t mask = index_mask(gmm), end = gmm->settings.density_count, width = set->width;
    for (ints index = (ints){0} + first; first < end; first += GROUP) {
        floats costs[GROUP];
        UNROLLED for (int member = 0; member < GROUP; member++) costs[member] =
            splat(base_costs[first + member]);
        for (int column = 0; column < width; column++, dimension++) {
            UNROLLED for (int member = 0; member < GROUP; member++) {
                floats distance = columns[column] * dimension->scales[member] + dimension->shifts[member];
                costs[member] += distance * distance;
            }
        }
        UNROLLED for (int member = 0; member < GROUP; member++, index += 1) {
            ints cost = unit ? in_units(costs[member], unit) : (ints)costs[member];
            keys[first + member] = make_key(cost, index, mask);
        }
    }
}

INLINE void evaluate_in_integers(const hs_gmm *gmm, const density_set *set, int width, ints *restrict keys) {
    const words *restrict pairs = (const words *)gmm->pairs + set->first_feature;
    const uint32_t *bases = gmm->integer_bases + set->first_density;
    const hs_gmm_integer_dimension *dimension = gmm->integer_dimensions + set->first_dimension;
    int32_t mask = index_mask(gmm), end = set->share.count;
    ints index = {0};
    for (int first = 0; first < end; first += GROUP) {
        words costs[GROUP];
        UNROLLED for (int member = 0; member < GROUP; member++) costs[member] =
            (words){0} + bases[first + member];
        for (int column = 0; column < width; column++, dimension++) {
            UNROLLED for (int member = 0; member < GROUP; member++) costs[member] =
                add_pair_products(costs[member], pairs[column], dimension->factors[member]);
        }
        UNROLLED for (int member = 0; member < GROUP; member++, index += 1) keys[first + member] =
            make_key((ints)costs[member], index, mask);
    }
}

INLINE ranking sort_four(const ints *keys) {
    ints a = keys[0], b = keys[1], c = keys[2], d = keys[3];
    order(&a, &b), order(&c, &d);
    order(&a, &c), order(&b, &d);
    order(&b, &c);
    return (ranking){{a, b, c, d}};
}

/* The better half of a bitonic merge. */
INLINE ranking merge(ranking one, ranking other) {
    ints *keys = one.keys;
    UNROLLED for (int rank = 0; rank < TOP; rank++) order(&keys[rank], &other.keys[TOP - 1 - rank]);
    order(&keys[0], &keys[2]), order(&keys[1], &keys[3]);
    order(&keys[0], &keys[1]), order(&keys[2], &keys[3]);
    return one;
}

INLINE ranking best_keys(const ints *keys, int count) {
    ranking even = sort_four(keys), odd = sort_four(keys + TOP); /* two chains, to hide their latency */
    for (int first = GROUP; first < count; first += GROUP) {
        even = merge(even, sort_four(keys + first));
        odd = merge(odd, sort_four(keys + first + TOP));
    }
    return merge(even, odd);
}

static ranking rank_in_floats(const hs_gmm *gmm, const density_set *set) {
    evaluate_in_floats(gmm, set, 0, 0, gmm->keys);
    return best_keys(gmm->keys, gmm->settings.density_count);
}

static ranking rank_in_integers(const hs_gmm *gmm, const density_set *set) {
    if (LANES == 16 && set->width == USUAL_WIDTH) /* the 32 registers then hold the features */
        evaluate_in_integers(gmm, set, USUAL_WIDTH, gmm->keys);
    else
        evaluate_in_integers(gmm, set, set->width, gmm->keys);
    evaluate_in_floats(gmm, set, set->share.count, set->share.unit, gmm->keys);
    ranking best = best_keys(gmm->keys, gmm->settings.density_count);
    int32_t mask = index_mask(gmm);
    UNROLLED for (int rank = 0; rank < TOP; rank++) {
        ints key = best.keys[rank];
        best.keys[rank] = make_key((ints)(to_floats(key) * set->share.unit), key & mask, mask);
    }
    return best;
}

/* Fills the pairs of a stream's features, and tells in which frames they are all within their ranges. */
static ints make_pairs(const hs_gmm *gmm, int first_feature, int width) {
    const floats *columns = gmm->columns;
    words *pairs = gmm->pairs;
    ints all_inside = ~(ints){0};
    for (int feature = first_feature; feature < first_feature + width; feature++) {
        hs_gmm_range range = gmm->ranges[feature];
        floats value = (columns[feature] - range.centre) * range.inverse_radius;
        ints inside = value * value <= 1;
        value = choose(inside, value, splat(0));
        ints linear = to_ints((value + 1) * (float)HS_GMM_LINEAR_SCALE + 0.5f) - HS_GMM_LINEAR_SCALE;
        value = to_floats(linear) / (float)HS_GMM_LINEAR_SCALE; /* the two must stand for the same number */
        ints square = to_ints(value * value * (float)HS_GMM_SQUARE_SCALE + 0.5f);
        pairs[feature] = ((words)linear & 0xFFFF) | (words)square << 16;
        all_inside &= inside;
    }
    return all_inside;
}

/* Each frame is ranked in the way that suits it, whatever the frames in the other lanes need. */
static ranking rank_set(const hs_gmm *gmm, const density_set *set, ints in_range, bool all_in_range) {
    if (gmm->exact || !FAST_PAIR_PRODUCTS || set->share.count == 0) return rank_in_floats(gmm, set);
    ranking best = rank_in_integers(gmm, set);
    if (all_in_range) return best;
    ranking in_floats = rank_in_floats(gmm, set);
    for (int rank = 0; rank < TOP; rank++)
        best.keys[rank] = (best.keys[rank] & in_range) | (in_floats.keys[rank] & ~in_range);
    return best;
}

/* Fills the rankings, and gives for each stream the cost at which the clamp sets in. */
static void rank_densities(const hs_gmm *gmm, floats *ceilings) {
    const hs_gmm_settings *settings = &gmm->settings;
    ranking *rankings = gmm->rankings;
    density_set set = {0};
    for (int stream = 0; stream < settings->stream_count; stream++, set.first_feature += set.width) {
        set.width = gmm->stream_widths[stream];
        ints in_range = make_pairs(gmm, set.first_feature, set.width);
        bool all_in_range = !any(~in_range);
        floats least_cost = splat(__builtin_inff());
        for (int codebook = 0; codebook < settings->codebook_count; codebook++) {
            size_t index = (size_t)stream * settings->codebook_count + codebook;
            set.share = gmm->integer_shares[index];
            rankings[index] = rank_set(gmm, &set, in_range, all_in_range);
            least_cost = minimum(least_cost, key_cost(rankings[index].keys[0], index_mask(gmm)));
            set.first_density += settings->density_count;
            set.first_dimension += (size_t)settings->density_count / GROUP * set.width;
        }
        ceilings[stream] = least_cost + settings->clamp;
    }
}

#endif
