"""Spells words in a model's letters, whatever their case."""

import re
import unicodedata
from collections.abc import Callable

import numpy as np

from hsearch.grammar.lexicon import Lexicon
from hsearch.network.records import starts_of

_JOINERS = re.compile(r"[-‐‑–_/ ]+")


class LetterSpeller:
    """With letters of both cases, a word may come as written, in lower case, capitalized or in capitals."""

    is_exact = True

    def __init__(self, letters: list[str], border: str | None) -> None:
        self._units = [letter for letter in letters if len(letter) == 1]
        self._letters = set(self._units)
        has_lower, has_upper = (any(map(test, self._units)) for test in (str.islower, str.isupper))
        self._cases: list[Callable[[str], str]] = [str.upper if has_upper else str.lower]
        if has_lower and has_upper:
            self._cases = [str, str.lower, _capitalized, str.upper]
        self._gap = " " if border else ""
        self._codes = [ord(letter) for letter in self._units + [" "] * bool(border)]
        self._units += [border] if border else []

    def __call__(self, words: list[str], *, strictly: bool = False) -> Lexicon:
        """Unless `strictly`, a hyphen that the model lacks parts words, and accents and dots may go."""
        text = unicodedata.normalize("NFC", "\0".join(words))
        if "’" not in self._letters:
            text = text.replace("’", "'")
        forms = [case(text).split("\0")[: len(words)] for case in self._cases]
        if not strictly:
            forms = [[self._nearest(form) for form in row] for row in forms]
        variants = (
            forms[0] if len(forms) == 1 else [list(dict.fromkeys(own)) for own in zip(*forms, strict=True)]
        )
        counts = np.ones(len(words), int) if len(forms) == 1 else np.array(list(map(len, variants)), int)
        spellings = forms[0] if len(forms) == 1 else [form for own in variants for form in own]
        return self._lexicon(words, np.repeat(np.arange(len(words)), counts), spellings)

    def _nearest(self, word: str) -> str:
        if self._letters.issuperset(word):
            return word
        word = _JOINERS.sub(lambda gap: gap[0] if gap[0] in self._letters else self._gap, word)
        plain = (own if own in self._letters else unicodedata.normalize("NFKD", own) for own in word)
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
