/* Samples wait until they fill frames, and cepstra wait in a queue until they are normalized and their
 * neighbours have arrived. Features are computed as they are read. */
#include "frontend/frontend.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "frontend/mfcc_kernels.h"
#include "frontend/normalize.h"
#include "frontend/parts.h"

/* Rows of cepstra. `reach` copies of the first frame stand before it, and of the last frame after it. */
typedef struct {
    float *rows;
    size_t capacity, count;
    size_t settled; /* the rows before this one are normalized */
    size_t next;    /* the first row that the next frame to be read depends on */
    bool started;   /* whether the copies of the first frame are made */
} cepstrum_queue;

struct hs_frontend {
    hs_frontend_tables tables;
    const hs_mfcc_kernels *kernels;
    hs_transform *transform;
    hs_normalization normalization;
    hs_normalizer normalizer;
    hs_mfcc_workspace work;
    cepstrum_queue queue;
    size_t waiting_count; /* of samples in the workspace */
    uint64_t fed_count;
    float last_sample;
    bool finished;
};

static size_t block_sample_count(const hs_frontend_settings *settings) {
    return (size_t)(HS_MFCC_BLOCK - 1) * settings->hop + settings->window_size;
}

static float *row(const hs_frontend *frontend, size_t index) {
    return frontend->queue.rows + index * frontend->tables.settings.cepstrum_count;
}

static bool allocate_buffers(hs_frontend *frontend) {
    const hs_frontend_settings *settings = &frontend->tables.settings;
    size_t filter_row_size = hs_simd_padded(settings->filter_count) * sizeof(float);
    hs_mfcc_workspace *work = &frontend->work;
    work->samples = hs_simd_allocate((block_sample_count(settings) + HS_MAX_LANES) * sizeof(float));
    work->spectrum = hs_simd_allocate(settings->fft_size * sizeof(float[HS_MAX_LANES]));
    work->energies = hs_simd_allocate(HS_MFCC_BLOCK * filter_row_size);
    work->gains = hs_simd_allocate(2 * HS_MFCC_BLOCK * filter_row_size);
    work->noise = hs_simd_allocate(HS_NOISE_ROWS * filter_row_size);
    return work->samples && work->spectrum && work->energies && work->gains && work->noise &&
           hs_normalizer_allocate(&frontend->normalizer, &frontend->tables);
}

static bool transform_fits(const hs_frontend *frontend) {
    const hs_frontend_settings *settings = &frontend->tables.settings;
    const hs_transform_node *output = hs_transform_output(frontend->transform);
    return frontend->transform->nodes[0].width == settings->cepstrum_count &&
           output->width == settings->feature_count && output->reach == settings->reach;
}

hs_status hs_frontend_create(const void *blob, size_t size, hs_normalization normalization, hs_simd simd,
                             hs_frontend **created, hs_error *error) {
    *created = NULL;
    hs_frontend_tables tables;
    hs_status status = hs_simd_resolve(&simd, error);
    if (status == HS_OK) status = hs_frontend_tables_read(&tables, blob, size, error);
    if (status != HS_OK) return status;
    if (normalization == HS_NORMALIZE_RUNNING && tables.settings.normalize_variance)
        return hs_fail(error, HS_ERROR_ARGUMENT, "variance normalization needs the whole utterance");

    hs_frontend *frontend = malloc(sizeof *frontend);
    if (!frontend) return hs_fail_memory(error);
    *frontend = (hs_frontend){
        .tables = tables,
        .kernels = HS_CHOOSE_KERNELS(hs_mfcc_kernels, simd),
        .normalization = normalization,
    };
    status = hs_transform_create(blob, size, simd, &frontend->transform, error);
    if (status == HS_OK && !transform_fits(frontend))
        status = hs_fail(error, HS_ERROR_TABLES,
                         "the tables are damaged: the transform does not fit the front end");
    if (status == HS_OK && !allocate_buffers(frontend)) status = hs_fail_memory(error);
    if (status != HS_OK) {
        hs_frontend_destroy(frontend);
        return status;
    }
    hs_frontend_reset(frontend);
    *created = frontend;
    return HS_OK;
}

