"""Reads a text with a sentence a line, and estimates a model from it."""

from pathlib import Path
from typing import TextIO

import numpy as np

from hsearch.errors import GrammarError
from hsearch.grammar.words import fold
from hsearch.lm.kneser_ney import BORDER, estimate
from hsearch.lm.model import END, START, NGramModel
from hsearch.lm.text import Numbering, blocks

_PUNCTUATION = '.,;:!?…¡¿"“”„‘‚«»‹›()–—。、，；：！？（）「」『』،؛؟।॥'
_LINE_END = "\0"  # token 0


def read_sentences(file: TextIO, path: Path, order: int) -> NGramModel:
    numbering = Numbering[str]()
    runs = [numbering([_LINE_END])]
    for block in blocks(file, path):
        block.check_encoding()
        runs.append(numbering(f"{block.text}\n".replace("\n", f" {_LINE_END} ").split()))
    tokens = np.concatenate(runs)
    spellings = [bare_word(token) for token in numbering.words()]
    tokens = tokens[np.array(list(map(bool, spellings)))[tokens]]
    # How a word is spelled at the start of a line says nothing of its capital.
    inner_counts = np.bincount(tokens[1:][tokens[:-1] != 0], minlength=len(spellings))
    words, word_of_token = _vocabulary(spellings[1:], inner_counts[1:].tolist())
    if not words:
        raise GrammarError(f"{path} has no words", fix="write one sentence a line")
    return estimate(words, np.array([BORDER, *word_of_token], np.int32)[tokens], order)


def _vocabulary(spellings: list[str], counts: list[int]) -> tuple[list[str], list[int]]:
    """The words in their commonest spellings, and the word that each spelling is."""
    uses: dict[str, int] = {}
    for spelling, count in zip(spellings, counts, strict=True):
        uses[spelling] = uses.get(spelling, 0) + count
    uses.pop("", None)
    # The last spelling wins, and in a tie that is lower case.
    commonest = {fold(spelling): spelling for spelling in sorted(uses, key=lambda word: (uses[word], word))}
    number_of = {key: number for number, key in enumerate(commonest)}
    words = list(commonest.values())
    # In a list of names, or among phones, capitals are the rule.
    if 2 * sum(count for word, count in uses.items() if word == word.lower()) > sum(uses.values()):
        words = [word if uses[word] else _without_opening_capital(word) for word in words]
    return words, [number_of.get(fold(spelling), BORDER) for spelling in spellings]


def _without_opening_capital(word: str) -> str:
    """NASA, YouTube and the English I have theirs anywhere."""
    is_plain = word == word.capitalize() and fold(word).partition("'")[0] != "i"
    return word.lower() if is_plain else word


def bare_word(token: str) -> str:
    """The word in a token; empty if there is none. An apostrophe stays, unless it is one of two quotes."""
    is_quoted = token[0] in "'‘" and token.rstrip(_PUNCTUATION).endswith(("'", "’"))
    word = token.strip(_PUNCTUATION + "'’" * is_quoted)
    return word if word.strip("-'’") and word.lower() not in (START, END) else ""
