"""A transcript as people write it, cut into the words to listen for."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from hsearch.blob import Array
from hsearch.errors import InputError
from hsearch.text import readings

# These marks part words even with no space. An en dash after a digit is a range, which is read as one.
_TOKEN = re.compile(r"\S+?(?:—|--|…|\.\.\.|(?<!\d)–)(?=[\"'“„‘«(]?[^\W_])|\S+")
_SOFT_HYPHEN = "\xad"
_MARKS = "\"'“”„‘’«»‹›()[]{}.,;:!?¡¿…—–-_*"


@dataclass(frozen=True)
class Transcript:
    """`tokens` are as written. Those that the model can say are at `places`, and are the `symbols`.

    Of the others, some are `unknown` and the rest mere punctuation.
    """

    tokens: list[re.Match[str]]
    places: list[int]
    symbols: Array
    unknown: list[int]

    def written(self, places: Iterable[int]) -> str:
        """These tokens on one line, each after a space if it had any before it."""
        tokens = map(self.tokens.__getitem__, places)
        return "".join(" " * token.string[token.start() - 1].isspace() + token[0] for token in tokens)


def read_transcript(text: str, find_symbols: Callable[[list[str]], Array]) -> Transcript:
    """`find_symbols` gives -1 for a word that the model cannot say."""
    if re.search("[\0\ud800-\udfff]", text):
        raise InputError("the transcript holds a NUL character or bytes that are not text; save it as UTF-8")
    tokens = list(_TOKEN.finditer(text.removeprefix("\ufeff")))
    bare = {token: _bare(token.replace(_SOFT_HYPHEN, "")) for token in {token[0] for token in tokens}}
    spoken = [place for place, token in enumerate(tokens) if bare[token[0]]]
    if not spoken:
        raise InputError("the transcript has no words")
    symbols = find_symbols([bare[tokens[place][0]] for place in spoken])
    places = [place for place, symbol in zip(spoken, symbols.tolist(), strict=True) if symbol >= 0]
    if not places:
        raise InputError(f"the model can say no word of the transcript, such as '{tokens[spoken[0]][0]:.50}'")
    return Transcript(tokens, places, symbols[symbols >= 0], sorted(set(spoken).difference(places)))


def _bare(token: str) -> str:
    """Without the marks around it, unless they change how it is said. Nothing is left of punctuation."""
    if token.isalnum():
        return token
    said = readings(token)
    stripped = token.strip(_MARKS)
    return "" if said == [()] else stripped if readings(stripped) == said else token
