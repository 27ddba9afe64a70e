"""The pronunciations that the model made up for words of the grammar and its lists."""

from dataclasses import dataclass
from itertools import groupby

from rapidfuzz import process
from rapidfuzz.distance import OSA

from hsearch.grammar.words import fold
from hsearch.inspection.subject import Subject

_MOST_SUGGESTIONS = 200  # each takes a pass over the dictionary
_SHORTEST_TYPO = 4


@dataclass
class Guess:
    """`near` is a word of the dictionary that is one slip of the finger away."""

    word: str
    pronunciations: list[str]
    near: str | None = None


def find_guesses(subject: Subject) -> list[Guess]:
    """A model that spells in letters guesses nothing, so only what it reads as other words is listed."""
    level, speller = subject.stack.text_level, subject.stack.speller
    if speller is None:
        return []
    tier = subject.stack.layers[level].tiers[0]
    used, find = set(subject.in_use[level]), subject.vocabularies[level].find
    guesses = [
        Guess(word, list(map(" ".join, lexicon.pronunciations(index))))
        for lexicon in tier.spelled
        for index, word in enumerate(lexicon.words)
        if not (speller.is_exact and word.replace("'", "").isalpha())
        and find(word) in used
        and any(found.source is lexicon for found in subject.levels[level].of(find(word)))
    ]
    guesses.sort(key=lambda own: fold(own.word))
    suspects = [own for own in guesses if own.word.isalpha() and len(own.word) >= _SHORTEST_TYPO]
    listed = [lexicon.words for lexicon in tier.lexicons if suspects and lexicon not in tier.spelled]
    dictionary = [word for words in listed for word in map(fold, words) if word.isalpha()]
    for guess in suspects[:_MOST_SUGGESTIONS]:
        guess.near = _nearest(fold(guess.word), dictionary) if guess.word.isascii() else None
    return guesses


def _nearest(word: str, dictionary: list[str]) -> str | None:
    """The commonest slips come first: a letter doubled or left single, two swapped, one dropped."""
    near = [
        own for own, *_ in process.extract(word, dictionary, scorer=OSA.distance, score_cutoff=1, limit=None)
    ]

    def unlikeness(own: str) -> tuple[bool, bool, int]:
        return _undoubled(own) != _undoubled(word), sorted(own) != sorted(word), -len(own)

    return min(near, key=unlikeness, default=None)


def _undoubled(word: str) -> list[str]:
    return [letter for letter, _ in groupby(word)]
