"""Spells words in a model's letters, whatever their case."""

import re
import string
import unicodedata
from collections.abc import Callable
from functools import partial

import numpy as np

from hsearch.blob import starts_of
from hsearch.grammar.lexicon import Lexicon
from hsearch.text.english import SIGNS
from hsearch.text.tokens import readings, without_accents

_JOINERS = re.compile(r"[-‐‑–_/ ]+")


class LetterSpeller:
    """With letters of both cases, a word may come as written, in lower case, capitalized or in capitals."""

    is_exact = True

    def __init__(self, letters: list[str], border: str | None) -> None:
        self._units = [letter for letter in letters if len(letter) == 1]
        self._letters = set(self._units)
        cased = [letter for letter in self._units if letter != "ß"]
        has_lower, has_upper = (any(map(test, cased)) for test in (str.islower, str.isupper))
        self._cases: list[Callable[[str], str]] = [
            partial(self._in_one_case, str.upper if has_upper else str.lower)
        ]
        if has_lower and has_upper:
            self._cases = [str, str.lower, _capitalized, str.upper]
        # Letters tell no more of a model's language than this.
        self._is_english = {own.lower() for own in self._units if own.isalpha()} == set(
            string.ascii_lowercase
        )
        self._gap = " " if border else ""
        self._codes = [ord(letter) for letter in self._units + [" "] * bool(border)]
        self._units += [border] if border else []

    def __call__(self, words: list[str], *, strictly: bool = False) -> Lexicon:
        """Unless `strictly`, a word comes in each of its readings too, and marks that the model lacks go."""
        texts, owners = words, np.arange(len(words))
        if not strictly:
            written = list(map(self._ways_to_write, words))
            texts = [text for own in written for text in own]
            owners = np.repeat(owners, list(map(len, written)))
        text = unicodedata.normalize("NFC", "\0".join(texts))
        if "’" not in self._letters:
            text = text.replace("’", "'")
        forms = [case(text).split("\0")[: len(texts)] for case in self._cases]
        if not strictly:
            forms = [[self._nearest(form) for form in row] for row in forms]
        if len(forms) == 1 and len(texts) == len(words):
            return self._lexicon(words, owners, forms[0])
        rows = zip(owners.tolist(), *forms, strict=True)
        variants = dict.fromkeys((owner, form) for owner, *own in rows for form in own)
        return self._lexicon(
            words, np.array([owner for owner, _ in variants], int), [form for _, form in variants]
        )

    def _in_one_case(self, case: Callable[[str], str], text: str) -> str:
        """A letter that the model has stays as it is, such as the ß among capitals."""
        dotless = {"I": "ı", "İ": "i"} if "ı" in self._letters else {}
        return text.translate({ord(own): dotless.get(own, case(own)) for own in set(text) - self._letters})

    def _ways_to_write(self, word: str) -> list[str]:
        said = [self._gap.join(reading) for reading in readings(word, self._is_english)]
        if said == [""] and not self._letters.issuperset(word):
            return [self._gap]  # mere punctuation is a pause
        loses_a_sign = not word.isalpha() and any(own in SIGNS and own not in self._letters for own in word)
        return list(dict.fromkeys(said if said and loses_a_sign and self._is_english else [word, *said]))

    def _nearest(self, word: str) -> str:
        if self._letters.issuperset(word) or word == self._gap:
            return word
        word = _JOINERS.sub(lambda gap: gap[0] if gap[0] in self._letters else self._gap, word)
        plain = (own if own in self._letters else _plain(own) for own in word)
        kept = (own for own in "".join(plain) if own in self._letters or own.isalnum() or own == " ")
        return " ".join("".join(kept).split())

    def _lexicon(self, words: list[str], owners: np.ndarray, spellings: list[str]) -> Lexicon:
        codes = np.frombuffer("".join(spellings).encode("utf-32-le", "surrogatepass"), np.uint32)
        unit_of_code = np.full(max(self._codes, default=0) + 2, -1, np.int32)
        unit_of_code[self._codes] = np.arange(len(self._codes))
        units = unit_of_code.take(codes, mode="clip")
        lengths = np.fromiter(map(len, spellings), int, len(spellings))
        is_whole = (np.diff(starts_of(units < 0)[starts_of(lengths)]) == 0) & (lengths > 0)
        counts = np.bincount(owners[is_whole], minlength=len(words))
        return Lexicon(
            [word for word, count in zip(words, counts.tolist(), strict=True) if count],
            self._units,
            starts_of(counts[counts > 0]),
            starts_of(lengths[is_whole]),
            units[np.repeat(is_whole, lengths)],
            np.zeros(np.count_nonzero(is_whole), np.float32),
        )


def _capitalized(text: str) -> str:
    return "\0".join(word[:1].upper() + word[1:] for word in text.split("\0"))


def _plain(letter: str) -> str:
    return without_accents(letter).upper() if letter.isupper() else without_accents(letter)
