"""A back-off n-gram of any order, as a trie in flat arrays."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hsearch.blob import Array

START, END, UNKNOWN = "<s>", "</s>", "<unk>"
LN_10 = math.log(10)
IMPOSSIBLE = -99 * LN_10
"""What n-gram files customarily give for a probability of 0."""
WEIGHT_LIMIT = 999 * LN_10
"""Weights stay within this of 0, so that their sums and differences are finite."""
MAX_ORDER = 64
ROOT = 0
"""The entry of the empty history."""
BLOCK = 2**17
"""Working on this many n-grams at a time bounds the temporary arrays."""


@dataclass
class NGramModel:
    """Each n-gram is an entry: a word after a history, which is itself an entry. Weights are natural logs.

    Entries go by order, then by history, then by word. Every word has a unigram, `<s>` and `</s>` included.
    """

    words: list[str]
    """Sorted."""
    order_starts: list[int]
    """Where the entries of order 0, 1, 2... start, and then where the last ones end."""
    keys: Array
    """Ascending: history * len(words) + word."""
    log_probabilities: Array
    back_offs: Array
    suffixes: Array
    """The longest entry that is left when words are dropped from the front."""

    @property
    def order(self) -> int:
        return len(self.order_starts) - 2

    @property
    def counts(self) -> list[int]:
        """Of the 1-grams, the 2-grams and so on."""
        return [end - start for start, end in pairwise(self.order_starts[1:])]

    def truncated(self, order: int) -> NGramModel:
        """Without the n-grams that are longer than `order`."""
        kept = self.entries(order)
        arrays = [
            array[: kept.stop].copy()
            for array in (self.keys, self.log_probabilities, self.back_offs, self.suffixes)
        ]
        model = NGramModel(self.words, self.order_starts[: order + 2], *arrays)
        model.back_offs[kept] = 0
        return model

    def entries(self, order: int) -> slice:
        return slice(self.order_starts[order], self.order_starts[order + 1])

    def key(self, histories: Array, words: Array) -> Array:
        keys = histories.astype(np.int64)
        keys *= len(self.words)
        keys += words
        return keys

    def split(self, keys: Array) -> tuple[Array, Array]:
        """The histories and words that make these keys."""
        histories, words = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
        np.divmod(keys, len(self.words), out=(histories, words), casting="unsafe")
        return histories, words

    def columns(self, entries: Array, order: int) -> list[Array]:
        """The words of some entries of one order: a column for each position, oldest first."""
        columns: list[Array] = []
        for _ in range(order):
            entries, words = self.split(self.keys[entries])
            columns.insert(0, words)
        return columns

    def unigram(self, word: str) -> int:
        return self.order_starts[1] + self.words.index(word)

    def follow(self, histories: Array, words: Array) -> tuple[Array, Array]:
        """The entry that predicts each word after its history, and the back-off weights paid to reach it."""
        entries, listed = find(self.keys, self.key(histories, words))
        paid = np.zeros(len(words), np.float32)
        if not listed.all():
            unlisted = histories[~listed]
            entries[~listed], paid_later = self.follow(self.suffixes[unlisted], words[~listed])
            paid[~listed] = self.back_offs[unlisted] + paid_later
        return entries, paid


def find(keys: Array, wanted: Array) -> tuple[Array, Array]:
    """Where each wanted key is among some ascending ones, and whether it is there at all."""
    places = np.empty(len(wanted), np.int32)
    for first in range(0, len(wanted), BLOCK):
        order = first + np.argsort(wanted[first : first + BLOCK])  # or each search would wait for memory
        places[order] = np.searchsorted(keys, wanted[order])
    return places, keys.take(places, mode="clip") == wanted if len(keys) else np.zeros(len(wanted), bool)
