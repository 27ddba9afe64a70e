/* Lexical trees, grown on demand.
 *
 * A root lists every variant of every arc from above as an entry. A node is a range of entries, which is
 * sorted by its next symbol when the node is first visited. An arc carries the difference between the best
 * weights of two ranges, which is exact look-ahead.
 */
#include "search/walk.h"

enum { INSERTION_SORT_LIMIT = 24, RADIX = 256 };

/* Above the top level stands the start: one subgraph from state 0 to state 1, and then the end. */
static void arcs_above(hs_layer *layer, int32_t above) {
    if (layer->above)
        hs_context_arcs(layer->above, above);
    else
        hs_add_arc(layer->chain, above == 0 ? 0 : HS_FINAL, 0, 0);
}

static hs_move follow_above(hs_layer *layer, int32_t above, int32_t choice) {
    return layer->above ? hs_context_follow(layer->above, above, choice) : (hs_move){.state = 1};
}

/* Key 0 is for entries with no symbol left. */
static hs_keyed_entry with_key(int32_t symbol, hs_entry entry) {
    entry.spelling += symbol >= 0;
    return (hs_keyed_entry){symbol >= 0 ? (uint32_t)symbol + 1 : 0, entry};
}

/* A stable sort of the chain's `sorting` entries. Returns where they ended up. */
static const hs_keyed_entry *sort_by_key(hs_chain *chain) {
    int32_t count = chain->sorting.count;
    hs_reserve(chain->escape, &chain->sorting, count);
    hs_keyed_entry *items = chain->sorting.items;
    if (count <= INSERTION_SORT_LIMIT) {
        for (int32_t next = 1; next < count; next++) {
            hs_keyed_entry item = items[next];
            int32_t gap = next;
            for (; gap > 0 && items[gap - 1].key > item.key; gap--) items[gap] = items[gap - 1];
            items[gap] = item;
        }
        return items;
    }
    int32_t ascending = 1; /* as are an n-gram's words, if they are spelled in letters */
    while (ascending < count && items[ascending - 1].key <= items[ascending].key) ascending++;
    if (ascending == count) return items;
    hs_keyed_entry *spare = items + count;
    uint32_t key_bits = 0;
    for (int32_t index = 0; index < count; index++) key_bits |= items[index].key;
    for (int shift = 0; shift < 32 && key_bits >> shift; shift += 8) {
        int32_t starts[RADIX + 1] = {0};
        for (int32_t index = 0; index < count; index++) starts[(items[index].key >> shift) % RADIX + 1]++;
        for (uint32_t digit = 1; digit <= HS_MIN(key_bits >> shift, RADIX - 1u); digit++)
            starts[digit] += starts[digit - 1];
        for (int32_t index = 0; index < count; index++)
            spare[starts[(items[index].key >> shift) % RADIX]++] = items[index];
        hs_keyed_entry *sorted = spare;
        spare = items;
        items = sorted;
    }
    return items;
}

/* Stores the `sorting` entries from `first_entry` on, in order, with a branch for each symbol. */
static void add_branches(hs_layer *layer, int32_t first_entry) {
    int32_t count = layer->chain->sorting.count;
    const hs_keyed_entry *sorted = sort_by_key(layer->chain);
    hs_entry *entries = layer->entries.items;
    for (int32_t begin = 0, end = 0; begin < count; begin = end) {
        uint32_t key = sorted[begin].key;
        float best = sorted[begin].entry.weight;
        do {
            entries[first_entry + end] = sorted[end].entry;
            best = HS_MAX(best, sorted[end].entry.weight);
            end++;
        } while (key && end < count && sorted[end].key == key);
        *hs_push(layer->chain->escape, &layer->branches) =
            (hs_branch){key ? (int32_t)key - 1 : HS_EMPTY, best, first_entry + begin, end - begin, -1};
    }
}

/* Lists the variants of the arcs from `first_arc` on. The first loop lets the cache misses overlap. */
static void list_entries(hs_layer *layer, int32_t first_arc) {
    hs_chain *chain = layer->chain;
    const int32_t *first_variant = layer->level->first_variant;
    const hs_variant *variants = layer->level->variants;
    const float scale = layer->level->settings.scale;
    const hs_arc *arcs = chain->arcs.items + first_arc, *end = chain->arcs.items + chain->arcs.count;
    int64_t entry_count = 0;
    for (const hs_arc *arc = arcs; arc < end; arc++) {
        if (arc->label < 0) {
            *hs_push(chain->escape, &layer->branches) =
                (hs_branch){arc->label, arc->weight, arc->choice, 0, -1};
            continue;
        }
        entry_count += first_variant[arc->label + 1] - first_variant[arc->label];
        __builtin_prefetch(variants + first_variant[arc->label]);
    }
    hs_resize(chain->escape, &chain->sorting, entry_count);
    hs_keyed_entry *listed = chain->sorting.items;
    for (const hs_arc *next = arcs; next < end; next++) {
        const hs_arc arc = *next;
        if (arc.label < 0) continue;
        const hs_variant *last = variants + first_variant[arc.label + 1];
        for (const hs_variant *variant = variants + first_variant[arc.label]; variant < last; variant++)
            *listed++ =
                with_key(variant->first,
                         (hs_entry){variant->spelling, arc.weight + scale * variant->weight, arc.choice});
    }
}

