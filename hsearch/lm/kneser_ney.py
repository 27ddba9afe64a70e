"""Interpolated modified Kneser-Ney smoothing (Chen and Goodman), written as a back-off model."""

from dataclasses import dataclass

import numpy as np

from hsearch.blob import Array
from hsearch.lm.assembly import Section, assemble
from hsearch.lm.model import END, IMPOSSIBLE, START, NGramModel

BORDER = -1
_FALLBACK_DISCOUNTS = np.array([0, 0.5, 1, 1.5])


@dataclass
class _Counted:
    """The distinct n-grams of one order. Histories and suffixes index those of the order below."""

    places: Array
    """Where in the text one occurrence ends."""
    counts: Array
    histories: Array
    suffixes: Array


def estimate(words: list[str], text: Array, order: int) -> NGramModel:
    """`text` holds indices into `words`, with one or more of BORDER before and after each sentence."""
    start, end = len(words), len(words) + 1
    text = _with_sentence_marks(text, start, end)
    orders = _count(text, start, order)
    orders[0].counts[start] = 0  # it is never predicted

    sections: list[Section] = []
    probabilities = np.array([1 / (len(words) + 1)])  # below the unigrams, all words and the end are alike
    for length, ngrams in enumerate(orders, 1):
        counts = ngrams.counts
        if length < len(orders):
            # What counts is how many different words come before. None can come before a sentence's start.
            predecessors = np.bincount(orders[length].suffixes, minlength=len(counts))
            counts = np.where(predecessors > 0, predecessors, counts)
        discounts = _discounts(counts)[np.minimum(counts, 3)]
        totals = np.bincount(ngrams.histories, counts, len(probabilities))
        freed = np.bincount(ngrams.histories, discounts, len(probabilities))
        back_offs = np.divide(freed, totals, out=np.ones(len(totals)), where=totals > 0)
        shared = back_offs[ngrams.histories] * probabilities[ngrams.suffixes]
        probabilities = (counts - discounts) / totals[ngrams.histories] + shared
        if sections:
            sections[-1].back_offs = np.log(back_offs)
        columns = [text[ngrams.places - age] for age in reversed(range(length))]
        sections.append(Section(columns, np.log(probabilities), np.zeros(len(counts))))
    sections[0].log_probabilities[start] = IMPOSSIBLE
    return assemble([*words, START, END], sections)


def _with_sentence_marks(text: Array, start: int, end: int) -> Array:
    is_repeat = np.append(False, (text[1:] == BORDER) & (text[:-1] == BORDER))
    text = text[~is_repeat]
    borders = np.flatnonzero(text == BORDER)
    text[borders] = start
    return np.insert(text, borders[1:], end)[:-1]


def _count(text: Array, start: int, order: int) -> list[_Counted]:
    """Stops before `order` if no sentence is that long."""
    word_count = int(text.max()) + 1
    places = np.arange(len(text), dtype=np.int32)
    ending_at = np.zeros(len(text), np.int32)  # the n-gram of the order last counted
    orders: list[_Counted] = []
    while len(places) and len(orders) < order:
        histories = ending_at[places - 1]
        keys = histories.astype(np.int64) * word_count + text[places]
        _, firsts, which, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        orders.append(_Counted(places[firsts], counts, histories[firsts], ending_at[places[firsts]]))
        ending_at[places] = which
        places = places[places + 1 < len(text)] + 1
        places = places[text[places] != start]
    return orders


def _discounts(counts: Array) -> Array:
    """What is taken from a count of 0, 1, 2, and 3 or more. A small text cannot tell, and gets fixed ones."""
    seen = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]  # n-grams seen once, twice, 3 and 4 times
    if not seen.all():
        return _FALLBACK_DISCOUNTS
    times = np.arange(1, 4)
    discounts = times - (times + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:-1]
    return np.append(0, discounts) if (discounts > 0).all() else _FALLBACK_DISCOUNTS
