/* Scoring has two passes. Ranking evaluates every density, with frames across the lanes, and keeps the
 * best four of each codebook and stream. Mixing weighs those for every senone, with senones across the
 * lanes. It works on likelihoods, so a senone takes one logarithm however many streams there are. */
#include "scorers/gmm_kernels.h"

#include "simd/functions.h"

enum { TOP = HS_GMM_TOP, GROUP = HS_GMM_GROUP };

/* Beyond this cost above its codebook's best, a density adds nothing that a float can show. */
#define NEGLIGIBLE_COST 50.f

/* A key is a cost with the density's index in place of its lowest bits. Positive floats sort as integers,
 * so ranking needs only minima and maxima. */
typedef struct {
    ints keys[TOP]; /* best first */
} ranking;

static int32_t index_mask(const hs_gmm *gmm) {
    return (int32_t)(UINT32_MAX >> __builtin_clz(gmm->settings.density_count - 1));
}

/* A sorting network for the four keys, then the better half of a bitonic merge. */
INLINE void admit_four(ranking *best, ints keys[TOP]) {
    order(&keys[0], &keys[1]), order(&keys[2], &keys[3]);
    order(&keys[0], &keys[2]), order(&keys[1], &keys[3]);
    order(&keys[1], &keys[2]);
    UNROLLED for (int rank = 0; rank < TOP; rank++) order(&best->keys[rank], &keys[TOP - 1 - rank]);
    order(&best->keys[0], &best->keys[2]), order(&best->keys[1], &best->keys[3]);
    order(&best->keys[0], &best->keys[1]), order(&best->keys[2], &best->keys[3]);
}

static ranking rank_densities(const hs_gmm *gmm, const floats *columns, int width, const float *base_costs,
                              const hs_gmm_dimension *dimension) {
    int32_t mask = index_mask(gmm);
    ranking best;
    UNROLLED for (int rank = 0; rank < TOP; rank++) best.keys[rank] = (ints){0} + (INT32_MAX & ~mask);
    ints index = {0};
    for (int first = 0; first < gmm->settings.density_count; first += GROUP) {
        floats costs[GROUP];
        UNROLLED for (int member = 0; member < GROUP; member++) costs[member] =
            splat(base_costs[first + member]);
        for (int column = 0; column < width; column++, dimension++)
            UNROLLED for (int member = 0; member < GROUP; member++) {
                floats distance = columns[column] * dimension->scales[member] + dimension->shifts[member];
                costs[member] += distance * distance;
            }
        ints keys[GROUP];
        UNROLLED for (int member = 0; member < GROUP; member++, index += 1) keys[member] =
            ((ints)costs[member] & ~mask) | index;
        UNROLLED for (int member = 0; member < GROUP; member += TOP) admit_four(&best, keys + member);
    }
    return best;
}

/* Also finds, for each stream, the cost at which the clamp sets in. */
static void rank_codebooks(const hs_gmm *gmm, floats *ceilings) {
    const hs_gmm_settings *settings = &gmm->settings;
    const float *base_costs = gmm->base_costs;
    const hs_gmm_dimension *dimensions = gmm->dimensions;
    ranking *ranks = gmm->ranks;
    for (int codebook = 0; codebook < settings->codebook_count; codebook++) {
        const floats *columns = gmm->columns;
        for (int stream = 0; stream < settings->stream_count; stream++, ranks++) {
            int width = gmm->stream_widths[stream];
            *ranks = rank_densities(gmm, columns, width, base_costs, dimensions);
            floats ceiling = (floats)(ranks->keys[0] & ~index_mask(gmm)) + settings->clamp;
            ceilings[stream] = codebook ? minimum(ceilings[stream], ceiling) : ceiling;
            columns += width;
            base_costs += settings->density_count;
            dimensions += (size_t)settings->density_count / GROUP * width;
        }
    }
}

/* What the senones of a codebook mix, with a lane for each frame. */
typedef struct {
    struct {
        ints rows[TOP];          /* where a density's weights start in a panel's */
        floats likelihoods[TOP]; /* relative to the first */
    } streams[HS_GMM_MAX_STREAMS];
    floats log_scale;
} shortlist;