static void grow_root(hs_layer *layer, int32_t above) {
    hs_chain *chain = layer->chain;
    int32_t first_arc = chain->arcs.count;
    arcs_above(layer, above);
    list_entries(layer, first_arc);
    chain->arcs.count = first_arc;
    hs_reserve(chain->escape, &layer->entries, chain->sorting.count);
    layer->entries.count += chain->sorting.count;
    add_branches(layer, layer->entries.count - chain->sorting.count);
}

static void grow_node(hs_layer *layer, hs_branch stem) {
    hs_chain *chain = layer->chain;
    const hs_entry *entries = layer->entries.items + stem.first_entry_or_choice;
    hs_resize(chain->escape, &chain->sorting, stem.entry_count);
    for (int32_t index = 0; index < stem.entry_count; index++)
        chain->sorting.items[index] =
            with_key(layer->level->spellings[entries[index].spelling], entries[index]);
    add_branches(layer, stem.first_entry_or_choice);
}

static const int32_t *grown_notes(hs_layer *layer, int32_t state) {
    int32_t *notes = hs_notes(&layer->walks, state);
    if (notes[HS_FIRST_BRANCH] >= 0) return notes;
    hs_walk walk = hs_load_walk(&layer->walks, state);
    notes[HS_FIRST_BRANCH] = layer->branches.count;
    if (walk.kind == HS_WALK_TREE)
        grow_node(layer, *hs_tree_branch(layer, walk.link, walk.place));
    else
        grow_root(layer, walk.above);
    notes[HS_BRANCH_COUNT] = layer->branches.count - notes[HS_FIRST_BRANCH];
    return notes;
}

hs_branch *hs_tree_branch(hs_layer *layer, int32_t state, int32_t choice) {
    int32_t first_branch = grown_notes(layer, state)[HS_FIRST_BRANCH];
    return &layer->branches.items[first_branch + choice];
}

void hs_tree_arcs(hs_layer *layer, int32_t state) {
    const int32_t *notes = grown_notes(layer, state);
    const hs_branch *branches = layer->branches.items + notes[HS_FIRST_BRANCH];
    bool is_node = hs_load_walk(&layer->walks, state).kind == HS_WALK_TREE;
    float paid = is_node ? HS_LOWEST_SCORE : 0;
    for (int32_t choice = 0; choice < notes[HS_BRANCH_COUNT] && is_node; choice++)
        paid = HS_MAX(paid, branches[choice].best);
    for (int32_t choice = 0; choice < notes[HS_BRANCH_COUNT]; choice++)
        hs_add_arc(layer->chain, branches[choice].label, branches[choice].best - paid, choice);
}

static float variant_weight(const hs_level *level, int32_t spelling) {
    const hs_variant *variant = level->variants;
    for (int32_t span = level->settings.variant_count; span > 1; span -= span / 2)
        if (variant[span / 2].spelling <= spelling) variant += span / 2;
    return variant->weight;
}

void hs_tree_follow(hs_layer *layer, int32_t state, int32_t choice, hs_walk *walk, hs_move *move) {
    hs_branch branch = *hs_tree_branch(layer, state, choice);
    move->symbol = branch.label;
    if (branch.entry_count > 1) {
        *walk = (hs_walk){.kind = HS_WALK_TREE, .link = state, .place = choice, .above = walk->above};
    } else if (branch.entry_count == 1) {
        hs_entry entry = layer->entries.items[branch.first_entry_or_choice];
        hs_move taken = follow_above(layer, walk->above, entry.choice);
        *walk = (hs_walk){.kind = HS_WALK_TAIL,
                          .closes = (uint8_t)taken.closes,
                          .place = entry.spelling,
                          .above = taken.state};
        if (layer->chain->recording) hs_record_weight(layer, variant_weight(layer->level, entry.spelling));
    } else {
        hs_move passed = follow_above(layer, walk->above, branch.first_entry_or_choice);
        *walk = (hs_walk){.kind = HS_WALK_ROOT, .above = passed.state};
        move->closes = passed.closes ? passed.closes + 1 : 0;
    }
}
