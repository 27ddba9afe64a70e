"""Pronunciation dictionaries (Sphinx, CMUdict, Kaldi's lexicon.txt and lexiconp.txt) to flat arrays."""

import itertools
import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hsearch.blob import starts_of
from hsearch.errors import GrammarError, Place
from hsearch.files import read_text

_COMMENT = re.compile(r"^[ \t]*(?:;;|##|#(?!\S)).*|[ \t]#.*", re.MULTILINE)
_VARIANT_MARK = re.compile(r"(?<=.)\([0-9]+\)$")
# A whole number is no sign of a probability: X-SAMPA has the phones 1, 2 and 3.
_FRACTION = re.compile(r"-?(?:[0-9]*[.,][0-9]+(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+][0-9]+)")


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Word w has the variants `first_variant[w]:first_variant[w + 1]`, in the file's order.

    Variant v is `spelling[first_unit[v]:first_unit[v + 1]]`, as indices into `units`.
    """

    words: list[str]
    units: list[str]
    first_variant: NDArray[np.int32]
    first_unit: NDArray[np.int32]
    spelling: NDArray[np.int32]
    log_probability: NDArray[np.float32]

    def subset(self, is_kept: NDArray[np.bool_]) -> Lexicon:
        counts, lengths = np.diff(self.first_variant), np.diff(self.first_unit)
        variants = np.repeat(is_kept, counts)
        return Lexicon(
            list(itertools.compress(self.words, is_kept)),
            self.units,
            starts_of(counts[is_kept]),
            starts_of(lengths[variants]),
            self.spelling[np.repeat(variants, lengths)],
            self.log_probability[variants],
        )

    def pronunciations(self, word: int) -> list[tuple[str, ...]]:
        borders = self.first_unit[self.first_variant[word] : self.first_variant[word + 1] + 1].tolist()
        return [
            tuple(map(self.units.__getitem__, self.spelling[start:end].tolist()))
            for start, end in itertools.pairwise(borders)
        ]


def lexicon_of(pronunciations: Mapping[str, Sequence[Sequence[str]]]) -> Lexicon:
    """Each word needs a variant. Variants cost nothing."""
    variants = [variant for own in pronunciations.values() for variant in own]
    units, spelling = _intern(itertools.chain.from_iterable(variants))
    first_variant, first_unit = (
        starts_of(np.fromiter(map(len, items), np.intp)) for items in (pronunciations.values(), variants)
    )
    free = np.zeros(len(variants), np.float32)
    return Lexicon(list(pronunciations), units, first_variant, first_unit, spelling, free)


def read_lexicon(path: str | os.PathLike[str]) -> Lexicon:
    table = _Table(Path(path))
    log_probability = table.take_log_probabilities()
    units, unit_ids = _intern(itertools.chain.from_iterable(map(str.split, table.spellings)))
    if number := next(filter(_FRACTION.fullmatch, units), None):
        row = next(row for row, spelling in enumerate(table.spellings) if number in spelling.split())
        raise table.error(
            row, f"{number} is not a phone", "give at most one probability, right after the word"
        )
    words, word_ids = _intern(
        _VARIANT_MARK.sub("", word) if word[-1] == ")" else word for word in table.words
    )

    rows = _distinct_rows(word_ids, table.spellings, log_probability)
    lengths = np.array([spelling.count(" ") + 1 for spelling in table.spellings])
    first_unit = starts_of(lengths[rows])
    shifts = np.repeat(starts_of(lengths)[rows] - first_unit[:-1], lengths[rows])
    spelling = unit_ids[shifts + np.arange(first_unit[-1], dtype=np.int32)]
    return Lexicon(
        words, units, starts_of(np.bincount(word_ids[rows])), first_unit, spelling, log_probability[rows]
    )


class _Table:
    """A row for each entry of the file: its word, and the rest of its line with single spaces."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._text = read_text(path, GrammarError)
        has_comments = "#" in self._text or ";;" in self._text
        self._lines = (_COMMENT.sub("", self._text) if has_comments else self._text).split("\n")
        self.words: list[str] = []
        self.spellings: list[str] = []
        for fields in filter(None, map(str.split, self._lines)):
            self.words.append(fields.pop(0))
            self.spellings.append(" ".join(fields))
        if not self.words:
            raise GrammarError(f"{path} holds no words", fix="write a word and its phones on each line")
        self._check_spelled()

    def take_log_probabilities(self) -> NDArray[np.float32]:
        """Remove the column of probabilities from the spellings, if there is one."""
        column = [spelling.partition(" ")[0] for spelling in self.spellings]
        distinct = set(column)
        if distinct != {"1"} and not any(map(_FRACTION.fullmatch, distinct)):
            return np.zeros(len(column), np.float32)
        self.spellings = [spelling.partition(" ")[2] for spelling in self.spellings]
        logs = np.array([self._log_probability(row, text) for row, text in enumerate(column)], np.float32)
        self._check_spelled()
        return logs

    def error(self, row: int, message: str, fix: str) -> GrammarError:
        line = [number for number, line in enumerate(self._lines, 1) if line.strip()][row]
        return GrammarError(message, Place(str(self._path), line, 1, self._text), fix)

    def _log_probability(self, row: int, text: str) -> float:
        probability = float(text) if text == "1" or (_FRACTION.fullmatch(text) and "," not in text) else 0
        if not 0 < probability <= 1:
            fix = "if one word has a probability, each needs one above 0 and up to 1, such as 0.25"
            raise self.error(row, f"'{text}' is not a probability", fix)
        return math.log(probability)

    def _check_spelled(self) -> None:
        if "" in self.spellings:
            row = self.spellings.index("")
            raise self.error(
                row, f"'{self.words[row]}' has no phones", "add them after it, with spaces between"
            )


def _intern(names: Iterable[str]) -> tuple[list[str], NDArray[np.int32]]:
    """The distinct names in first-seen order, and the index of each name among them."""
    index_of: dict[str, int] = defaultdict(itertools.count().__next__)
    indices = np.fromiter(map(index_of.__getitem__, names), np.int32)
    return list(index_of), indices


def _distinct_rows(
    word_ids: NDArray[np.int32], spellings: list[str], log_probability: NDArray[np.float32]
) -> NDArray[np.intp]:
    """The rows, word by word. Of those that spell a word alike, only the first of the likeliest stays."""
    keep = np.ones(len(word_ids), bool)
    contested = np.flatnonzero(np.bincount(word_ids)[word_ids] > 1)
    contested = contested[np.argsort(-log_probability[contested], kind="stable")]
    best: dict[tuple[int, str], int] = {}
    for row, word in zip(contested.tolist(), word_ids[contested].tolist(), strict=True):
        keep[row] = best.setdefault((word, spellings[row]), row) == row
    rows = np.argsort(word_ids, kind="stable")
    return rows[keep[rows]]
