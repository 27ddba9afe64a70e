"""A result's `hs_slot`s as Python values."""

import math
from typing import Any

from hsearch.errors import InputError
from hsearch.native import lib, text_at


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
    """The slots and the tags."""
    objects: dict[int, dict[str, Any]] = {-1: {}}
    for index in range(found.slot_count):
        slot = found.slots[index]
        value = objects[index] if slot.type == lib.HS_SLOT_OBJECT else _value(slot)
        holder = objects.setdefault(slot.parent, {})
        if slot.repeats:
            holder.setdefault(text_at(slot.name), []).append(value)
        else:
            holder[text_at(slot.name)] = value
    return objects[-1], []
