/* The public calls for N-best lists and lattices. */
#include <float.h>
#include <string.h>

#include "base/error.h"
#include "decoder/decoder.h"

hs_status hs_decoder_keep_rivals(hs_decoder *decoder, float beam, int32_t max_markers, hs_error *error) {
    if (!(beam >= 0) || max_markers < 1)
        return hs_fail(error, HS_ERROR_ARGUMENT,
                       "the rivals' beam must be 0 or more, and max_markers above 0");
    decoder->rival_beam = HS_MIN(beam, FLT_MAX);
    decoder->max_markers = max_markers;
    return HS_OK;
}

static hs_status unfold(hs_decoder *decoder, int32_t level, hs_error *error) {
    if (!decoder->has_trellis)
        return hs_fail(error, HS_ERROR_ARGUMENT, "the decoder holds no match with its rivals kept");
    if (decoder->unfolded_level != level) hs_unfold(&decoder->unfolding, level);
    decoder->unfolded_level = level;
    return HS_OK;
}

hs_status hs_decoder_next_best(hs_decoder *decoder, hs_result *result, hs_error *error) {
    decoder->escape.error = error;
    if (setjmp(decoder->escape.jump)) return hs_abandon(decoder);
    hs_status status = unfold(decoder, decoder->network->settings.text_level, error);
    if (status != HS_OK) return status;
    if (!decoder->has_nbest) hs_nbest_start(&decoder->nbest, &decoder->unfolding);
    decoder->has_nbest = true;
    if (!hs_nbest_next(&decoder->nbest, &decoder->unfolding, &decoder->builder, result))
        *result = hs_nothing(HS_NO_MATCH);
    return HS_OK;
}

/* A level of nothing but the HMMs' states has no stages, and so no lattice. */
static int32_t find_level(const hs_network *network, const char *name) {
    if (!name) return network->settings.text_level;
    if (network->settings.shows_frames && !strcmp(name, network->frame_level_name)) return -1;
    for (int32_t level = 0; level < network->settings.level_count; level++)
        if (!strcmp(name, network->levels[level].name)) return level;
    return -1;
}

hs_status hs_decoder_lattice(hs_decoder *decoder, const char *name, hs_lattice *lattice, hs_error *error) {
    decoder->escape.error = error;
    if (setjmp(decoder->escape.jump)) return hs_abandon(decoder);
    int32_t level = find_level(decoder->network, name);
    if (level < 0) return hs_fail(error, HS_ERROR_ARGUMENT, "these tables have no lattice of that level");
    hs_status status = unfold(decoder, level, error);
    if (status != HS_OK) return status;
    decoder->has_nbest = false;
    *lattice = hs_determinize(&decoder->determinizer, &decoder->unfolding);
    return HS_OK;
}
