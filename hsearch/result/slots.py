"""A result's `hs_slot`s as Python values."""

import math
from typing import Any, NamedTuple

from hsearch.errors import InputError
from hsearch.grammar.syntax import TAG_SLOT, WORD_SLOT
from hsearch.native import lib, text_at


class _Member(NamedTuple):
    name: str
    value: Any
    repeats: bool


def _value(slot: Any) -> object:
    text = text_at(slot.text)
    if slot.type == lib.HS_SLOT_TEXT:
        return text
    if slot.type == lib.HS_SLOT_BOOLEAN:
        return bool(slot.number)
    if not math.isfinite(slot.number):
        raise InputError(f"the value of the slot '{text_at(slot.name)}' is too large for a number")
    return int(text) if slot.type == lib.HS_SLOT_INTEGER else float(text)


def read_slots(found: Any) -> tuple[dict[str, Any], list[str]]:
    """The slots and the tags. A slot comes after those inside it."""
    members: dict[int, list[_Member]] = {-1: []}
    tags = []
    for index in range(found.slot_count):
        slot = found.slots[index]
        name = text_at(slot.name)
        value = _content(members[index]) if slot.type == lib.HS_SLOT_OBJECT else _value(slot)
        if name.startswith(TAG_SLOT):
            tags.append(str(value))
        if value is not None:
            members.setdefault(slot.parent, []).append(_Member(name, value, slot.repeats))
    return _as_object(members[-1]), tags


def _content(members: list[_Member]) -> object:
    """Of a slot with slots inside. Where those only carry tags and words: its literal tags, or its words."""
    if not all(member.name.startswith((TAG_SLOT, WORD_SLOT)) for member in members):
        return _as_object(members)
    literals = [value.strip() for name, value, _ in members if name not in (TAG_SLOT, WORD_SLOT)]
    words = [value for name, value, _ in members if name == WORD_SLOT]
    return " ".join(literals or words) if literals or words else None


def _as_object(members: list[_Member]) -> dict[str, Any]:
    """A literal tag is the value of a slot that has its rule's name."""
    slots: dict[str, Any] = {}
    tagged: dict[str, Any] = {}
    for name, value, repeats in members:
        if name in (TAG_SLOT, WORD_SLOT):
            continue
        holder = slots
        if name.startswith(TAG_SLOT):
            holder, name, value = tagged, name.removeprefix(TAG_SLOT), value.strip()
        if repeats:
            holder.setdefault(name, []).append(value)
        else:
            holder[name] = value
    return tagged | slots
