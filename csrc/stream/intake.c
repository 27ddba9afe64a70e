#include "stream/intake.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "frontend/frontend.h"

enum {
    MEAN_FRAMES = 1000,  /* the mean is that of the utterance's latest frames */
    CARRIED_FRAMES = 50, /* what the mean of the utterance before counts as */
    BATCH_FRAMES = 64    /* with no call for them, this many steps wait for the front end */
};

hs_status hs_intake_use_frontend(hs_intake *intake, const void *blob, size_t size, hs_simd simd,
                                 hs_error *error) {
    hs_status status = hs_frontend_create(blob, size, HS_NORMALIZE_NONE, simd, &intake->frontend, error);
    if (status != HS_OK) return status;
    const hs_frontend_tables *tables = hs_frontend_tables_of(intake->frontend);
    const hs_frontend_settings *settings = &tables->settings;
    intake->step = settings->hop;
    intake->width = settings->feature_count;
    intake->row_width = settings->cepstrum_count;
    intake->reach = settings->reach;
    intake->lag = (settings->window_size - 1) / settings->hop + settings->reach;
    intake->prior_frames = settings->prior_frames;
    size_t count = (size_t)settings->cepstrum_count;
    intake->prior = calloc(count, sizeof(float));
    if (!intake->prior || !hs_normalizer_allocate(&intake->normalizer, tables)) return hs_fail_memory(error);
    memcpy(intake->prior, tables->initial_mean, count * sizeof(float));
    return HS_OK;
}

void hs_intake_free(hs_intake *intake) {
    hs_frontend_destroy(intake->frontend);
    hs_normalizer_free(&intake->normalizer);
    free(intake->queue.items);
    free(intake->rows.items);
    free(intake->scratch.items);
    free(intake->prior);
}

static float *extend(hs_escape *escape, hs_floats *values, size_t count) {
    hs_reserve(escape, values, HS_MIN(count, (size_t)INT32_MAX) + 1);
    values->count += (int32_t)count;
    return values->items + values->count - count;
}

static void append(hs_escape *escape, hs_floats *values, const float *more, size_t count) {
    if (count) memcpy(extend(escape, values, count), more, count * sizeof *more);
}

static void drop_first(hs_floats *values, int32_t count) {
    values->count -= count;
    if (count) memmove(values->items, values->items + count, hs_bytes(values));
}

float *hs_intake_extend(hs_intake *intake, size_t count) {
    drop_first(&intake->queue, intake->passed);
    intake->ticked -= intake->passed;
    intake->passed = 0;
    return extend(intake->escape, &intake->queue, count);
}

/* The room comes first, so that a failure leaves the cepstra with the front end and the clock stays true. */
static void take_cepstra(hs_intake *intake) {
    size_t most = hs_frontend_ready(intake->frontend) + 2 * (size_t)intake->reach;
    hs_reserve(intake->escape, &intake->rows, most * (size_t)intake->row_width + 1);
    const float *cepstra = NULL;
    size_t count = hs_frontend_take_cepstra(intake->frontend, &cepstra);
    append(intake->escape, &intake->rows, cepstra, count * (size_t)intake->row_width);
}

static void pass_ticked(hs_intake *intake) {
    size_t count = (size_t)(intake->ticked - intake->passed);
    const float *values = intake->queue.items + intake->passed;
    if (intake->frontend)
        hs_insist(intake->escape, hs_frontend_feed(intake->frontend, values, count, intake->escape->error));
    else if (!intake->is_audio)
        append(intake->escape, &intake->rows, values, count);
    intake->passed = intake->ticked;
}

static void make_rows(hs_intake *intake) {
    if (intake->passed < intake->ticked) pass_ticked(intake);
    if (intake->frontend) take_cepstra(intake);
}

bool hs_intake_tick(hs_intake *intake) {
    if (intake->queue.count - intake->ticked < intake->step) return false;
    if ((intake->ticked - intake->passed) / intake->step >= BATCH_FRAMES) make_rows(intake);
    if (intake->is_audio)
        hs_loudness_hear(&intake->loudness, intake->queue.items + intake->ticked, intake->step);
    intake->ticked += intake->step;
    intake->now += !intake->is_audio || intake->loudness.frame_count > intake->lag;
    return true;
}

void hs_intake_finish(hs_intake *intake) {
    intake->now += intake->ticked < intake->queue.count;
    intake->ticked = intake->queue.count;
    make_rows(intake);
    if (!intake->frontend) return;
    hs_insist(intake->escape, hs_frontend_finish(intake->frontend, intake->escape->error));
    take_cepstra(intake);
    intake->now = intake->first_frame + HS_MAX(intake->rows.count / intake->row_width - 2 * intake->reach, 0);
}

/* The first of the rows that a frame needs. */
static const float *rows_of(const hs_intake *intake, int64_t frame) {
    return intake->rows.items + (frame - intake->first_frame) * intake->row_width;
}

void hs_intake_frames(hs_intake *intake, int64_t start, int64_t first, hs_floats *frames) {
    size_t count = (size_t)(intake->now - first), row_count = count + 2 * (size_t)intake->reach;
    if (!count) return;
    make_rows(intake);
    hs_floats *rows = intake->frontend ? &intake->scratch : frames;
    intake->scratch.count = 0;
    append(intake->escape, rows, rows_of(intake, first), row_count * (size_t)intake->row_width);
    if (!intake->frontend) return;
    if (intake->normalizes) {
        const hs_frontend_tables *tables = hs_frontend_tables_of(intake->frontend);
        int64_t from = HS_MAX(start, first - MEAN_FRAMES);
        hs_normalizer_measure(&intake->normalizer, tables, rows_of(intake, from + intake->reach),
                              (size_t)(intake->now - from), intake->prior, intake->prior_frames);
        hs_normalizer_apply(&intake->normalizer, tables, rows->items, row_count);
    }
    hs_frontend_transform(intake->frontend, rows->items, count,
                          extend(intake->escape, frames, count * (size_t)intake->width));
}

void hs_intake_keep_mean(hs_intake *intake) {
    if (!intake->frontend || !intake->normalizes) return;
    for (int at = 0; at < intake->row_width; at++) intake->prior[at] = (float)intake->normalizer.mean[at];
    intake->prior_frames = HS_MAX(intake->prior_frames, CARRIED_FRAMES);
}

void hs_intake_forget(hs_intake *intake, int64_t frame) {
    if (frame - intake->first_frame < 2 * BATCH_FRAMES || !intake->row_width) return;
    int32_t count = (int32_t)HS_MIN(frame - intake->first_frame, intake->rows.count / intake->row_width);
    drop_first(&intake->rows, count * intake->row_width);
    intake->first_frame += count;
}
