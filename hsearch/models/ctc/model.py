"""CTC as ordinary levels. The blank is a filler, and a token that repeats the one before begins with it."""

import math
import os
import string
from collections.abc import Sequence as Listing
from dataclasses import replace
from pathlib import Path

import numpy as np

from hsearch.errors import ModelError
from hsearch.grammar.syntax import (
    Context,
    Expression,
    FileName,
    Filler,
    Graph,
    Level,
    ListCall,
    Loop,
    NGram,
    Rule,
    Self,
    Sequence,
    Symbol,
    Syntax,
)  # fmt: skip
from hsearch.models.calibrations import CTC
from hsearch.models.ctc.letters import LetterSpeller
from hsearch.models.ctc.tokens import describe_tokens, read_tokens, with_blank
from hsearch.models.model import Listener, Model
from hsearch.models.sphinx.acoustics import en_us_folder
from hsearch.network.hotwords import NEW_WORDS
from hsearch.network.tokens import UNLISTED, Tokens
from hsearch.scorers.posteriors import PosteriorScorer

_WORD_SETTINGS = {"scale": 0.5, "penalty": 1.0, "garbage": -1.5}
UNLISTED_PENALTY = -9.5
_FIRST_LETTER, _NEXT_LETTER = -5.0, -0.6

# With an open vocabulary some path follows the best tokens, so the right one is never far from those.
_OPEN_PRUNING = {"beam": 10.0, "max_active": 500, "token_beam": 3.0}
_CLOSED_PRUNING = {"beam": 60.0, "min_active": 500, "max_active": 3000, "token_beam": 40.0}
_PUNCTUATION = 0.1

_EXTRA_BORDER = "<border>"
_ARPABET = (
    "AA AE AH AO AW AY B CH D DH EH ER EY F G HH IH IY JH K L M N NG OW OY P R S SH T TH UH UW V W Y Z ZH"
)
_ONLY_IN_IPA = "ɪʊʃʒθðŋɛɔ"


