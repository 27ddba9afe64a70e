/* A stack machine over the tags of a path. Closing a bracket replaces the pieces within it by what its tag
 * makes of them. */
#include <stdio.h>
#include <string.h>

#include "result/result.h"

static int32_t store(hs_builder *builder, const char *text) {
    int32_t start = builder->letters.count;
    hs_append(builder->escape, &builder->letters, text);
    *hs_push(builder->escape, &builder->letters) = '\0';
    return start;
}

static int32_t store_number(hs_builder *builder, double number, hs_slot_type type) {
    char text[400];
    snprintf(text, sizeof text, type == HS_SLOT_INTEGER ? "%.0f" : "%.15g", number);
    char *comma = strchr(text, ','); /* the host program may have set a locale */
    if (comma) *comma = '.';
    return store(builder, text);
}

/* The text of the values from `first` on, and of the symbols of `level` among them. */
static int32_t store_joined(hs_builder *builder, int32_t first, int32_t level, const char *separator) {
    hs_letters *letters = &builder->letters;
    int32_t start = letters->count;
    for (int32_t index = first; index < builder->pieces.count; index++) {
        const hs_piece *piece = &builder->pieces.items[index];
        if (piece->kind == HS_PIECE_SLOT || (piece->kind == HS_PIECE_SYMBOL && piece->level != level))
            continue;
        if (letters->count > start) hs_append(builder->escape, letters, separator);
        hs_reserve(builder->escape, letters,
                   strlen(letters->items + piece->index)); /* the source must not move */
        hs_append(builder->escape, letters, letters->items + piece->index);
    }
    store(builder, "");
    return start;
}

static int32_t count_pieces(const hs_builder *builder, int32_t first, hs_piece_kind kind, hs_piece *last) {
    int32_t count = 0;
    for (int32_t index = first; index < builder->pieces.count; index++) {
        if (builder->pieces.items[index].kind != kind) continue;
        *last = builder->pieces.items[index];
        count++;
    }
    return count;
}

/* The value takes the place of the symbols and values from `first` on; slots among them stay. */
static void put_value(hs_builder *builder, int32_t first, hs_slot_type type, int32_t text, double number) {
    int32_t kept = first;
    for (int32_t index = first; index < builder->pieces.count; index++)
        if (builder->pieces.items[index].kind == HS_PIECE_SLOT)
            builder->pieces.items[kept++] = builder->pieces.items[index];
    builder->pieces.count = kept;
    *hs_push(builder->escape, &builder->pieces) =
        (hs_piece){.kind = HS_PIECE_VALUE, .type = type, .index = text, .number = number};
}

static void combine(hs_builder *builder, int32_t first, hs_meaning operation) {
    hs_piece value;
    if (!count_pieces(builder, first, HS_PIECE_VALUE, &value)) return;
    if (operation == HS_MEANS_JOIN) {
        put_value(builder, first, HS_SLOT_TEXT, store_joined(builder, first, -1, ""), 0);
        return;
    }
    double total = operation == HS_MEANS_PRODUCT;
    hs_slot_type type = HS_SLOT_INTEGER;
    for (int32_t index = first; index < builder->pieces.count; index++) {
        value = builder->pieces.items[index];
        if (value.kind != HS_PIECE_VALUE) continue;
        total = operation == HS_MEANS_PRODUCT ? total * value.number : total + value.number;
        if (value.type == HS_SLOT_REAL || total - total != 0) type = HS_SLOT_REAL;
    }
    put_value(builder, first, type, store_number(builder, total, type), total);
}

static void fill_slot(hs_builder *builder, hs_bracket bracket, const hs_twig *twig) {
    const int32_t first = bracket.first_piece;
    hs_piece content;
    int32_t slot = builder->slots.count;
    if (count_pieces(builder, first, HS_PIECE_SLOT, &content)) {
        for (int32_t index = first; index < builder->pieces.count; index++)
            if (builder->pieces.items[index].kind == HS_PIECE_SLOT)
                builder->slots.items[builder->pieces.items[index].index].parent = slot;
        content = (hs_piece){.type = HS_SLOT_OBJECT, .index = store(builder, "")};
    } else if (count_pieces(builder, first, HS_PIECE_VALUE, &content) != 1) {
        int32_t level = HS_MAX(twig->level, builder->network->settings.text_level);
        content = (hs_piece){.type = HS_SLOT_TEXT, .index = store_joined(builder, first, level, " ")};
        if (!builder->letters.items[content.index]) return;
    }
    *hs_push(builder->escape, &builder->slot_sources) =
        (hs_slot_source){content.index, bracket.start_frame, builder->words.count};
    *hs_push(builder->escape, &builder->slots) = (hs_slot){.name = twig->text,
                                                           .number = content.number,
                                                           .type = content.type,
                                                           .parent = -1,
                                                           .repeats = twig->tag->repeats};
    builder->pieces.count = first;
    *hs_push(builder->escape, &builder->pieces) = (hs_piece){.kind = HS_PIECE_SLOT, .index = slot};
}

static void close_bracket(hs_builder *builder, const hs_twig *twig) {
    const hs_bracket bracket = builder->brackets.items[--builder->brackets.count];
    const int32_t first = bracket.first_piece;
    const hs_tag *tag = twig->tag;
    if (tag->meaning == HS_MEANS_SLOT)
        fill_slot(builder, bracket, twig);
    else if (tag->meaning == HS_MEANS_VALUE)
        put_value(builder, first, tag->type, store(builder, twig->text), tag->number);
    else if (tag->meaning != HS_MEANS_NOTHING)
        combine(builder, first, tag->meaning);
}

void hs_slots_start(hs_builder *builder) {
    builder->pieces.count = builder->brackets.count = builder->letters.count = 0;
    builder->slots.count = builder->slot_sources.count = 0;
}

void hs_slots_take(hs_builder *builder, const hs_twig *twig) {
    if (!twig->tag) {
        if (!builder->brackets.count) return;
        hs_piece symbol = {
            .kind = HS_PIECE_SYMBOL, .level = twig->level, .index = store(builder, twig->text)};
        *hs_push(builder->escape, &builder->pieces) = symbol;
        return;
    }
    hs_bracket *brackets = builder->brackets.items;
    int32_t top = builder->brackets.count - 1, open = top;
    while (open >= 0 && brackets[open].deferred) open--;
    if (twig->tag->action != HS_TAG_BEGIN && open < 0)
        hs_raise(builder->escape, HS_ERROR_TABLES, "the tables are damaged: a slot ends that never began");
    switch ((hs_tag_action)twig->tag->action) {
    case HS_TAG_BEGIN:
    case HS_TAG_REOPEN: {
        hs_bracket bracket = {builder->pieces.count, builder->frame, NULL};
        if (twig->tag->action == HS_TAG_REOPEN)
            bracket = (hs_bracket){brackets[top].first_piece, brackets[top].start_frame, NULL};
        *hs_push(builder->escape, &builder->brackets) = bracket;
        break;
    }
    case HS_TAG_DEFER:
        brackets[open].deferred = twig;
        break;
    case HS_TAG_END:
        for (; top > open; top--) close_bracket(builder, brackets[top].deferred);
        close_bracket(builder, twig);
        break;
    }
}

void hs_slots_finish(hs_builder *builder) {
    for (int32_t index = 0; index < builder->slots.count; index++)
        builder->slots.items[index].text = builder->letters.items + builder->slot_sources.items[index].text;
}
