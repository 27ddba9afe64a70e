/* The public calls that change one decoder's search space and leave the tables alone. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "decoder/decoder.h"
#include "search/filters.h"

hs_status hs_decoder_set_part(hs_decoder *decoder, int32_t part, const void *bytes, size_t size,
                              hs_error *error) {
    if (part < 0 || part >= decoder->network->settings.part_count)
        return hs_fail(error, HS_ERROR_ARGUMENT, "the network has no part %d", part);
    hs_blob blob = hs_blob_open(bytes, size, error);
    hs_graph graph = hs_part_load(&blob, decoder->network, part);
    if (blob.status != HS_OK) return blob.status;
    decoder->search.space.chain.parts[part] =
        (hs_part){.graph = graph, .ngram_size = decoder->network->parts[part].ngram_size};
    hs_abandon(decoder);
    return HS_OK;
}

hs_status hs_decoder_set_hotwords(hs_decoder *decoder, const void *bytes, size_t size, hs_error *error) {
    hs_chain *chain = &decoder->search.space.chain;
    hs_layer *words = &chain->layers[decoder->network->settings.text_level];
    if (words->filter == &hs_grouping) return hs_fail(error, HS_ERROR_ARGUMENT, "these tables have no words");
    if (bytes) {
        hs_blob blob = hs_blob_open(bytes, size, error);
        hs_hotwords hotwords = {.trie = hs_graph_load(&blob)};
        hotwords.edge_of_symbol =
            hs_blob_array(&blob, "edge_of_symbol", sizeof(int32_t), &hotwords.symbol_count);
        if (blob.status != HS_OK) return blob.status;
        chain->hotwords = hotwords;
    } else {
        chain->hotwords = (hs_hotwords){0};
    }
    words->filter = bytes ? &hs_boosting : NULL;
    hs_abandon(decoder);
    return HS_OK;
}

hs_status hs_decoder_allow_intent(hs_decoder *decoder, const char *intent, bool allowed, hs_error *error) {
    hs_layer *top = decoder->search.space.chain.layers;
    int32_t count = top->level->settings.symbol_count, symbol = 0;
    while (symbol < count && strcmp(hs_string(&top->level->symbols, symbol), intent)) symbol++;
    if (symbol == count) return hs_fail(error, HS_ERROR_ARGUMENT, "the grammar has no intent '%s'", intent);
    if (!top->switched_off && !(top->switched_off = calloc((size_t)count, sizeof(bool))))
        return hs_fail_memory(error);
    top->switched_off[symbol] = !allowed;
    hs_abandon(decoder);
    return HS_OK;
}
