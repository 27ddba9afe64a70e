"""Reads a text with a sentence a line, and estimates a model from it."""

from pathlib import Path
from typing import TextIO

import numpy as np

from hsearch.blob import Array
from hsearch.errors import GrammarError
from hsearch.grammar.words import fold
from hsearch.lm.kneser_ney import BORDER, estimate
from hsearch.lm.model import END, START, NGramModel
from hsearch.lm.text import Numbering, blocks

_PUNCTUATION = '.,;:!?…¡¿"“”„‘‚«»‹›()–—。、，；：！？（）「」『』،؛؟।॥'
_LINE_END = "\0"
_DROPPED = -2


def read_sentences(file: TextIO, path: Path, order: int) -> NGramModel:
    numbering = Numbering[str]()
    runs = [numbering([_LINE_END])]
    for block in blocks(file, path):
        block.check_encoding()
        runs.append(numbering(f"{block.text}\n".replace("\n", f" {_LINE_END} ").split()))
    tokens = np.concatenate(runs)
    words, word_of_token = _vocabulary(numbering.words(), np.bincount(tokens))
    if not words:
        raise GrammarError(f"{path} has no words", fix="write one sentence a line")
    text = word_of_token[tokens]
    return estimate(words, text[text != _DROPPED], order)


def _vocabulary(tokens: list[str], counts: Array) -> tuple[list[str], Array]:
    """The words in their commonest spellings, and the word that each token is. Token 0 ends a line."""
    spellings = [bare_word(token) for token in tokens[1:]]
    uses: dict[str, int] = {}
    for spelling, count in zip(spellings, counts[1:].tolist(), strict=True):
        uses[spelling] = uses.get(spelling, 0) + count
    uses.pop("", None)
    # The last spelling wins. In a tie that is lower case, as a capital may only have opened a sentence.
    commonest = {fold(spelling): spelling for spelling in sorted(uses, key=lambda word: (uses[word], word))}
    number_of = {key: number for number, key in enumerate(commonest)}
    numbers = [number_of.get(fold(spelling), _DROPPED) for spelling in spellings]
    return list(commonest.values()), np.array([BORDER, *numbers], np.int32)


def bare_word(token: str) -> str:
    """The word in a token; empty if there is none. An apostrophe stays, unless it is one of two quotes."""
    is_quoted = token[0] in "'‘" and token.rstrip(_PUNCTUATION).endswith(("'", "’"))
    word = token.strip(_PUNCTUATION + "'’" * is_quoted)
    return word if word.strip("-'’") and word.lower() not in (START, END) else ""
