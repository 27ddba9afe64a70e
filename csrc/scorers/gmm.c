#include <stdlib.h>

#include "base/blob.h"
#include "base/error.h"
#include "scorers/gmm_kernels.h"
#include "scorers/mixtures.h"

enum { MOST_DENSITIES = 4096, MOST_FEATURES = 1 << 16 };

static bool sound_settings(const hs_gmm_settings *settings) {
    return settings->feature_count > 0 && settings->feature_count <= MOST_FEATURES &&
           settings->senone_count > 0 && settings->codebook_count > 0 && settings->stream_count > 0 &&
           settings->stream_count <= HS_GMM_MAX_STREAMS && settings->density_count > 0 &&
           settings->density_count <= MOST_DENSITIES && settings->density_count % HS_GMM_GROUP == 0;
}

static bool sound_streams(const hs_gmm *gmm) {
    int64_t total_width = 0;
    for (int stream = 0; stream < gmm->settings.stream_count; stream++) {
        if (gmm->stream_widths[stream] <= 0) return false;
        total_width += gmm->stream_widths[stream];
    }
    return total_width == gmm->settings.feature_count;
}

static bool sound_shares(const hs_gmm *gmm, size_t share_count) {
    for (size_t index = 0; index < share_count; index++) {
        int32_t count = gmm->integer_shares[index].count;
        if (count < 0 || count > gmm->settings.density_count || count % HS_GMM_GROUP) return false;
    }
    return true;
}

static bool sound_strip(hs_gmm_strip strip, int32_t senone_count) {
    return strip.first >= 0 && strip.count >= 0 && strip.count <= HS_MAX_LANES &&
           strip.first <= senone_count - strip.count;
}

static bool sound_panels(const hs_gmm *gmm) {
    for (const hs_gmm_panel *panel = gmm->panels; panel < gmm->panels + gmm->panel_count; panel++)
        if (!hs_is_index(panel->codebook, gmm->settings.codebook_count) ||
            !sound_strip(panel->strips[0], gmm->settings.senone_count) ||
            !sound_strip(panel->strips[1], gmm->settings.senone_count))
            return false;
    return true;
}

static hs_status read_tables(hs_gmm *gmm, const void *bytes, size_t size, hs_error *error) {
    hs_blob blob = hs_blob_open(bytes, size, error);
    const hs_gmm_settings *settings = hs_blob_sized_array(&blob, "gmm", sizeof *settings, 1);
    if (!hs_blob_require(&blob, settings && sound_settings(settings), "mixture settings")) return blob.status;

    size_t share_count = (size_t)settings->codebook_count * settings->stream_count;
    size_t density_total = share_count * settings->density_count;
    size_t dimension_total = density_total / settings->stream_count / HS_GMM_GROUP * settings->feature_count;
    gmm->settings = *settings;
#define READ(table, count) gmm->table = hs_blob_sized_array(&blob, #table, sizeof *gmm->table, count)
    READ(stream_widths, settings->stream_count);
    READ(base_costs, density_total);
    READ(dimensions, dimension_total);
    READ(ranges, settings->feature_count);
    READ(integer_shares, share_count);
    READ(integer_bases, density_total);
    READ(integer_dimensions, dimension_total);
    gmm->panels = hs_blob_array(&blob, "panels", sizeof *gmm->panels, &gmm->panel_count);
    READ(weights, gmm->panel_count * settings->stream_count * settings->density_count * HS_MAX_LANES);
#undef READ
    if (blob.status == HS_OK) hs_blob_require(&blob, sound_streams(gmm), "stream_widths");
    if (blob.status == HS_OK) hs_blob_require(&blob, sound_shares(gmm, share_count), "integer_shares");
    if (blob.status == HS_OK) hs_blob_require(&blob, sound_panels(gmm), "panels");
    return blob.status;
}

static void release(void *payload) {
    hs_gmm *gmm = payload;
    if (!gmm) return;
    free(gmm->columns);
    free(gmm->pairs);
    free(gmm->keys);
    free(gmm->rankings);
    free(gmm);
}

hs_status hs_gmm_scorer_init(const void *blob, size_t size, bool exact, hs_simd simd, hs_scorer *scorer,
                             hs_error *error) {
    if (hs_holds_mixtures(blob, size)) return hs_mixtures_scorer_init(blob, size, simd, scorer, error);
    hs_gmm tables = {.exact = exact};
    hs_status status = hs_simd_resolve(&simd, error);
    if (status == HS_OK) status = read_tables(&tables, blob, size, error);
    if (status != HS_OK) return status;

    hs_gmm *gmm = malloc(sizeof *gmm);
    if (!gmm) return hs_fail_memory(error);
    *gmm = tables;
    const hs_gmm_settings *settings = &gmm->settings;
    size_t vector_size = sizeof(float[HS_MAX_LANES]);
    gmm->columns = hs_simd_allocate(settings->feature_count * vector_size);
    gmm->pairs = hs_simd_allocate(settings->feature_count * vector_size);
    gmm->keys = hs_simd_allocate(settings->density_count * vector_size);
    gmm->rankings =
        hs_simd_allocate(vector_size * HS_GMM_TOP * settings->stream_count * settings->codebook_count);
    if (!gmm->columns || !gmm->pairs || !gmm->keys || !gmm->rankings) {
        release(gmm);
        return hs_fail_memory(error);
    }
    *scorer = (hs_scorer){
        .size = sizeof *scorer,
        .payload = gmm,
        .feature_count = settings->feature_count,
        .output_count = settings->senone_count,
        .score = HS_CHOOSE_KERNELS(hs_gmm_kernels, simd)->score,
        .release = release,
        .pause_depth = settings->pause_depth,
    };
    return HS_OK;
}
