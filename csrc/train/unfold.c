/* Walks the decoder's own search space to its end, and writes it down without its empty links. */
#include <math.h>

#include "base/error.h"
#include "train/trainer.h"

enum { MOST_STATES = 1 << 22 };

static const hs_hmm *hmm_of(const hs_trainer *trainer, int32_t link) {
    return &trainer->space.chain.network->hmms[trainer->space.links.items[link].label];
}

static const hs_shape *shape_of(const hs_trainer *trainer, int32_t link) {
    return &trainer->space.chain.network->shapes[hmm_of(trainer, link)->shape];
}

/* The first state of a link's HMM. Its states are added when it is first reached. */
static int32_t reach(hs_trainer *trainer, int32_t link) {
    hs_escape *escape = &trainer->escape;
    while (trainer->state_of_link.count <= link) *hs_push(escape, &trainer->state_of_link) = 0;
    if (trainer->state_of_link.items[link]) return trainer->state_of_link.items[link];
    if (trainer->states.count > MOST_STATES)
        hs_raise(escape, HS_ERROR_LIMIT, "the transcript has too many states; cut the recording into pieces");

    *hs_push(escape, &trainer->hmm_links) = link;
    trainer->state_of_link.items[link] = trainer->states.count;
    const hs_shape *shape = shape_of(trainer, link);
    for (int32_t place = shape->first_state; place < HS_HMM_STATES; place++)
        *hs_push(escape, &trainer->states) =
            (hs_state){.stay = exp(shape->stay[place]), .output = hmm_of(trainer, link)->outputs[place]};
    return trainer->state_of_link.items[link];
}

/* A state's transitions must be added one after another. */
static void add_transition(hs_trainer *trainer, int32_t source, double weight, int32_t target) {
    hs_state *state = &trainer->states.items[source];
    if (!state->transition_count++) state->first_transition = trainer->transitions.count;
    *hs_push(&trainer->escape, &trainer->transitions) = (hs_state_transition){exp(weight), target};
}

/* Joins a state to all that can follow the junction. A round that takes no frame is not gone again. */
static void join(hs_trainer *trainer, int32_t source, double weight, int32_t junction) {
    hs_integers *open = &trainer->open_junctions;
    for (int32_t index = 0; index < open->count; index++)
        if (open->items[index] == junction) return;
    *hs_push(&trainer->escape, open) = junction;
    hs_junction links = hs_space_visit(&trainer->space, junction);
    for (int32_t link = links.first_link; link < links.end; link++) {
        double onward = weight + trainer->space.links.items[link].weight;
        if (link < links.first_empty)
            trainer->states.items[source].end += exp(onward);
        else if (link < links.first_hmm)
            join(trainer, source, onward, hs_space_follow(&trainer->space, link)->target);
        else
            add_transition(trainer, source, onward, reach(trainer, link));
    }
    open->count--;
}

static hs_status unfold(hs_trainer *trainer) {
    if (setjmp(trainer->escape.jump)) return trainer->escape.status;
    trainer->states.count = trainer->transitions.count = trainer->hmm_links.count = 0;
    trainer->state_of_link.count = trainer->open_junctions.count = 0;
    *hs_push(&trainer->escape, &trainer->states) = (hs_state){0};
    join(trainer, 0, 0, hs_space_start(&trainer->space));
    for (int32_t index = 0; index < trainer->hmm_links.count; index++) {
        int32_t link = trainer->hmm_links.items[index];
        const hs_shape *shape = shape_of(trainer, link);
        int32_t state = trainer->state_of_link.items[link];
        for (int32_t place = shape->first_state + 1; place < HS_HMM_STATES; place++, state++)
            add_transition(trainer, state, shape->advance[place], state + 1);
        join(trainer, state, shape->exit, hs_space_follow(&trainer->space, link)->target);
    }
    return HS_OK;
}

hs_status hs_trainer_unfold(hs_trainer *trainer, const hs_network *network, const void *bytes, size_t size,
                            hs_state_graph *graph, hs_error *error) {
    if (network->settings.part_count != 1 || network->parts[0].ngram_size)
        return hs_fail(error, HS_ERROR_ARGUMENT, "the network must have one list, and no other part");
    hs_blob blob = hs_blob_open(bytes, size, error);
    hs_graph transcript = hs_graph_load(&blob);
    if (blob.status != HS_OK) return blob.status;

    hs_options options = hs_network_options(network);
    hs_status status;
    trainer->escape.error = error;
    trainer->space = (hs_space){0};
    if (hs_chain_init(&trainer->space.chain, network, &options, &trainer->escape)) {
        trainer->space.chain.parts[0].graph = transcript;
        status = unfold(trainer);
    } else {
        status = hs_fail_memory(error);
    }
    hs_space_free(&trainer->space);
    *graph = (hs_state_graph){trainer->states.items, trainer->transitions.items, trainer->states.count,
                              trainer->transitions.count};
    return status;
}
