/* Walks the decoder's own search space to its end, and writes it down without its empty links. */
#include <math.h>

#include "base/error.h"
#include "train/trellis.h"

enum { MOST_STATES = 1 << 22 };

static const hs_hmm *hmm_of(const hs_trellis *trellis, int32_t link) {
    return &trellis->space.chain.network->hmms[trellis->space.links.items[link].label];
}

static const hs_shape *shape_of(const hs_trellis *trellis, int32_t link) {
    return &trellis->space.chain.network->shapes[hmm_of(trellis, link)->shape];
}

/* The first state of a link's HMM. Its states are added when it is first reached. */
static int32_t reach(hs_trellis *trellis, int32_t link) {
    hs_escape *escape = &trellis->escape;
    while (trellis->state_of_link.count <= link) *hs_push(escape, &trellis->state_of_link) = 0;
    if (trellis->state_of_link.items[link]) return trellis->state_of_link.items[link];
    if (trellis->states.count > MOST_STATES)
        hs_raise(escape, HS_ERROR_LIMIT, "the transcript has too many states; cut the recording into pieces");

    *hs_push(escape, &trellis->hmm_links) = link;
    trellis->state_of_link.items[link] = trellis->states.count;
    const hs_shape *shape = shape_of(trellis, link);
    for (int32_t place = shape->first_state; place < HS_HMM_STATES; place++)
        *hs_push(escape, &trellis->states) =
            (hs_state){.stay = exp(shape->stay[place]), .output = hmm_of(trellis, link)->outputs[place]};
    return trellis->state_of_link.items[link];
}

/* A state's transitions must be added one after another. */
static void add_transition(hs_trellis *trellis, int32_t source, double weight, int32_t target) {
    hs_state *state = &trellis->states.items[source];
    if (!state->transition_count++) state->first_transition = trellis->transitions.count;
    *hs_push(&trellis->escape, &trellis->transitions) = (hs_transition){exp(weight), target};
}

/* Joins a state to all that can follow the junction. A round that takes no frame is not gone again. */
static void join(hs_trellis *trellis, int32_t source, double weight, int32_t junction) {
    hs_integers *open = &trellis->open_junctions;
    for (int32_t index = 0; index < open->count; index++)
        if (open->items[index] == junction) return;
    *hs_push(&trellis->escape, open) = junction;
    hs_junction links = hs_space_visit(&trellis->space, junction);
    for (int32_t link = links.first_link; link < links.end; link++) {
        double onward = weight + trellis->space.links.items[link].weight;
        if (link < links.first_empty)
            trellis->states.items[source].end += exp(onward);
        else if (link < links.first_hmm)
            join(trellis, source, onward, hs_space_follow(&trellis->space, link)->target);
        else
            add_transition(trellis, source, onward, reach(trellis, link));
    }
    open->count--;
}

static hs_status unfold(hs_trellis *trellis) {
    if (setjmp(trellis->escape.jump)) return trellis->escape.status;
    trellis->states.count = trellis->transitions.count = trellis->hmm_links.count = 0;
    trellis->state_of_link.count = trellis->open_junctions.count = 0;
    *hs_push(&trellis->escape, &trellis->states) = (hs_state){0};
    join(trellis, 0, 0, hs_space_start(&trellis->space));
    for (int32_t index = 0; index < trellis->hmm_links.count; index++) {
        int32_t link = trellis->hmm_links.items[index];
        const hs_shape *shape = shape_of(trellis, link);
        int32_t state = trellis->state_of_link.items[link];
        for (int32_t place = shape->first_state + 1; place < HS_HMM_STATES; place++, state++)
            add_transition(trellis, state, shape->advance[place], state + 1);
        join(trellis, state, shape->exit, hs_space_follow(&trellis->space, link)->target);
    }
    return HS_OK;
}

hs_status hs_trellis_unfold(hs_trellis *trellis, const hs_network *network, const void *bytes, size_t size,
                            hs_state_graph *graph, hs_error *error) {
    if (network->settings.part_count != 1 || network->parts[0].ngram_size)
        return hs_fail(error, HS_ERROR_ARGUMENT, "the network must have one list, and no other part");
    hs_blob blob = hs_blob_open(bytes, size, error);
    hs_graph transcript = hs_graph_load(&blob);
    if (blob.status != HS_OK) return blob.status;

    hs_options options = hs_network_options(network);
    hs_status status;
    trellis->escape.error = error;
    trellis->space = (hs_space){0};
    if (hs_chain_init(&trellis->space.chain, network, &options, &trellis->escape)) {
        trellis->space.chain.parts[0].graph = transcript;
        status = unfold(trellis);
    } else {
        status = hs_fail_memory(error);
    }
    hs_space_free(&trellis->space);
    *graph = (hs_state_graph){trellis->states.items, trellis->transitions.items, trellis->states.count,
                              trellis->transitions.count};
    return status;
}
