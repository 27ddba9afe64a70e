"""N-grams as a file lists them, in any order and with gaps, to a model."""

from dataclasses import dataclass

import numpy as np

from hsearch.blob import Array
from hsearch.lm.model import BLOCK, END, IMPOSSIBLE, ROOT, START, UNKNOWN, WEIGHT_LIMIT, NGramModel, find


@dataclass
class Section:
    """The n-grams of one order: a column of word numbers for each position, oldest first."""

    columns: list[Array]
    log_probabilities: Array
    back_offs: Array


def joined(parts: list[Section]) -> Section:
    return Section(
        [np.concatenate(runs) for runs in zip(*(part.columns for part in parts), strict=True)],
        np.concatenate([part.log_probabilities for part in parts]),
        np.concatenate([part.back_offs for part in parts]),
    )


def assemble(spellings: list[str], sections: list[Section]) -> NGramModel:
    """`sections` go by order from 1, and are used up to save memory. Of repeated n-grams the first counts.

    A history that is not listed is added, with the probability that backing off gives it.
    """
    spellings = [_standard_spelling(spelling) for spelling in spellings]
    words = sorted({*spellings, START, END})
    number_of = {word: number for number, word in enumerate(words)}
    numbers = np.array([number_of[spelling] for spelling in spellings], np.int32)
    for section in sections:
        section.columns[:] = [numbers[column] for column in section.columns]
    sections[-1].back_offs[:] = 0

    nothing = np.zeros(1, np.float32)
    model = NGramModel(words, [ROOT, 1], np.array([-1]), nothing, nothing, np.array([ROOT], np.int32))
    for section in sections:
        section.columns.insert(0, np.broadcast_to(np.int32(ROOT), len(section.log_probabilities)))
    while sections:
        _add_order(model, sections)
    if END not in spellings:
        model.log_probabilities[model.unigram(END)] = 0
    return model


def _standard_spelling(word: str) -> str:
    return word.lower() if word.lower() in (START, END, UNKNOWN) else word


def _add_order(model: NGramModel, sections: list[Section]) -> None:
    """Adds the first section. The first column of each holds the entry that its words so far lead to."""
    prefixes = [model.key(section.columns.pop(0), section.columns.pop(0)) for section in sections]
    keys, log_probabilities, back_offs = _sorted_entries(prefixes.pop(0), sections.pop(0))

    needed = prefixes if model.order else [np.arange(len(model.words))]
    gaps = np.unique(np.concatenate([keys[:0], *(wanted[~find(keys, wanted)[1]] for wanted in needed)]))
    places = np.searchsorted(keys, gaps)
    keys = np.insert(keys, places, gaps)
    log_probabilities = np.insert(log_probabilities, places, _back_off(model, gaps)[1])
    back_offs = np.insert(back_offs, places, 0)

    for section in sections:
        section.columns.insert(0, find(keys, prefixes.pop(0))[0] + len(model.keys))
    blocks = np.array_split(keys, 1 + len(keys) // BLOCK)
    model.suffixes = np.concatenate([model.suffixes, *(_back_off(model, block)[0] for block in blocks)])
    model.keys = np.concatenate([model.keys, keys])
    model.log_probabilities = np.concatenate([model.log_probabilities, log_probabilities])
    model.back_offs = np.concatenate([model.back_offs, back_offs])
    model.order_starts.append(len(model.keys))


def _sorted_entries(keys: Array, section: Section) -> tuple[Array, Array, Array]:
    rows = np.argsort(keys, kind="stable").astype(np.int32)
    keys = keys[rows]
    is_first = np.ones(len(keys), bool)
    is_first[1:] = keys[1:] != keys[:-1]
    rows = rows[is_first]
    log_probabilities, back_offs = (
        np.maximum(weights[rows], -WEIGHT_LIMIT, dtype=np.float32)
        for weights in (section.log_probabilities, section.back_offs)
    )
    return keys[is_first], log_probabilities, back_offs


def _back_off(model: NGramModel, keys: Array) -> tuple[Array, Array]:
    """For n-grams one longer than the model's: their suffixes, and their probabilities if unlisted."""
    if model.order == 0:
        return np.full(len(keys), ROOT, np.int32), np.full(len(keys), IMPOSSIBLE, np.float32)
    histories, words = model.split(keys)
    suffixes, paid = model.follow(model.suffixes[histories], words)
    return suffixes, model.back_offs[histories] + paid + model.log_probabilities[suffixes]
