"""C has checked all that it reads of a compiled file. Python reads more, and makes new tables from that."""

import math
from typing import Any

import numpy as np

from hsearch.blob import Array, unpack, unpack_strings
from hsearch.errors import ModelError
from hsearch.native import lib
from hsearch.network.network import Network
from hsearch.network.records import LEVEL, NETWORK, PART, QUESTION, Ask

_TYPES = {
    **dict.fromkeys(
        ["first_variant", "spellings", "decisions", "starts", "stand_ins", "ngram_symbols"], "<i4"
    ),
    **dict.fromkeys(["variants", "questions", "text", "levels", "settings", "parts"], "|u1"),
}


def check_network(network: Network, handle: Any) -> None:
    """Whether the notes describe the tables that `handle` holds."""
    tables = unpack(network.blob)
    for name, table in tables.items():
        wanted = _TYPES.get(name.rpartition(".")[2])
        _require(wanted is None or (table.dtype.str, table.ndim) == (wanted, 1), name)
    _check_levels(network, tables)
    _check_vocabularies(network, tables)

    stored = tables["parts"].view(PART)
    _require(len(network.parts) == len(stored), "parts")
    for part, ngram_size in zip(network.parts, stored["ngram_size"], strict=True):
        called_by = lib.hs_compiled_part_level(handle, part.index)
        _require(_is_index(part.level, len(network.vocabularies)) and called_by in (-1, part.level), "parts")
        _require(part.list_name is None or (isinstance(part.list_name, str) and not ngram_size), "lists")
    _require(all(isinstance(name, str) for name in network.stack.start.scope.definitions), "lists")


def _check_levels(network: Network, tables: dict[str, Array]) -> None:
    stack, settings = network.stack, tables["settings"].view(NETWORK)[0]
    count, names = settings["level_count"], [layer.name for layer in stack.layers]
    _require(names[:count] == unpack_strings(tables["levels.text"])[:count], "levels")
    _require(len(names) <= count + 1 and isinstance(names[-1], str), "levels")
    _require(stack.text_level == settings["text_level"], "levels")
    _require(not stack.speller or stack.text_level + 1 < settings["level_count"], "levels")
    for layer in stack.layers:
        _require(math.isfinite(layer.scale) and isinstance(layer.tiers[0].prefix, str), "levels")


def _check_vocabularies(network: Network, tables: dict[str, Array]) -> None:
    """The lowest is just the model's labels, and counts only if words or a list's entries are among them."""
    filled = [network.stack.text_level, *(part.level for part in network.parts if part.list_name)]
    for level, settings in enumerate(tables["levels"].view(LEVEL)):
        if level == len(network.vocabularies) - 1 and level not in filled:
            continue
        has_rule, count = network.vocabularies[level].has_rule, len(network.vocabularies[level].names)
        _require(count == settings["symbol_count"], "symbols")
        _require(
            has_rule.dtype == np.bool_ and has_rule.shape == (count + 1,) and not has_rule[-1], "symbols"
        )
        questions = tables[f"{level}.questions"].view(QUESTION)
        by_symbol = questions[(questions["kind"] == Ask.SYMBOL) & (questions["first_key"] < 0)]
        _require((by_symbol["count"] <= count + 1).all(), "questions")
    top = network.vocabularies[0]
    _require(all(_is_index(symbol, len(top.names)) for symbol in top.used), "intents")
    word_count = max(len(own.names) for own in network.vocabularies)
    _require(tables["ngram_symbols"].max(initial=0) <= word_count, "words")


def _is_index(value: object, count: int) -> bool:
    return isinstance(value, int) and 0 <= value < count


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ModelError(f"bad {what}")