void hs_frontend_destroy(hs_frontend *frontend) {
    if (!frontend) return;
    hs_transform_destroy(frontend->transform);
    free(frontend->work.samples);
    free(frontend->work.spectrum);
    free(frontend->work.energies);
    free(frontend->work.gains);
    free(frontend->work.noise);
    hs_normalizer_free(&frontend->normalizer);
    free(frontend->queue.rows);
    free(frontend);
}

void hs_frontend_reset(hs_frontend *frontend) {
    cepstrum_queue *queue = &frontend->queue;
    size_t reach = frontend->tables.settings.reach;
    *queue =
        (cepstrum_queue){.rows = queue->rows, .capacity = queue->capacity, .count = reach, .settled = reach};
    hs_normalizer_reset(&frontend->normalizer, &frontend->tables);
    frontend->waiting_count = frontend->fed_count = 0;
    frontend->last_sample = 0;
    frontend->work.noise_known = frontend->finished = false;
}

int32_t hs_frontend_feature_count(const hs_frontend *frontend) {
    return frontend->tables.settings.feature_count;
}

/* Makes room for more rows, first by dropping those that have been read. */
static bool reserve_rows(hs_frontend *frontend, size_t extra) {
    cepstrum_queue *queue = &frontend->queue;
    size_t row_size = frontend->tables.settings.cepstrum_count * sizeof(float);
    if (queue->count + extra <= queue->capacity) return true;
    if (queue->next) {
        queue->count -= queue->next;
        queue->settled -= queue->next;
        memmove(queue->rows, row(frontend, queue->next), queue->count * row_size);
        queue->next = 0;
    }
    size_t capacity = 2 * queue->count + extra + HS_MFCC_BLOCK;
    float *rows = realloc(queue->rows, capacity * row_size);
    if (!rows) return false;
    queue->rows = rows;
    queue->capacity = capacity;
    return true;
}

/* Fills `reach` rows from `first` on with copies of one. */
static void repeat_row(hs_frontend *frontend, size_t original, size_t first) {
    const hs_frontend_settings *settings = &frontend->tables.settings;
    for (size_t copy = first; copy < first + settings->reach; copy++)
        memcpy(row(frontend, copy), row(frontend, original), settings->cepstrum_count * sizeof(float));
}

static void settle_new_rows(hs_frontend *frontend) {
    cepstrum_queue *queue = &frontend->queue;
    size_t new_count = queue->count - queue->settled;
    if (new_count == 0) return;
    float *rows = row(frontend, queue->settled);
    if (frontend->normalization == HS_NORMALIZE_UTTERANCE)
        hs_normalize_utterance(&frontend->normalizer, &frontend->tables, rows, new_count);
    if (frontend->normalization == HS_NORMALIZE_RUNNING)
        hs_normalize_running(&frontend->normalizer, &frontend->tables, rows, new_count);
    if (!queue->started) repeat_row(frontend, queue->settled, 0);
    queue->started = true;
    queue->settled = queue->count;
}

static void queue_whole_frames(hs_frontend *frontend) {
    const hs_frontend_settings *settings = &frontend->tables.settings;
    if (frontend->waiting_count < (size_t)settings->window_size) return;
    int frame_count = (int)(frontend->waiting_count - settings->window_size) / settings->hop + 1;
    frontend->kernels->cepstra(&frontend->tables, &frontend->work, frame_count,
                               row(frontend, frontend->queue.count));
    frontend->queue.count += frame_count;

    float *samples = frontend->work.samples;
    frontend->waiting_count -= frame_count * settings->hop;
    memmove(samples, samples + frame_count * settings->hop, frontend->waiting_count * sizeof *samples);
}

/* One for about a quarter of the samples, by a hash of their place, so that a recording decodes alike
 * every time. */
