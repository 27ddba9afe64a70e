/* Scoring has two passes. Ranking (gmm_ranking.h) finds the best four densities of each codebook and stream.
 * Mixing weighs those for every senone, with senones across the lanes. It works on likelihoods and not on
 * their logs, so a senone takes one logarithm however many streams there are. */
#include "scorers/gmm_kernels.h"

#include "scorers/gmm_ranking.h"
#include "simd/functions.h"

enum { USUAL_STREAM_COUNT = 3 };

/* Beyond this cost above its codebook's best, a density adds nothing that a float can show. */
#define NEGLIGIBLE_COST 50.f

/* What the senones of a codebook mix, with a lane for each frame. */
typedef struct {
    struct {
        ints rows[TOP];          /* where a density's weights start within a panel's */
        floats likelihoods[TOP]; /* relative to the first */
    } streams[HS_GMM_MAX_STREAMS];
    floats log_scale;
} shortlist;

/* A vector of senones from each strip of a panel. */
typedef struct {
    floats strips[2];
} senone_vectors;

static void make_shortlist(const hs_gmm *gmm, int codebook, const floats *ceilings, shortlist *list) {
    const hs_gmm_settings *settings = &gmm->settings;
    const ranking *rankings = gmm->rankings;
    int32_t mask = index_mask(gmm);
    list->log_scale = splat(settings->offset);
    for (int stream = 0; stream < settings->stream_count; stream++) {
        ranking best = rankings[(size_t)stream * settings->codebook_count + codebook];
        floats least_cost = minimum(key_cost(best.keys[0], mask), ceilings[stream]);
        UNROLLED for (int rank = 0; rank < TOP; rank++) {
            floats excess = minimum(key_cost(best.keys[rank], mask), ceilings[stream]) - least_cost;
            ints density = stream * settings->density_count + (best.keys[rank] & mask);
            list->streams[stream].rows[rank] = density * HS_MAX_LANES;
            list->streams[stream].likelihoods[rank] = exponential(-minimum(excess, splat(NEGLIGIBLE_COST)));
        }
        list->log_scale -= least_cost;
    }
}

/* The weights that a block needs are scattered, so those that lie `ahead` of these are fetched early. */
INLINE senone_vectors load_weights(const uint32_t *row, size_t ahead) {
    __builtin_prefetch(row + ahead);
    words both = *(const words *)row;
    return (senone_vectors){{(floats)(both << 16), (floats)both}};
}

INLINE senone_vectors mix_stream(const shortlist *list, int stream, int frame, const uint32_t *weights,
                                 size_t ahead) {
    const ints *rows = list->streams[stream].rows;
    senone_vectors sums = load_weights(weights + rows[0][frame], ahead);
    UNROLLED for (int rank = 1; rank < TOP; rank++) {
        senone_vectors own = load_weights(weights + rows[rank][frame], ahead);
        float likelihood = list->streams[stream].likelihoods[rank][frame];
        sums.strips[0] += own.strips[0] * likelihood;
        sums.strips[1] += own.strips[1] * likelihood;
    }
    return sums;
}

INLINE void mix_frames(const shortlist *list, int stream_count, int frame_count, const uint32_t *weights,
                       size_t ahead, senone_vectors *likelihoods) {
    for (int frame = 0; frame < frame_count; frame++) {
        senone_vectors products = mix_stream(list, 0, frame, weights, ahead);
        for (int stream = 1; stream < stream_count; stream++) {
            senone_vectors sums = mix_stream(list, stream, frame, weights, ahead);
            products.strips[0] *= sums.strips[0];
            products.strips[1] *= sums.strips[1];
        }
        likelihoods[frame] = products;
    }
}

static void mix_panel(const hs_gmm *gmm, size_t index, const shortlist *list, int frame_count,
                      float *scores) {
    const hs_gmm_panel *panel = gmm->panels + index;
    int stream_count = gmm->settings.stream_count;
    size_t senone_count = gmm->settings.senone_count;
    size_t panel_size = (size_t)stream_count * gmm->settings.density_count * HS_MAX_LANES;
    size_t ahead = index + 1 < gmm->panel_count && panel[1].codebook == panel->codebook ? panel_size : 0;
    for (int lane = 0; lane < panel->strips[0].count || lane < panel->strips[1].count; lane += LANES) {
        const uint32_t *weights = gmm->weights + index * panel_size + lane;
        senone_vectors likelihoods[LANES];
        if (stream_count == USUAL_STREAM_COUNT) /* a known count unrolls the loop over streams */
            mix_frames(list, USUAL_STREAM_COUNT, frame_count, weights, ahead, likelihoods);
        else
            mix_frames(list, stream_count, frame_count, weights, ahead, likelihoods);

        for (int side = 0; side < 2; side++) {
            int first = panel->strips[side].first + lane, count = panel->strips[side].count - lane;
            for (int frame = 0; frame < frame_count && count > 0; frame++)
                store_first(scores + frame * senone_count + first,
                            rough_logarithm_plus(likelihoods[frame].strips[side], list->log_scale[frame]),
                            count);
        }
    }
}

/* Scores at most LANES frames. */
static void score_block(const hs_gmm *gmm, const float *features, int frame_count, float *scores) {
    int feature_count = gmm->settings.feature_count;
    floats *columns = gmm->columns, ceilings[HS_GMM_MAX_STREAMS];
    for (int lane = 0; lane < LANES; lane++) {
        const float *frame = features + (lane < frame_count ? lane : 0) * feature_count;
        for (int feature = 0; feature < feature_count; feature++) columns[feature][lane] = frame[feature];
    }
    rank_densities(gmm, ceilings);

    shortlist list;
    for (size_t index = 0; index < gmm->panel_count; index++) {
        int codebook = gmm->panels[index].codebook;
        if (index == 0 || codebook != gmm->panels[index - 1].codebook)
            make_shortlist(gmm, codebook, ceilings, &list);
        mix_panel(gmm, index, &list, frame_count, scores);
    }
}

static int score(void *payload, const float *features, int32_t frame_count, float *scores) {
    const hs_gmm *gmm = payload;
    size_t feature_count = gmm->settings.feature_count, senone_count = gmm->settings.senone_count;
    for (int32_t first = 0, count; first < frame_count; first += count) {
        count = frame_count - first < LANES ? frame_count - first : LANES;
        score_block(gmm, features + first * feature_count, count, scores + first * senone_count);
    }
    return 0;
}

const hs_gmm_kernels HS_KERNELS(hs_gmm_kernels) = {.score = score};
