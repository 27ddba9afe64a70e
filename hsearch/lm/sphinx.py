"""Reads the binary trie of CMU Sphinx, `.lm.bin`.

The trie runs backwards, from an n-gram's last word to its first. Above the unigrams, records are packed
bit by bit and hold their weights as indices into tables.
"""

import math
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import DTypeLike

from hsearch.blob import Array, unpack_strings
from hsearch.errors import GrammarError
from hsearch.lm.assembly import Section, assemble
from hsearch.lm.model import NGramModel

MAGIC = b"Trie Language Model"
_TICK = math.log(1.0001)
_INDEX_BITS = 16
_UNIGRAM = np.dtype([("probability", "<f4"), ("back_off", "<f4"), ("first_child", "<u4")])


def read_sphinx(file: BinaryIO, path: Path) -> NGramModel:
    try:
        words, sections = _read_trie(_Cursor(file.read()))
    except ValueError as error:
        raise GrammarError(f"{path}: this Sphinx language model is damaged: {error}") from None
    return assemble(words, sections)


class _Cursor:
    def __init__(self, content: bytes) -> None:
        self._rest = np.frombuffer(content, np.uint8)

    def take(self, dtype: DTypeLike, count: int = 1) -> Array:
        size = np.dtype(dtype).itemsize * count
        if size > len(self._rest):
            raise ValueError("it is cut short")
        taken, self._rest = self._rest[:size], self._rest[size:]
        return taken.view(dtype)


class _PackedRecords:
    def __init__(self, cursor: _Cursor, count: int, widths: list[int]) -> None:
        self._widths = widths
        self._bytes = cursor.take(np.uint8, ((count + 1) * sum(widths) + 7) // 8 + 8)

    def field(self, index: int, count: int) -> Array:
        """One field of the first `count` records."""
        values = np.empty(count, np.int32)
        record_bits, mask = sum(self._widths), (1 << self._widths[index]) - 1
        # Every eighth record starts at the same bit of a byte, so each such series is one strided view.
        for first in range(min(8, count)):
            byte, bit = divmod(first * record_bits + sum(self._widths[:index]), 8)
            series: Array = np.ndarray(len(values[first::8]), "<u8", self._bytes, byte, (record_bits,))
            values[first::8] = series >> bit & mask
        return values


def _read_trie(cursor: _Cursor) -> tuple[list[str], list[Section]]:
    cursor.take(np.uint8, len(MAGIC))
    counts = cursor.take("<u4", cursor.take(np.uint8).item()).tolist()
    if not counts:
        raise ValueError("its order is 0")
    if len(counts) > 1:
        cursor.take("<i4")
    tables = [_nats(cursor.take("<f4", 1 << _INDEX_BITS)) for _ in range(2 * len(counts) - 3)]

    unigrams = cursor.take(_UNIGRAM, counts[0] + 1)
    columns: list[Array] = [np.arange(counts[0], dtype=np.int32)]
    sections = [Section(columns, _nats(unigrams["probability"][:-1]), _nats(unigrams["back_off"][:-1]))]
    first_children = unigrams["first_child"].astype(np.int32)
    for order, capacity in enumerate(counts[1:], 2):
        # The header may count more records than are in use.
        child_counts, count = np.diff(first_children), int(first_children[-1])
        if first_children[0] != 0 or not 0 <= count <= capacity or (child_counts < 0).any():
            raise ValueError(f"its {order}-grams are out of place")
        is_last = order == len(counts)
        widths = [_INDEX_BITS] if is_last else [_INDEX_BITS, _INDEX_BITS, counts[order].bit_length()]
        packed = _PackedRecords(cursor, capacity, [counts[0].bit_length(), *widths])
        columns = [packed.field(0, count), *(np.repeat(column, child_counts) for column in columns)]
        if (columns[0] >= counts[0]).any():
            raise ValueError(f"its {order}-grams name words that it does not have")
        log_probabilities = tables.pop(0)[packed.field(1 if is_last else 2, count)]
        if is_last:
            back_offs = np.zeros(count, np.float32)
        else:
            back_offs, first_children = tables.pop(0)[packed.field(1, count)], packed.field(3, count + 1)
        sections.append(Section(columns, log_probabilities, back_offs))

    words = unpack_strings(cursor.take(np.uint8, cursor.take("<u4").item()))
    if len(words) != counts[0]:
        raise ValueError(f"it spells {len(words)} of its {counts[0]} words")
    return words, sections


def _nats(ticks: Array) -> Array:
    if not (ticks < np.inf).all():
        raise ValueError("a weight is not a number")
    return ticks * np.float32(_TICK)
