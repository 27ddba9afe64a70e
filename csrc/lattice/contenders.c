#include "lattice/contenders.h"

#include <math.h>

/* Scores spread with the language weight, so both of these are in units of it. */
static const float BEAM = 6, TEMPERATURE = 1.7f;

static float scale_of(const hs_network *network) {
    return HS_MAX(network->levels[network->settings.text_level].settings.scale, 1);
}

float hs_contender_beam(const hs_network *network) {
    return network->settings.word_weights[true][HS_CUE_DOUBT] != 0 ? BEAM * scale_of(network) : 0;
}

/* One Viterbi pass forward. With the outlook, that gives the best path through each end of a word. */
void hs_find_contenders(hs_builder *builder, const hs_unfolding *unfolding) {
    const hs_vertex *vertices = unfolding->vertices.items;
    const float beam = hs_contender_beam(builder->network), unit = TEMPERATURE * scale_of(builder->network);
    hs_resize(builder->escape, &builder->approaches, unfolding->vertices.count);
    hs_approach *approaches = builder->approaches.items;
    for (int32_t vertex = 0; vertex < unfolding->vertices.count; vertex++)
        approaches[vertex] = (hs_approach){vertex ? -INFINITY : 0, 0};

    for (int32_t vertex = 0; vertex < unfolding->end; vertex++) {
        for (int32_t index = vertices[vertex].first_transition; index < vertices[vertex + 1].first_transition;
             index++) {
            const hs_transition *step = &unfolding->transitions.items[index];
            const hs_vertex *target = &vertices[step->target];
            hs_approach onward = {approaches[vertex].score + step->score, approaches[vertex].word_start};
            const double loss = vertices->outlook - onward.score - target->outlook;
            if (!(loss <= beam)) continue;
            if (step->name != HS_NO_NAME) {
                *hs_push(builder->escape, &builder->contenders) =
                    (hs_contender){unfolding->aligner.names.items[step->name].text, onward.word_start,
                                   target->frame, expf((float)-loss / unit)};
                onward.word_start = target->frame;
            }
            if (onward.score > approaches[step->target].score) approaches[step->target] = onward;
        }
    }
}
