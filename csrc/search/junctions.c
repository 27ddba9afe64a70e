#include "search/junctions.h"

#include <stdlib.h>

#include "search/ngram.h"
#include "search/outlook.h"

enum { INSERTION_SORT_LIMIT = 64, INDEX_BITS = 30, LINKS_AHEAD = 16 };

static int32_t admit(hs_space *space, int32_t state) {
    if (state >> HS_JUNCTION_BITS)
        hs_raise(space->chain.escape, HS_ERROR_LIMIT, "the search outgrew 33 million states: prune more");
    while (space->junctions.count <= state)
        *hs_push(space->chain.escape, &space->junctions) = (hs_junction){.first_link = HS_UNKNOWN};
    return state;
}

int32_t hs_space_start(hs_space *space) {
    return admit(space, hs_context_start(space->chain.last));
}

/* An integer that ascends by kind, then by falling weight, then by index. */
static uint64_t rank(const hs_arc *arc, int32_t index) {
    union {
        float weight;
        uint32_t bits;
    } view = {arc->weight};
    uint64_t falling = view.bits >> 31 ? view.bits : view.bits ^ 0x7FFFFFFF;
    uint64_t kind = (uint64_t)(HS_MIN(arc->label, 0) - HS_FINAL);
    return (kind << 32 | falling) << INDEX_BITS | (uint64_t)index;
}

static int compare_ranks(const void *one, const void *other) {
    return *(const uint64_t *)one < *(const uint64_t *)other ? -1 : 1;
}

static void sort_ranks(uint64_t *ranks, int32_t count) {
    if (count > INSERTION_SORT_LIMIT) {
        qsort(ranks, (size_t)count, sizeof *ranks, compare_ranks);
        return;
    }
    for (int32_t next = 1; next < count; next++) {
        uint64_t moving = ranks[next];
        int32_t gap = next;
        for (; gap > 0 && ranks[gap - 1] > moving; gap--) ranks[gap] = ranks[gap - 1];
        ranks[gap] = moving;
    }
}

void hs_space_expand(hs_space *space, int32_t junction_index) {
    hs_chain *chain = &space->chain;
    const hs_network *network = chain->network;
    if (space->links.count + LINKS_AHEAD < space->links.capacity)
        for (int index = 0; index < LINKS_AHEAD; index += 2)
            __builtin_prefetch(space->links.items + space->links.count + index, 1);
    hs_context_arcs(chain->last, junction_index);
    hs_arc *arcs = chain->arcs.items;
    int32_t count = chain->arcs.count;
    chain->arcs.count = 0;

    hs_resize(chain->escape, &space->order, count);
    for (int32_t index = 0; index < count; index++) {
        if (arcs[index].label >= 0)
            arcs[index].weight += network->shapes[network->hmms[arcs[index].label].shape].entry;
        space->order.items[index] = rank(&arcs[index], index);
    }
    sort_ranks(space->order.items, count);

    hs_reserve(chain->escape, &space->links, count);
    hs_junction *junction = &space->junctions.items[junction_index];
    junction->first_link = junction->first_empty = junction->first_hmm = space->links.count;
    for (int32_t index = 0; index < count; index++) {
        const hs_arc *arc = &arcs[space->order.items[index] % (1 << INDEX_BITS)];
        hs_link *link = &space->links.items[space->links.count++];
        *link = (hs_link){.weight = arc->weight,
                          .first_output = arc->next,
                          .instance = -1,
                          .label = arc->label,
                          .choice = arc->choice,
                          .target = HS_UNKNOWN,
                          .source = (uint32_t)junction_index};
        if (arc->label >= 0) {
            const hs_hmm *hmm = &network->hmms[arc->label];
            link->first_output = hmm->outputs[0];
            link->first_lane = hs_first_lane(network, hmm->shape);
            link->exit_lane = hs_exit_lane(network, arc->next);
        }
        junction->first_empty += arc->label == HS_FINAL;
        junction->first_hmm += arc->label < 0;
    }
    junction->end = space->links.count;
    hs_work(chain->escape, 16 + count);
}

void hs_space_resolve(hs_space *space, int32_t link_index) {
    hs_work(space->chain.escape, 16);
    hs_link *link = &space->links.items[link_index];
    space->chain.ngram_move = HS_NO_NGRAM_MOVE;
    hs_move move = hs_context_follow(space->chain.last, link->source, link->choice);
    link->target = admit(space, move.state);
    link->ngram_move = space->chain.ngram_move;
    link->closes = move.closes;
}

int32_t hs_space_find(hs_space *space, int32_t junction, int32_t choice) {
    int32_t link = hs_space_visit(space, junction).first_link;
    while (space->links.items[link].choice != choice) link++;
    return link;
}

size_t hs_space_bytes(const hs_space *space) {
    return hs_chain_bytes(&space->chain) + hs_bytes(&space->junctions) + hs_bytes(&space->links);
}

void hs_space_flush(hs_space *space) {
    hs_chain_flush(&space->chain);
    space->junctions.count = space->links.count = 0;
}

int32_t hs_space_carry(hs_space *space, int32_t old_junction) {
    return admit(space, hs_context_carry(space->chain.last, old_junction));
}

void hs_space_free(hs_space *space) {
    hs_chain_free(&space->chain);
    free(space->junctions.items);
    free(space->links.items);
    free(space->order.items);
}