static float dither(uint64_t place) {
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    uint64_t hash = place * golden_ratio;
    return ((hash ^ hash >> 32) * golden_ratio) >> 62 == 1;
}

static void take_samples(hs_frontend *frontend, const float *samples, size_t count) {
    const hs_frontend_settings *settings = &frontend->tables.settings;
    float *emphasized = frontend->work.samples + frontend->waiting_count;
    frontend->kernels->emphasize(samples, count, frontend->last_sample, settings->preemphasis, emphasized);
    if (settings->dither)
        for (uint64_t at = 0, place = frontend->fed_count + 1; at < count; at++, place++)
            emphasized[at] += dither(place) - settings->preemphasis * dither(place - 1);
    frontend->last_sample = samples[count - 1];
    frontend->waiting_count += count;
    frontend->fed_count += count;
}

hs_status hs_frontend_feed(hs_frontend *frontend, const float *samples, size_t count, hs_error *error) {
    const hs_frontend_settings *settings = &frontend->tables.settings;
    if (frontend->finished) return hs_fail(error, HS_ERROR_ARGUMENT, "the utterance is already finished");
    if (!frontend->kernels->all_in_range(samples, count))
        return hs_fail(error, HS_ERROR_INPUT,
                       "the audio holds NaN, infinity or samples far beyond full scale");
    if (!reserve_rows(frontend, count / settings->hop + 1)) return hs_fail_memory(error);

    for (size_t done = 0, taken; done < count; done += taken) {
        size_t room = block_sample_count(settings) - frontend->waiting_count;
        taken = count - done < room ? count - done : room;
        take_samples(frontend, samples + done, taken);
        queue_whole_frames(frontend);
    }
    if (frontend->normalization != HS_NORMALIZE_UTTERANCE) settle_new_rows(frontend);
    return HS_OK;
}

hs_status hs_frontend_finish(hs_frontend *frontend, hs_error *error) {
    const hs_frontend_settings *settings = &frontend->tables.settings;
    cepstrum_queue *queue = &frontend->queue;
    if (!frontend->finished && frontend->fed_count > 0) {
        if (!reserve_rows(frontend, 1 + settings->reach)) return hs_fail_memory(error);
        size_t missing_count = settings->window_size - frontend->waiting_count;
        memset(frontend->work.samples + frontend->waiting_count, 0, missing_count * sizeof(float));
        frontend->waiting_count += missing_count;
        queue_whole_frames(frontend);
        settle_new_rows(frontend);
        repeat_row(frontend, queue->count - 1, queue->count);
        queue->settled = queue->count += settings->reach;
    }
    frontend->finished = true;
    return HS_OK;
}

size_t hs_frontend_ready(const hs_frontend *frontend) {
    size_t row_count = frontend->queue.settled - frontend->queue.next;
    size_t neighbour_count = 2 * frontend->tables.settings.reach;
    return row_count > neighbour_count ? row_count - neighbour_count : 0;
}

size_t hs_frontend_read(hs_frontend *frontend, float *features, size_t capacity) {
    size_t ready = hs_frontend_ready(frontend), count = ready < capacity ? ready : capacity;
    if (count) hs_frontend_transform(frontend, row(frontend, frontend->queue.next), count, features);
    frontend->queue.next += count;
    return count;
}

const hs_frontend_tables *hs_frontend_tables_of(const hs_frontend *frontend) {
    return &frontend->tables;
}

size_t hs_frontend_take_cepstra(hs_frontend *frontend, const float **cepstra) {
    cepstrum_queue *queue = &frontend->queue;
    if (!queue->started) return 0;
    size_t count = queue->settled - queue->next;
    *cepstra = row(frontend, queue->next);
    queue->next = queue->settled;
    return count;
}

void hs_frontend_transform(hs_frontend *frontend, const float *cepstra, size_t count, float *features) {
    hs_transform_apply(frontend->transform, cepstra, count, features, NULL);
}
