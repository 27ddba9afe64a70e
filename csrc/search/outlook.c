#include "search/outlook.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RING = HS_MOST_FRAMES_AHEAD + 1, LOOP_TABLES = 5 + RING };

static void lay_out_loop(hs_outlook *outlook, hs_escape *escape) {
    const hs_network *network = outlook->network;
    hs_outlook_loop *loop = &outlook->loop;
    loop->width = (int32_t)hs_simd_padded((size_t)network->settings.shape_count);
    int32_t size = HS_HMM_STATES * loop->width;
    hs_resize(escape, &outlook->tables, (int64_t)LOOP_TABLES * size);
    float *table = outlook->tables.items;
    for (int32_t index = 0; index < outlook->tables.count; index++) table[index] = -INFINITY;
    loop->stay = table;
    loop->advance = table += size;
    loop->entry = table += size;
    loop->future = table += size;
    loop->entering = table += size;
    for (int slot = 0; slot < RING; slot++) loop->heard[slot] = table += size;

    for (int32_t index = 0; index < network->settings.shape_count; index++) {
        const hs_shape *shape = &network->shapes[index];
        loop->entry[shape->first_state * loop->width + index] = shape->entry;
        for (int state = 0; state < HS_HMM_STATES; state++) {
            loop->stay[state * loop->width + index] = shape->stay[state];
            loop->advance[state * loop->width + index] =
                state + 1 < HS_HMM_STATES ? shape->advance[state + 1] : shape->exit;
        }
    }
}

void hs_outlook_start(hs_outlook *outlook, hs_escape *escape, float weight) {
    const hs_network_settings *settings = &outlook->network->settings;
    outlook->weight = weight;
    outlook->depth =
        weight > 0 && settings->run_count ? HS_MIN(settings->frames_ahead, HS_MOST_FRAMES_AHEAD) : 0;
    outlook->heard_count = outlook->taken_count = 0;
    hs_resize(escape, &outlook->held, (int64_t)outlook->depth * settings->output_count);
    hs_resize(escape, &outlook->lanes, 4 * ((int64_t)settings->shape_count + 1));
    memset(outlook->lanes.items, 0, hs_bytes(&outlook->lanes));
    if (outlook->depth && !outlook->tables.count) lay_out_loop(outlook, escape);
}

void hs_outlook_hear(hs_outlook *outlook, const float *scores, bool repeats) {
    const hs_outlook_loop *loop = &outlook->loop;
    int32_t slot = outlook->heard_count++ % RING;
    outlook->rows[slot] = scores;
    if (!outlook->depth) return;
    if (repeats)
        memcpy(loop->heard[slot], loop->heard[(slot + RING - 1) % RING],
               HS_HMM_STATES * (size_t)loop->width * sizeof *scores);
    else
        outlook->kernels->hear(outlook->network, scores, loop->width, loop->heard[slot]);
}

const float *hs_outlook_take(hs_outlook *outlook, bool input_ended) {
    if (outlook->heard_count - outlook->taken_count <= (input_ended ? 0 : outlook->depth)) return NULL;
    const float *scores = outlook->rows[outlook->taken_count++ % RING];
    if (!outlook->depth) return scores;

    const hs_outlook_loop *loop = &outlook->loop;
    const hs_network *network = outlook->network;
    for (int32_t shape = 0; shape < network->settings.shape_count && outlook->taken_count > 1; shape++)
        outlook->lanes.items[4 * shape + HS_ENTRY_LANE] =
            outlook->weight * loop->entering[network->shapes[shape].first_state * loop->width + shape];
    outlook->kernels->look(loop, outlook->taken_count, outlook->heard_count);
    for (int32_t shape = 0; shape < outlook->network->settings.shape_count; shape++)
        for (int state = 0; state < HS_HMM_STATES; state++)
            outlook->lanes.items[4 * shape + state] =
                outlook->weight * loop->future[state * loop->width + shape];
    return scores;
}

void hs_outlook_hold(hs_outlook *outlook) {
    size_t width = (size_t)outlook->network->settings.output_count;
    for (int32_t frame = outlook->taken_count; frame < outlook->heard_count; frame++) {
        float *copy = outlook->held.items + (size_t)(frame % outlook->depth) * width;
        if (outlook->rows[frame % RING] != copy)
            memcpy(copy, outlook->rows[frame % RING], width * sizeof *copy);
        outlook->rows[frame % RING] = copy;
    }
}

void hs_outlook_free(hs_outlook *outlook) {
    free(outlook->held.items);
    free(outlook->tables.items);
    free(outlook->lanes.items);
}
