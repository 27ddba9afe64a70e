/* A compiled file's contents: a blob whose arrays are the blobs of a network, its parts, its scorer and its
 * front end. hsearch/compiled/writing.py writes it. */
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "compiled/checks.h"
#include "compiled/file.h"
#include "compiled/parts.h"

typedef enum { NO_SCORER, GMM, KERNEL, KERNEL_SEGMENTS, POSTERIORS, SCORER_KINDS } scorer_kind;

typedef struct {
    double frame_rate;
    int32_t rate, scorer_kind, normalization, unused;
} model_settings;

struct hs_compiled {
    hs_extent mapped; /* if it owns the file's memory */
    hs_blob contents;
    model_settings model;
    hs_network *network;
    int32_t *level_of_part;
};

static hs_extent member(hs_blob *contents, const char *name) {
    hs_extent found;
    found.bytes = hs_blob_array(contents, name, 1, &found.size);
    return found;
}

static hs_extent part_of(hs_blob *contents, int32_t part) {
    char name[32];
    snprintf(name, sizeof name, "part.%d", part);
    return member(contents, name);
}

static hs_status check_tables(hs_compiled *compiled, hs_extent tables, hs_error *error) {
    const hs_network *network = compiled->network;
    hs_blob blob = hs_blob_open(tables.bytes, tables.size, error);
    int32_t *level_of_part = calloc((size_t)HS_COUNT(&blob, "", *network, parts) + 1, sizeof *level_of_part);
    if (!level_of_part) return hs_fail_memory(error);
    compiled->level_of_part = level_of_part;
    hs_check_network(&blob, network, level_of_part);
    for (int32_t part = 0; part < network->settings.part_count && blob.status == HS_OK; part++) {
        hs_extent graph = part_of(&compiled->contents, part);
        if (!graph.size) continue;
        blob = hs_blob_open(graph.bytes, graph.size, error);
        hs_check_part(&blob, network, part, level_of_part[part]);
    }
    return blob.status == HS_OK ? compiled->contents.status : blob.status;
}

static hs_status load(hs_compiled *compiled, const void *bytes, size_t size, hs_error *error) {
    hs_status status = hs_file_check(bytes, size, error);
    if (status != HS_OK) return status;
    hs_blob *contents = &compiled->contents;
    *contents = hs_blob_open((const char *)bytes + HS_FILE_HEADER_SIZE, size - HS_FILE_HEADER_SIZE, error);
    const model_settings *model = hs_blob_sized_array(contents, "model", sizeof *model, 1);
    hs_extent tables = member(contents, "network");
    member(contents, "scorer");
    member(contents, "front_end");
    bool sound = model && hs_is_index(model->scorer_kind, SCORER_KINDS) && model->frame_rate > 1e-9 &&
                 model->frame_rate < 1e9 && model->rate >= 0 &&
                 hs_is_index(model->normalization, HS_NORMALIZE_RUNNING + 1);
    if (!hs_blob_require(contents, sound, "model")) return contents->status;
    compiled->model = *model;
    status = hs_network_create(tables.bytes, tables.size, &compiled->network, error);
    if (status == HS_OK) status = check_tables(compiled, tables, error);
    contents->error = NULL;
    return status;
}

hs_status hs_compiled_create(const void *bytes, size_t size, hs_compiled **created, hs_error *error) {
    hs_compiled *compiled = calloc(1, sizeof *compiled);
    if (!compiled) return hs_fail_memory(error);
    hs_status status = load(compiled, bytes, size, error);
    if (status == HS_OK)
        *created = compiled;
    else
        hs_compiled_destroy(compiled);
    return status;
}

hs_status hs_compiled_open(const char *path, hs_compiled **created, hs_error *error) {
    hs_extent mapped = {0};
    hs_status status = hs_file_map(path, &mapped, error);
    if (status == HS_OK) status = hs_compiled_create(mapped.bytes, mapped.size, created, error);
    if (status == HS_OK)
        (*created)->mapped = mapped;
    else
        hs_file_unmap(mapped);
    return status;
}

void hs_compiled_destroy(hs_compiled *compiled) {
    if (!compiled) return;
    hs_network_destroy(compiled->network);
    hs_file_unmap(compiled->mapped);
    free(compiled->level_of_part);
    free(compiled);
}

hs_compiled_info hs_compiled_describe(const hs_compiled *compiled) {
    hs_blob contents = compiled->contents;
    hs_extent frontend = member(&contents, "front_end");
    hs_compiled_info info = {.options = hs_network_options(compiled->network),
                             .stream = hs_stream_defaults(),
                             .frontend = frontend.size ? frontend.bytes : NULL,
                             .frontend_size = frontend.size,
                             .rate = compiled->model.rate,
                             .output_count = compiled->network->settings.output_count};
    info.stream.frame_rate = compiled->model.frame_rate;
    info.stream.normalization = (hs_normalization)compiled->model.normalization;
    return info;
}

const char *hs_compiled_label(const hs_compiled *compiled, int32_t output) {
    return hs_is_index(output, compiled->network->settings.output_count)
               ? hs_string(&compiled->network->outputs, output)
               : NULL;
}

int32_t hs_compiled_part_level(const hs_compiled *compiled, int32_t part) {
    return hs_is_index(part, compiled->network->settings.part_count) ? compiled->level_of_part[part] : -1;
}

hs_status hs_compiled_decoder(const hs_compiled *compiled, const hs_options *options, hs_decoder **created,
                              hs_error *error) {
    hs_options own = hs_network_options(compiled->network);
    hs_blob contents = compiled->contents;
    hs_decoder *decoder = NULL;
    hs_status status = hs_decoder_create(compiled->network, options ? options : &own, &decoder, error);
    for (int32_t part = 0; part < compiled->network->settings.part_count && status == HS_OK; part++) {
        hs_extent graph = part_of(&contents, part);
        if (graph.size) status = hs_decoder_set_part(decoder, part, graph.bytes, graph.size, error);
    }
    if (status == HS_OK)
        *created = decoder;
    else
        hs_decoder_destroy(decoder);
    return status;
}

hs_status hs_compiled_scorer(const hs_compiled *compiled, bool exact, hs_simd simd, hs_scorer *scorer,
                             hs_error *error) {
    hs_blob contents = compiled->contents;
    hs_extent tables = member(&contents, "scorer");
    switch ((scorer_kind)compiled->model.scorer_kind) {
    case GMM:
        return hs_gmm_scorer_init(tables.bytes, tables.size, exact, simd, scorer, error);
    case KERNEL:
        return hs_kernel_scorer_init(tables.bytes, tables.size, exact, simd, scorer, error);
    case KERNEL_SEGMENTS:
        return hs_kernel_segment_scorer_init(tables.bytes, tables.size, simd, scorer, error);
    case POSTERIORS:
        return hs_posterior_scorer_init(tables.bytes, tables.size, simd, scorer, error);
    default:
        return hs_fail(error, HS_ERROR_ARGUMENT,
                       "the compiled file has no scorer: give scores, or a scorer of your own");
    }
}
