/* A compiled file: a header, and a blob whose arrays are the blobs of a network, its parts, its scorer and
 * its front end. hsearch/compiled/writing.py writes it. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "compiled/checks.h"

static const char MAGIC[8] = "\x89hsearch";

typedef struct {
    char magic[8];
    uint32_t version, unused;
    uint64_t size, checksum; /* of all after the header */
    char padding[32];
} file_header;

typedef enum { NO_SCORER, GMM, KERNEL, KERNEL_SEGMENTS, POSTERIORS, SCORER_KINDS } scorer_kind;

typedef struct {
    double frame_rate;
    int32_t rate, scorer_kind, normalization, unused;
} model_settings;

typedef struct {
    const void *bytes;
    size_t size;
} span;

struct hs_compiled {
    span mapped; /* if it owns the file's memory */
    hs_blob contents;
    model_settings model;
    hs_network *network;
};

/* Each step is one to one, so a change within one word always shows. Four chains overlap their products. */
uint64_t hs_checksum(const void *bytes, size_t size) {
    enum { CHAINS = 4 };
    uint64_t sums[CHAINS] = {1, 2, 3, 4}, words[CHAINS], total = size;
    for (size_t done = 0; done < size; done += sizeof words) {
        if (size - done >= sizeof words)
            memcpy(words, (const char *)bytes + done, sizeof words);
        else
            memcpy(memset(words, 0, sizeof words), (const char *)bytes + done, size - done);
        for (int chain = 0; chain < CHAINS; chain++) {
            uint64_t mixed = (sums[chain] ^ words[chain]) * 0x9E3779B97F4A7C15u;
            sums[chain] = mixed ^ mixed >> 32;
        }
    }
    for (int chain = 0; chain < CHAINS; chain++) total = (total ^ sums[chain]) * 0x9E3779B97F4A7C15u;
    return total;
}

static hs_status check_header(const void *bytes, size_t size, hs_error *error) {
    file_header header;
    if (size < sizeof MAGIC || memcmp(bytes, MAGIC, sizeof MAGIC))
        return hs_fail(error, HS_ERROR_TABLES, "this is not a compiled hsearch file");
    if (size < sizeof header) return hs_fail(error, HS_ERROR_TABLES, "the compiled file is cut short");
    memcpy(&header, bytes, sizeof header);
    if (header.version != HS_COMPILED_VERSION)
        return hs_fail(error, HS_ERROR_TABLES,
                       "the compiled file is in format %u, and this hsearch reads format %d: upgrade "
                       "hsearch, or compile it again",
                       header.version, HS_COMPILED_VERSION);
    if (header.size > size - sizeof header)
        return hs_fail(error, HS_ERROR_TABLES, "the compiled file is cut short: copy it or compile it again");
    if (header.size < size - sizeof header ||
        header.checksum != hs_checksum((const char *)bytes + sizeof header, header.size))
        return hs_fail(error, HS_ERROR_TABLES, "the compiled file is corrupt: copy it or compile it again");
    return HS_OK;
}

static span member(hs_blob *contents, const char *name) {
    span found;
    found.bytes = hs_blob_array(contents, name, 1, &found.size);
    return found;
}

static span part_of(hs_blob *contents, int32_t part) {
    char name[32];
    snprintf(name, sizeof name, "part.%d", part);
    return member(contents, name);
}

static hs_status check_tables(hs_compiled *compiled, span tables, hs_error *error) {
    const hs_network *network = compiled->network;
    hs_blob blob = hs_blob_open(tables.bytes, tables.size, error);
    int32_t *level_of_part = calloc((size_t)HS_COUNT(&blob, "", *network, parts) + 1, sizeof *level_of_part);
    if (!level_of_part) return hs_fail_memory(error);
    hs_check_network(&blob, network, level_of_part);
    for (int32_t part = 0; part < network->settings.part_count && blob.status == HS_OK; part++) {
        span graph = part_of(&compiled->contents, part);
        if (!graph.size) continue;
        blob = hs_blob_open(graph.bytes, graph.size, error);
        hs_check_part(&blob, network, part, level_of_part[part]);
    }
    free(level_of_part);
    return blob.status == HS_OK ? compiled->contents.status : blob.status;
}

static hs_status load(hs_compiled *compiled, const void *bytes, size_t size, hs_error *error) {
    hs_status status = check_header(bytes, size, error);
    if (status != HS_OK) return status;
    hs_blob *contents = &compiled->contents;
    *contents = hs_blob_open((const char *)bytes + sizeof(file_header), size - sizeof(file_header), error);
    const model_settings *model = hs_blob_sized_array(contents, "model", sizeof *model, 1);
    span tables = member(contents, "network");
    member(contents, "scorer");
    member(contents, "front_end");
    bool sound = model && hs_is_index(model->scorer_kind, SCORER_KINDS) && model->frame_rate > 0 &&
                 model->rate >= 0 && hs_is_index(model->normalization, HS_NORMALIZE_RUNNING + 1);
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

static hs_status map(const char *path, span *mapped, hs_error *error) {
    struct stat about;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), failure = 0;
    if (file < 0 || fstat(file, &about)) {
        failure = errno;
    } else if (S_ISREG(about.st_mode) && about.st_size > 0) {
        void *bytes = mmap(NULL, (size_t)about.st_size, PROT_READ, MAP_PRIVATE, file, 0);
        if (bytes == MAP_FAILED)
            failure = errno;
        else
            *mapped = (span){bytes, (size_t)about.st_size};
    }
    if (file >= 0) close(file);
    char reason[128] = "";
    if (failure) strerror_r(failure, reason, sizeof reason);
    return failure ? hs_fail(error, HS_ERROR_FILE, "cannot read %s: %s", path, reason) : HS_OK;
}

hs_status hs_compiled_open(const char *path, hs_compiled **created, hs_error *error) {
    span mapped = {0};
    hs_status status = map(path, &mapped, error);
    if (status == HS_OK) status = hs_compiled_create(mapped.bytes, mapped.size, created, error);
    if (status == HS_OK)
        (*created)->mapped = mapped;
    else if (mapped.size)
        munmap((void *)mapped.bytes, mapped.size);
    return status;
}

void hs_compiled_destroy(hs_compiled *compiled) {
    if (!compiled) return;
    hs_network_destroy(compiled->network);
    if (compiled->mapped.size) munmap((void *)compiled->mapped.bytes, compiled->mapped.size);
    free(compiled);
}

hs_compiled_info hs_compiled_describe(const hs_compiled *compiled) {
    hs_blob contents = compiled->contents;
    span frontend = member(&contents, "front_end");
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

hs_status hs_compiled_decoder(const hs_compiled *compiled, const hs_options *options, hs_decoder **created,
                              hs_error *error) {
    hs_options own = hs_network_options(compiled->network);
    hs_blob contents = compiled->contents;
    hs_decoder *decoder = NULL;
    hs_status status = hs_decoder_create(compiled->network, options ? options : &own, &decoder, error);
    for (int32_t part = 0; part < compiled->network->settings.part_count && status == HS_OK; part++) {
        span graph = part_of(&contents, part);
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
    span tables = member(&contents, "scorer");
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
