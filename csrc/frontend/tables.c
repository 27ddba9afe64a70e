#include "frontend/tables.h"

#include "base/blob.h"
#include "simd/dispatch.h"

enum { LARGEST_SIZE = 1 << 16 };

static bool within(int32_t value, int32_t least, int32_t most) {
    return least <= value && value <= most;
}

static bool sound(const hs_frontend_settings *settings) {
    int32_t fft_size = settings->fft_size;
    return within(fft_size, HS_MAX_LANES, LARGEST_SIZE) && !(fft_size & (fft_size - 1)) &&
           within(settings->window_size, 1, fft_size) && within(settings->hop, 1, settings->window_size) &&
           within(settings->filter_count, 1, LARGEST_SIZE) &&
           within(settings->cepstrum_count, 1, LARGEST_SIZE) && settings->prior_frames >= 0 &&
           within(settings->prediction_order, 0, HS_HIGHEST_ORDER);
}

static const float *matrix(hs_blob *blob, const char *name, size_t input_count, size_t output_count) {
    return hs_blob_sized_array(blob, name, sizeof(float), input_count * hs_simd_padded(output_count));
}

hs_status hs_frontend_tables_read(hs_frontend_tables *tables, const void *bytes, size_t size,
                                  hs_error *error) {
    hs_blob blob = hs_blob_open(bytes, size, error);
    const hs_frontend_settings *settings = hs_blob_sized_array(&blob, "frontend", sizeof *settings, 1);
    if (!hs_blob_require(&blob, settings && sound(settings), "front end settings")) return blob.status;

    int32_t bin_count = settings->fft_size / 2, filter_count = settings->filter_count;
    int32_t cepstrum_count = settings->cepstrum_count;
    int32_t order = settings->prediction_order;
    *tables = (hs_frontend_tables){
        .settings = *settings,
        .window = hs_blob_sized_array(&blob, "window", sizeof(float), settings->fft_size),
        .twiddles = hs_blob_sized_array(&blob, "twiddles", sizeof(hs_twiddle), settings->fft_size),
        .bit_reversal = hs_blob_sized_array(&blob, "bit_reversal", sizeof(int32_t), bin_count),
        .filters = hs_blob_sized_array(&blob, "filters", bin_count * sizeof(float), filter_count),
        .filter_bins = hs_blob_sized_array(&blob, "filter_bins", sizeof(hs_bin_range), filter_count),
        .gain_smoothing = matrix(&blob, "gain_smoothing", filter_count, filter_count),
        .cosine_transform =
            matrix(&blob, "cosine_transform", filter_count, order ? order + 1 : cepstrum_count),
        .prediction_lifter =
            order ? hs_blob_sized_array(&blob, "prediction_lifter", sizeof(float), cepstrum_count) : NULL,
        .initial_mean = hs_blob_sized_array(&blob, "initial_mean", sizeof(float), cepstrum_count),
    };
    for (int32_t bin = 0; bin < bin_count && blob.status == HS_OK; bin++)
        hs_blob_require(&blob, within(tables->bit_reversal[bin], 0, bin_count - 1), "bit_reversal");
    for (int32_t filter = 0; filter < filter_count && blob.status == HS_OK; filter++) {
        hs_bin_range bins = tables->filter_bins[filter];
        hs_blob_require(&blob, bins.first >= 0 && bins.end <= bin_count, "filter_bins");
    }
    return blob.status;
}