static void make_shortlist(const hs_gmm *gmm, int codebook, const floats *ceilings, shortlist *list) {
    const hs_gmm_settings *settings = &gmm->settings;
    const ranking *ranks = (const ranking *)gmm->ranks + (size_t)codebook * settings->stream_count;
    int32_t mask = index_mask(gmm);
    list->log_scale = splat(settings->offset);
    for (int stream = 0; stream < settings->stream_count; stream++) {
        floats costs[TOP];
        UNROLLED for (int rank = 0; rank < TOP; rank++) {
            ints key = ranks[stream].keys[rank];
            costs[rank] = minimum((floats)(key & ~mask), ceilings[stream]);
            list->streams[stream].rows[rank] =
                ((key & mask) + stream * settings->density_count) * HS_MAX_LANES;
            list->streams[stream].likelihoods[rank] =
                exponential(maximum(costs[0] - costs[rank], splat(-NEGLIGIBLE_COST)));
        }
        list->log_scale -= costs[0];
    }
}

INLINE void mix_panel(const hs_gmm *gmm, hs_gmm_panel panel, const uint32_t *weights, const shortlist *list,
                      int stream_count, int frame_count, float *scores) {
    size_t senone_count = gmm->settings.senone_count;
    for (int lane = 0; lane < panel.strips[0].count || lane < panel.strips[1].count; lane += LANES)
        for (int frame = 0; frame < frame_count; frame++) {
            floats products[2] = {splat(1), splat(1)};
            UNROLLED for (int stream = 0; stream < stream_count; stream++) {
                const ints *rows = list->streams[stream].rows;
                words pair = *(const words *)(weights + lane + rows[0][frame]);
                floats sums[2] = {(floats)(pair << 16), (floats)pair};
                UNROLLED for (int rank = 1; rank < TOP; rank++) {
                    float likelihood = list->streams[stream].likelihoods[rank][frame];
                    pair = *(const words *)(weights + lane + rows[rank][frame]);
                    sums[0] += (floats)(pair << 16) * likelihood;
                    sums[1] += (floats)pair * likelihood;
                }
                products[0] *= sums[0];
                products[1] *= sums[1];
            }
            UNROLLED for (int half = 0; half < 2; half++) {
                hs_gmm_strip strip = panel.strips[half];
                if (lane < strip.count)
                    store_first(scores + frame * senone_count + strip.first + lane,
                                rough_logarithm_plus(products[half], list->log_scale[frame]),
                                strip.count - lane);
            }
        }
}

static void mix_senones(const hs_gmm *gmm, const floats *ceilings, int frame_count, float *scores) {
    int stream_count = gmm->settings.stream_count;
    size_t panel_size = (size_t)stream_count * gmm->settings.density_count * HS_MAX_LANES;
    shortlist list;
    for (size_t index = 0; index < gmm->panel_count; index++) {
        hs_gmm_panel panel = gmm->panels[index];
        if (index == 0 || panel.codebook != gmm->panels[index - 1].codebook)
            make_shortlist(gmm, panel.codebook, ceilings, &list);
        const uint32_t *weights = gmm->weights + index * panel_size;
        if (stream_count == 3) /* the usual case, worth unrolling */
            mix_panel(gmm, panel, weights, &list, 3, frame_count, scores);
        else
            mix_panel(gmm, panel, weights, &list, stream_count, frame_count, scores);
    }
}

static int score(void *payload, const float *features, int32_t frame_count, float *scores) {
    const hs_gmm *gmm = payload;
    size_t feature_count = gmm->settings.feature_count, senone_count = gmm->settings.senone_count;
    floats *columns = gmm->columns, ceilings[HS_GMM_MAX_STREAMS];
    for (int32_t first = 0, count; first < frame_count; first += count) {
        count = frame_count - first < LANES ? frame_count - first : LANES;
        for (int frame = 0; frame < count; frame++)
            for (size_t feature = 0; feature < feature_count; feature++)
                columns[feature][frame] = *features++;
        rank_codebooks(gmm, ceilings);
        mix_senones(gmm, ceilings, count, scores + first * senone_count);
    }
    return 0;
}

const hs_gmm_kernels HS_KERNELS(hs_gmm_kernels) = {.score = score};
