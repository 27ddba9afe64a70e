#include <math.h>

#include "search/search.h"

/* A histogram that narrows to the bin of the cutoff until all that is left in it is equal. */
float hs_cutoff(hs_floats *ranking, int32_t keep) {
    enum { BINS = 256 };
    float *scores = ranking->items;
    int32_t count = ranking->count;
    for (;;) {
        float highest = HS_LOWEST_SCORE, lowest = INFINITY;
        for (int32_t index = 0; index < count; index++) {
            scores[index] = HS_MAX(scores[index], HS_LOWEST_SCORE);
            highest = HS_MAX(highest, scores[index]);
            lowest = HS_MIN(lowest, scores[index]);
        }
        if (count <= keep || highest - lowest < 1e-6f) return lowest;

        float bins_per_score = (BINS - 1) / (highest - lowest);
        int32_t tally[BINS] = {0}, bin = 0, left = 0;
        for (int32_t index = 0; index < count; index++)
            tally[(int)((highest - scores[index]) * bins_per_score)]++;
        for (; tally[bin] < keep; bin++) keep -= tally[bin];
        for (int32_t index = 0; index < count; index++) {
            scores[left] = scores[index];
            left += (int)((highest - scores[index]) * bins_per_score) == bin;
        }
        count = left;
    }
}

/* Symbols can end in any wave of a closure, so the tally carries the level's best and count between waves. */
static void prune_level(hs_search *search, const hs_level_settings *settings, int32_t closes,
                        hs_level_tally *tally) {
    hs_arrival *wave = search->arrivals.items + search->passed_on;
    int32_t wave_size = search->arrivals.count - search->passed_on;
    search->ranking.count = 0;
    for (int32_t index = 0; index < wave_size; index++) {
        if (wave[index].closes < closes) continue;
        tally->best = HS_MAX(tally->best, wave[index].score);
        *hs_push(search->space.chain.escape, &search->ranking) = wave[index].score;
    }
    float threshold = tally->best - settings->beam;
    int32_t room = settings->max_active - tally->passed;
    if (search->ranking.count > room) {
        float cutoff = room > 0 ? hs_cutoff(&search->ranking, room) : tally->best;
        threshold = HS_MAX(threshold, cutoff);
    }
    for (int32_t index = 0; index < wave_size; index++) {
        if (wave[index].closes < closes) continue;
        if (wave[index].score < threshold)
            wave[index].score = -INFINITY;
        else
            tally->passed++;
    }
}

void hs_prune_by_level(hs_search *search) {
    const hs_network *network = search->space.chain.network;
    int32_t last = network->settings.level_count - 1;
    for (int32_t index = 0; index <= last; index++) {
        const hs_level_settings *settings = &network->levels[index].settings;
        if (isinf(settings->beam) && settings->max_active == INT32_MAX) continue;
        if (search->passed_on == 0)
            search->tallies[index] = (hs_level_tally){HS_LOWEST_SCORE, 0};
        else if (index == last)
            continue; /* its symbols end only where instances do */
        prune_level(search, settings, last - index, &search->tallies[index]);
    }
}
