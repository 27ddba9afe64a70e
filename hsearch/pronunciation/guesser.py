"""The speller of a model with a dictionary: reads a token as words, looks those up and guesses the rest."""

import itertools
import re
import sys
import unicodedata
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from hsearch.blob import Blob
from hsearch.cache import cached
from hsearch.grammar.lexicon import Lexicon, lexicon_of
from hsearch.grammar.syntax import Level, Symbol, walk
from hsearch.grammar.words import fold
from hsearch.network.bulk import load_lexicon

if TYPE_CHECKING:
    from hsearch.pronunciation.graphones import GraphoneModel, Phones

_MOST_VARIANTS = 6  # of one reading
_WORTH_CACHING, _WORTH_A_NOTE = 1_000, 10_000  # words
_SIGNS_OF_ENGLISH = {"one", "two", "three", "eight"}
_MARKUP = re.compile(r"<.*>|.*[\0-\x08].*")  # such as <unk>, which is no way to write "unk"


def guesser_for(levels: list[Level]) -> Guesser | None:
    """If these levels of a model have a dictionary of words."""
    words = next((level for level in levels if level.name == "word" and level.lexicons), None)
    return Guesser(words.lexicons[0].path, _pause(words)) if words else None


def _pause(words: Level) -> Phones:
    """The phones of the likeliest filler."""
    name = max(words.fillers, key=lambda own: words.fillers[own].probability, default="")
    bodies = (rule.body for rule in words.rules if rule.head == name)
    return tuple(node.name for body in bodies for node in walk(body) if isinstance(node, Symbol))


class Guesser:
    """It reads and learns nothing until a word needs it. Mere punctuation is said as the `pause`."""

    is_exact = False

    def __init__(self, dictionary: Path, pause: Phones = ()) -> None:
        self._path, self._pause = dictionary, pause

    def __call__(self, words: list[str], *, strictly: bool = False) -> Lexicon:
        from hsearch.text import readings

        said = {
            token: [self._as_listed(reading) for reading in readings(token, self._is_english)]
            for token in words
            if not _MARKUP.fullmatch(token)
        }
        phones = self._pronounce({word for own in said.values() for reading in own for word in reading})
        variants = {
            token: list(dict.fromkeys(variant for reading in own for variant in _joined(reading, phones)))
            for token, own in said.items()
        }
        variants |= {token: [self._pause] for token, own in said.items() if own == [[]]}
        return lexicon_of({token: own for token, own in variants.items() if any(own)})

    def rest(self) -> None:
        """Let go of the tables, some 70 MB for en-us, until a word needs them again."""
        for name in "_model", "_index", "_folded_text", "_lexicon":
            vars(self).pop(name, None)

    def _as_listed(self, reading: tuple[str, ...]) -> list[str]:
        """A dictionary may have a letter's name as `a.`, apart from the word `a`."""
        words = list(map(fold, reading))
        for place, word in enumerate(words if len(words) > 1 else ()):
            name = f"{word[0]}.{word[1:]}"
            if reading[place].removesuffix("'s") == word[0].upper() and name in self._index:
                words[place] = name
        return words

    def _pronounce(self, words: set[str]) -> dict[str, list[Phones]]:
        known = {word: word if word in self._index else self._in_own_letters(word) for word in words}
        lacking = {
            own: unicodedata.normalize("NFD", own)
            for own in known.values()
            if own not in self._index and self._alphabet.issuperset(unicodedata.normalize("NFD", own))
        }
        guesses = self._model.pronounce(lacking.values()) if lacking else {}
        return {
            word: self._lexicon.pronunciations(self._index[own])
            if own in self._index
            else guesses.get(lacking.get(own, ""), [])
            for word, own in known.items()
        }

    def _in_own_letters(self, word: str) -> str:
        """Without the accents and apostrophes that the dictionary never has."""
        from hsearch.text.tokens import without_accents

        if self._alphabet.issuperset(word):
            return word
        return "".join(
            own
            if self._alphabet.issuperset(unicodedata.normalize("NFD", own))
            else without_accents(own).strip("'")
            for own in word
        )

    @cached_property
    def _lexicon(self) -> Lexicon:
        return load_lexicon(self._path)

    @cached_property
    def _folded_text(self) -> str:
        return fold("\0".join(self._lexicon.words))

    @cached_property
    def _index(self) -> dict[str, int]:
        return dict(zip(self._folded_text.split("\0"), itertools.count()))

    @cached_property
    def _alphabet(self) -> set[str]:
        return set(unicodedata.normalize("NFD", self._folded_text))

    @cached_property
    def _is_english(self) -> bool:
        return self._index.keys() >= _SIGNS_OF_ENGLISH

    @cached_property
    def _model(self) -> GraphoneModel:
        from hsearch.pronunciation.graphones import GraphoneModel, learn

        size = len(self._lexicon.words)

        def learn_aloud() -> Blob:
            if size >= _WORTH_A_NOTE:
                print(
                    f"hsearch: learning from {self._path.name} to pronounce new words, once", file=sys.stderr
                )
            return learn(self._lexicon)

        is_small = size < _WORTH_CACHING
        return GraphoneModel(learn_aloud() if is_small else cached("graphones-2", [self._path], learn_aloud))


def _joined(reading: list[str], phones: dict[str, list[Phones]]) -> list[Phones]:
    combinations = itertools.product(*map(phones.__getitem__, reading))
    return [sum(parts, ()) for parts in itertools.islice(combinations, _MOST_VARIANTS)]