class CtcModel(Model):
    """`tokens` name the columns of a CTC network's output, or are a file that does.

    `blank` is a token, a column, or `first` or `last` for a column that the tokens leave out. `border` is the
    token between words, or empty for none. Both are found by their usual names if they are not given.
    `unlisted_penalty` is added to the score of each word outside an n-gram. With a `listener` that gives
    the network's outputs, it decodes audio.
    """

    tokens: Tokens

    def __init__(
        self,
        tokens: Listing[str] | str | os.PathLike[str],
        *,
        blank: str | int | None = None,
        border: str | None = None,
        frame_rate: float = 50,
        unlisted_penalty: float = UNLISTED_PENALTY,
        listener: Listener | None = None,
        ngram: Path | None = None,
    ) -> None:
        listed = read_tokens(Path(tokens).expanduser()) if isinstance(tokens, str | os.PathLike) else tokens
        labels, blank = with_blank(listed, blank)
        self.tokens = describe_tokens(labels, blank, border)
        self.calibration = replace(CTC, silence=[self.tokens.blank, *filter(None, [self.tokens.border])])
        if not abs(unlisted_penalty) < 500:
            raise ModelError(f"unlisted_penalty must be within 500 of 0, not {unlisted_penalty}")
        self._unlisted_penalty = unlisted_penalty
        self._phones = _phone_level(self.tokens)
        if not self._phones and sum(letter in self.tokens.letters for letter in _ONLY_IN_IPA) < 4:
            self.speller = LetterSpeller(self.tokens.letters, self.tokens.border)
        scorer = PosteriorScorer(np.where([label in self.tokens.written for label in labels], 0, -np.inf))
        super().__init__(scorer, labels, listener=listener, frame_rate=frame_rate, ngram=ngram)
        self.levels = self.levels_for(Syntax(), False)

    def dictation(self) -> Syntax:
        """With no n-gram, any words at no cost; or any tokens, if they spell no words."""
        if self.ngram:
            return super().dictation()
        if not self.speller:
            tokens: list[Expression] = [
                Symbol(token) for token in self.tokens.written if token != self.tokens.blank
            ]
            return Syntax(_FreeLoop.of(tokens), levels=[Level("token")])
        words: list[Expression] = [Symbol(UNLISTED), ListCall(NEW_WORDS)]
        start = _FreeLoop.of(
            words, 1.0 if self.tokens.border else 0.5
        )  # with no border, only hotwords part it
        return Syntax(start, Level("", settings={"penalty": 0.0}), lists={NEW_WORDS: None})

    def levels_for(self, syntax: Syntax, open_vocabulary: bool | None) -> list[Level]:
        is_free = isinstance(syntax.start, _FreeLoop)
        is_open = bool(self.speller) and (is_free or open_vocabulary is not False)
        is_dictation = is_free or (is_open and isinstance(syntax.start, NGram))
        words = Level("word", settings=dict(_WORD_SETTINGS))
        if self._phones:
            words.lexicons.append(FileName(en_us_folder() / "cmudict-en-us.dict"))
        if self.tokens.border:
            words.rules.append(Rule(_EXTRA_BORDER, Context(), Sequence([])))
            words.fillers[_EXTRA_BORDER] = Filler(1.0)
        if is_open:
            words.rules.append(Rule(UNLISTED, Context(), self._any_letters(is_free)))

        held, blanks = (Loop(symbol, 0.5, False) for symbol in (Self(), Symbol(self.tokens.blank)))
        rules = [Rule(None, Context(), held), Rule(None, Context([Self()]), Sequence([blanks, held]))]
        tokens = Level("token", rules, fillers={self.tokens.blank: Filler(1.0)})
        if not is_dictation:
            marks = (token for token, text in self.tokens.written.items() if text and text in ".,;:!?…")
            tokens.fillers |= dict.fromkeys(marks, Filler(_PUNCTUATION))
        frames = Level(
            "frame", settings={"scale": 0.0, **(_OPEN_PRUNING if is_dictation else _CLOSED_PRUNING)}
        )
        return self._calibrated([words, *filter(None, [self._phones]), tokens, frames])

    def _any_letters(self, is_free: bool) -> Expression:
        """Much of the penalty comes at the end, so that this path lasts until the listed words fail."""
        first, later, last = (
            (0.0, 0.0, 0.0)
            if is_free
            else (_FIRST_LETTER, _NEXT_LETTER, self._unlisted_penalty - _FIRST_LETTER)
        )
        letters = list(map(Symbol, self.tokens.letters))
        arcs: list[tuple[int, int, Expression, float]] = [
            (0, 1, letter, math.exp(first)) for letter in letters
        ]
        arcs += [(1, 1, letter, math.exp(later)) for letter in letters]
        return Graph(arcs, {1: math.exp(last)})


class _FreeLoop(Graph):
    @classmethod
    def of(cls, options: list[Expression], again: float = 1.0) -> _FreeLoop:
        return cls(
            [*((0, 1, option, 1.0) for option in options), (1, 0, Sequence([]), again)], {0: 1.0, 1: 1.0}
        )


def _phone_level(tokens: Tokens) -> Level | None:
    """If the tokens are the phones of the CMU dictionary, in either case and with any marks of stress."""
    tokens_of: dict[str, list[str]] = {phone: [] for phone in _ARPABET.split()}
    for token in tokens.letters:
        tokens_of.get(token.upper().rstrip(string.digits), []).append(token)
    tokens_of = {phone: own for phone, own in tokens_of.items() if own}
    if tokens.pieces or sum(len(phone) > 1 for phone in tokens_of) < 15:
        return None
    tokens_of |= {tokens.border: [tokens.border]} if tokens.border else {}
    bodies = {
        phone: Graph([(0, 1, Symbol(token), 1.0) for token in own], {1: 1.0})
        for phone, own in tokens_of.items()
    }
    return Level("phone", [Rule(phone, Context(), body) for phone, body in bodies.items()])
