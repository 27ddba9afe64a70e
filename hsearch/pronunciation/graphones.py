"""A joint-sequence model: n-grams of graphones, each a letter with the phones that it stands for.

One n-gram reads words from the end and finds the likely pronunciations. A second reads those from the start,
and a `Judge` has the third vote. All words advance together, a letter at a time, which makes thousands quick.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import fields

import numpy as np

from hsearch.blob import Array, Blob, pack, pack_strings, starts_of, unpack, unpack_strings
from hsearch.grammar.lexicon import Lexicon
from hsearch.grammar.words import fold
from hsearch.lm.kneser_ney import BORDER, estimate
from hsearch.lm.model import END, START, NGramModel
from hsearch.pronunciation.alignment import Strings, align
from hsearch.pronunciation.judge import Judge, train_judge

Phones = tuple[str, ...]

LONGEST_WORD = 64
_ORDER = 8
_MOST_PATHS, _BEAM = 16, 9.0
_JUDGED_MARGIN, _JUDGE_SHARE = 5.0, 0.35
_RIVAL_MARGIN = 1.5  # a second pronunciation is kept if its score is this near the best
_BATCH = 1000
_FEWEST_WORDS = 50
_MOST_GRAPHONES = 20_000_000  # possible ones; a script with a sign for each word has more
_RARE_SHARE = 1e-4  # of its letter's uses; rarer graphones come from abbreviations and slips
_COLUMNS = ("keys", "log_probabilities", "back_offs", "suffixes")


def letters_of(word: str) -> str:
    """Accents count as letters of their own, and Korean syllables fall into theirs."""
    return unicodedata.normalize("NFD", fold(word))


def learn(lexicon: Lexicon) -> Blob:
    """The tables of a `GraphoneModel`. They know no letter if the lexicon has nothing to teach."""
    if not (found := _as_graphones(lexicon)):
        return pack({"letters": pack_strings([])})
    arrays, text = found
    judge = train_judge(text, arrays["first_graphone"])
    for direction, stream in ("forward", text), ("backward", text[::-1]):
        ngram = estimate(_names(len(arrays["phones"])), stream, _ORDER)
        arrays[f"{direction}.order_starts"] = np.array(ngram.order_starts)
        arrays |= {f"{direction}.{column}": getattr(ngram, column) for column in _COLUMNS}
    return pack(arrays | {f"judge.{name}": array for name, array in vars(judge).items()})


def _as_graphones(lexicon: Lexicon) -> tuple[dict[str, Array], Array] | None:
    """The tables of the graphones, and the words written in them. Its large scratch arrays end with it."""
    words = letters_of("\0".join(lexicon.words)).split("\0")
    owners = np.repeat(np.arange(len(words)), np.diff(lexicon.first_variant))
    is_plain = np.array([len(word) <= LONGEST_WORD and _is_plain(word) for word in words])
    variants = np.flatnonzero(is_plain[owners])
    written = [words[owner] for owner in owners[variants].tolist()]
    lengths = np.array(list(map(len, written)), int)
    phones = Strings(lexicon.spelling, lexicon.first_unit[variants], np.diff(lexicon.first_unit)[variants])
    alphabet, items = np.unique(_codes(written), return_inverse=True)
    base = len(lexicon.units) + 1
    fitting = np.count_nonzero(phones.lengths <= 2 * lengths)
    if fitting < max(_FEWEST_WORDS, base) or len(alphabet) * base**2 > _MOST_GRAPHONES:
        return None

    letters = Strings(items, starts_of(lengths)[:-1], lengths)
    aligned = align(letters, phones, len(lexicon.units))
    _, which, counts = np.unique(aligned, return_inverse=True, return_counts=True)
    is_usual = (aligned >= 0) & (counts[which] >= _RARE_SHARE * np.bincount(items)[items])
    is_kept = np.minimum.reduceat(is_usual, letters.starts)
    graphones, text = np.unique(aligned[np.repeat(is_kept, lengths)], return_inverse=True)
    text = np.insert(text, starts_of(lengths[is_kept]), BORDER)
    known, first_graphone = np.unique(graphones // base**2, return_index=True)
    arrays = {
        "letters": pack_strings(map(chr, alphabet[known])),
        "units": pack_strings(lexicon.units),
        "first_graphone": np.append(first_graphone, len(graphones)),
        "phones": np.stack([graphones // base % base, graphones % base], axis=1) - 1,
    }
    return arrays, text.astype(np.int32)


class GraphoneModel:
    def __init__(self, tables: Blob) -> None:
        arrays = unpack(tables)
        self.letters = unpack_strings(arrays["letters"])
        if self.letters:
            units = unpack_strings(arrays["units"])
            self._phones = [[units[unit] for unit in own if unit >= 0] for own in arrays["phones"].tolist()]
            self._first_graphone = arrays["first_graphone"]
            self._judge = Judge(*(arrays[f"judge.{field.name}"] for field in fields(Judge)))
            self._forward, self._backward = (
                NGramModel(
                    [*_names(len(self._phones)), END, START],
                    arrays[f"{direction}.order_starts"].tolist(),
                    *(arrays[f"{direction}.{column}"] for column in _COLUMNS),
                )
                for direction in ("forward", "backward")
            )

    def pronounce(self, words: Iterable[str]) -> dict[str, list[Phones]]:
        """One or two pronunciations, the likelier first, for each word that is written in `letters`."""
        alphabet, by_length = set(self.letters), defaultdict(list)
        for word in dict.fromkeys(words):
            if 0 < len(word) <= LONGEST_WORD and alphabet.issuperset(word):
                by_length[len(word)].append(word)
        found: dict[str, list[Phones]] = {}
        for alike in by_length.values():
            for first in range(0, len(alike), _BATCH):
                found |= self._pronounce_batch(alike[first : first + _BATCH])
        return found

    def _pronounce_batch(self, words: list[str]) -> dict[str, list[Phones]]:
        letters = np.searchsorted(_codes(self.letters), _codes(words)).reshape(len(words), -1)
        owners, paths, scores = self._search(letters)
        scores = (scores + _score(self._forward, paths)) / 2
        close = scores >= _best_of_each(scores, owners) - _JUDGED_MARGIN
        owners, paths = owners[close], paths[close]
        scores = (1 - _JUDGE_SHARE) * scores[close] + _JUDGE_SHARE * self._judge.score(paths)
        order = np.lexsort((-scores, owners))
        order = order[scores[order] >= _best_of_each(scores, owners) - _RIVAL_MARGIN]
        found: dict[str, list[Phones]] = defaultdict(list)
        for owner, path in zip(owners[order].tolist(), paths[order].tolist(), strict=True):
            phones = tuple(phone for graphone in path for phone in self._phones[graphone])
            if phones and len(own := found[words[owner]]) < 2 and phones not in own:
                own.append(phones)
        return found

    def _search(self, letters: Array) -> tuple[Array, Array, Array]:
        """The best paths through words of one length: whose each is, its graphones, and its score."""
        ngram = self._backward
        owners, scores = np.arange(len(letters)), np.zeros(len(letters), np.float32)
        histories, paths = np.full(len(letters), ngram.unigram(START)), np.zeros((len(letters), 0), int)
        for column in letters.T[::-1]:
            firsts = self._first_graphone[column[owners]]
            counts = self._first_graphone[column[owners] + 1] - firsts
            parents = np.repeat(np.arange(len(owners)), counts)
            graphones = np.arange(len(parents)) + (firsts - starts_of(counts)[:-1])[parents]
            histories, gains = _step(ngram, histories[parents], graphones)
            owners, scores = owners[parents], scores[parents] + gains
            kept = np.flatnonzero(scores >= _best_of_each(scores, owners) - _BEAM)
            kept = kept[np.lexsort((-scores[kept], owners[kept]))]
            kept = kept[np.arange(len(kept)) - np.searchsorted(owners[kept], owners[kept]) < _MOST_PATHS]
            owners, scores, histories = owners[kept], scores[kept], histories[kept]
            paths = np.column_stack([graphones[kept], paths[parents[kept]]])
        return owners, paths, scores + _step(ngram, histories, np.full(len(paths), len(self._phones)))[1]


def _step(ngram: NGramModel, histories: Array, graphones: Array) -> tuple[Array, Array]:
    entries, paid = ngram.follow(histories, graphones)
    return entries, paid + ngram.log_probabilities[entries]


def _score(ngram: NGramModel, paths: Array) -> Array:
    histories, scores = np.full(len(paths), ngram.unigram(START)), np.zeros(len(paths))
    for graphones in [*paths.T, np.full(len(paths), ngram.words.index(END))]:
        histories, gains = _step(ngram, histories, graphones)
        scores += gains
    return scores


def _best_of_each(scores: Array, owners: Array) -> Array:
    """For each path, the best score of its word. `owners` ascend and skip no word."""
    best: Array = np.maximum.reduceat(scores, np.flatnonzero(np.diff(owners, prepend=-1)))[owners]
    return best


def _is_plain(word: str) -> bool:
    """Not a filler such as `<sil>`, an abbreviation or a numeral."""
    return word.isalpha() or all(unicodedata.category(own)[0] in "LM" or own == "'" for own in word)


def _codes(words: list[str]) -> Array:
    return np.frombuffer("".join(words).encode("utf-32-le"), np.uint32)


def _names(count: int) -> list[str]:
    """Graphones as an n-gram's words, which sort in their own order and before the sentence marks."""
    return [f"{graphone:08}" for graphone in range(count)]
