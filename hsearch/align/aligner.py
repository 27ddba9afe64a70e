"""The aligner that users call."""

import os
import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from hsearch.align.alignment import Alignment, Assembly
from hsearch.align.costs import AS_WRITTEN, Costs, costs_for
from hsearch.align.graphs import LONGEST_SKIP, bigram_blob, chain_blob
from hsearch.align.pieces import LONGEST_SECONDS, Piece, find_pieces
from hsearch.align.recordings import Recording, spooled
from hsearch.align.transcript import read_transcript
from hsearch.blob import Array, Blob
from hsearch.compiled.pronunciations import read_pronunciations
from hsearch.errors import HsearchWarning, InputError, ModelError
from hsearch.files import read_text
from hsearch.frontend.audio import AudioSource, open_audio
from hsearch.grammar.compiled import is_compiled
from hsearch.grammar.grammar import Grammar
from hsearch.grammar.syntax import GARBAGE, Level, Syntax
from hsearch.models.loading import GrammarSource, ModelSource, load_model, names_grammar_file
from hsearch.models.model import Model
from hsearch.network.spelling import with_words
from hsearch.pronunciation.guesser import Guesser
from hsearch.result.nodes import FlatTree, Node
from hsearch.result.result import Result
from hsearch.search.matrices import as_frames
from hsearch.search.recognizer import Recognizer

TranscriptSource = str | os.PathLike[str]
_Decode = Callable[[Array], Result]

# The list `never` stays empty, which closes its branch. What follows it is there to get into the tables.
_GRAMMAR = "start = $transcript | $never $words {}; list transcript; list never; list words;"
_ROUGH_SECONDS = 15
_CACHE_BYTES = 6 << 20  # a path seldom comes back to where it was in a transcript
# With more faulty pieces than these few and this share, a transcript loses the benefit of the doubt.
_TRUSTED_FAULTY, _TRUSTED_FAULTY_SHARE = 5, 0.2


class Aligner:
    """Finds when each word of a transcript is said. Calls from several threads take turns.

    A `grammar` lends its words' pronunciations and the levels below them; its sentences play no part.
    A transcript is the text itself, or the `Path` of a file.
    """

    def __init__(self, model: ModelSource = "en-us", grammar: GrammarSource | None = None) -> None:
        self.model = load_model(model)
        if is_compiled(grammar):
            grammar, self.model = _lent_by_compiled(Path(grammar), self.model)
        self._costs = costs_for(self.model)
        self._decoder = _GraphDecoder(
            _grammar_for(self.model, grammar, self._costs), self.model, reject=0, cache_bytes=_CACHE_BYTES
        )

    def align(self, audio: AudioSource, transcript: TranscriptSource, rate: float | None = None) -> Alignment:
        """Align an audio file, or an array of samples at `rate`, which is by default the model's."""
        listener, text = self.model.require_listener(), _text_of(transcript)
        opened = open_audio(audio, rate, listener.rate)
        blocks, model = opened.resampled(listener.rate), self.model.for_rate(opened.rate)
        if model.front_end is None or model.listener is not model.front_end:
            return self.align_features(listener.listen(blocks), text)
        with spooled(blocks, model.front_end) as recording:
            return self._align(recording, text, partial(self._decoder._decode_features, model, options={}))

    def align_features(self, features: ArrayLike, transcript: TranscriptSource) -> Alignment:
        """Align frames × features through the model's scorer."""
        matrix = as_frames(features, 0, "features")
        return self._align(Recording.of_matrix(matrix), _text_of(transcript), self._decoder.decode_features)

    def align_scores(self, scores: ArrayLike, transcript: TranscriptSource) -> Alignment:
        """Align frames × outputs, as `Decoder.decode_scores` takes them."""
        matrix = as_frames(scores, len(self.model.labels), "scores")
        return self._align(Recording.of_matrix(matrix), _text_of(transcript), self._decoder.decode_scores)

    def _align(self, recording: Recording, text: str, decode: _Decode) -> Alignment:
        with self._decoder._lock:
            transcript = read_transcript(text, self._decoder.symbols)
            assembly, faulty_count = Assembly(transcript, self.model.frame_rate, recording.is_faint), 0
            for done, piece in enumerate(self._pieces(recording, transcript.symbols, decode)):
                if not len(piece.words) and recording.is_faint(piece.start, piece.end):
                    continue
                symbols, frames = transcript.symbols[piece.words], recording.frames(piece.start, piece.end)
                self._decoder.listen_for_words(symbols, self._costs)
                result = decode(frames)
                is_trusted = faulty_count <= _TRUSTED_FAULTY + _TRUSTED_FAULTY_SHARE * done
                if is_trusted and _departs(result, len(symbols)):
                    result = self._second_opinion(result, symbols, frames, decode)
                faulty_count += _departs(result, len(symbols))
                assembly.add(piece, result)
        return assembly.finish()

    def _pieces(self, recording: Recording, symbols: Array, decode: _Decode) -> Iterable[Piece]:
        frame_count, frame_rate = recording.frame_count, self.model.frame_rate
        if frame_count <= LONGEST_SECONDS * frame_rate and len(symbols) <= LONGEST_SKIP:
            return [Piece(0, frame_count, np.arange(len(symbols)))]
        if isinstance(speller := self._decoder.network.stack.speller, Guesser):
            speller.rest()
        distinct, words = np.unique(symbols, return_inverse=True)
        self._decoder.listen_for(bigram_blob(distinct, words))
        heard, step = [], max(round(_ROUGH_SECONDS * frame_rate), 1)
        for start in range(0, frame_count, step):
            heard += [
                (int(word.symbol), start + (word.start_frame or 0), start + (word.end_frame or 0))
                for word in _top_nodes(decode(recording.frames(start, start + step)))
                if not word.filler
            ]
        return find_pieces(words, np.array(heard, int).reshape(-1, 3), frame_count, frame_rate)

    def _second_opinion(self, result: Result, symbols: Array, frames: Array, decode: _Decode) -> Result:
        """A breath or an odd accent also favours garbage, but leaves the written words sounding right."""
        self._decoder.listen_for_words(symbols, AS_WRITTEN)
        written = decode(frames)
        if written.score is None or result.score is None or _departs(written, len(symbols)):
            return result
        least = min((word.confidence or 0 for word in _top_nodes(written) if not word.filler), default=0)
        return written if result.score - written.score < self._costs.trust * least else result


class _GraphDecoder(Recognizer):
    """Its one list is filled with graphs, so that nothing is parsed or compiled for a transcript."""

    def symbols(self, words: list[str]) -> Array:
        """The model spells those that the tables lack. A word that it cannot say gives -1."""
        self._forget_old_words()
        distinct = list(dict.fromkeys(words))
        if not self.network.covers(0, distinct):
            self.set_list("words", distinct)
        self._move_to(with_words(self.network, distinct))
        return self.network.vocabularies[0].find_with_rules(words)

    def listen_for_words(self, symbols: Array, costs: Costs) -> None:
        garbage, scale = self.network.vocabularies[0].find(GARBAGE), self.network.stack.layers[0].scale
        self.listen_for(chain_blob(symbols, garbage, costs, scale or 1))

    def listen_for(self, graph: Blob) -> None:
        part = next(part for part in self.network.parts if part.list_name == "transcript")
        self._engine.set_parts({part.index: graph})


def _lent_by_compiled(path: Path, model: Model) -> tuple[Grammar, Model]:
    """The file's own model has no levels, so en-us is loaded in its place."""
    lent = read_pronunciations(path)
    if not lent.is_whole:
        message = f"{path} lends only plain rules for words; to align with the others too, give the grammar"
        warnings.warn(message, HsearchWarning, stacklevel=3)
    return lent.grammar, load_model("en-us") if lent.is_en_us and not model.levels else model


def _grammar_for(model: Model, lender: GrammarSource | None, costs: Costs) -> Grammar:
    if not isinstance(lender, Grammar | None):
        lender = Grammar.load(lender) if names_grammar_file(lender) else None
    lent = lender.syntax if lender else Syntax()
    levels = _levels_from_words_down(lent.levels, model)
    has_garbage = len(model.levels) > 1 and model.levels[0].name == "word"
    grammar = Grammar.parse(_GRAMMAR.format(GARBAGE * has_garbage))
    if not (levels or model.levels):
        raise ModelError(
            "this model has no words: give a grammar that spells them out, or for a compiled one its model"
        )
    top = (model.levels or levels)[0].name
    if not levels or levels[0].name != top:
        levels.insert(0, Level(top))
    settings = {"penalty": 0.0, "garbage": -costs.extra_unit}
    levels[0] = replace(levels[0], weight_rules=[], settings=settings)
    grammar.syntax.levels = levels
    grammar.syntax.outer = Level("", helpers=lent.outer.helpers, classes=lent.outer.classes)
    if top == next(
        (level.name for level in lent.levels), top
    ):  # what stands outside belongs to the first level
        grammar.syntax.outer = replace(lent.outer, weight_rules=[], settings={})
    return grammar


def _levels_from_words_down(levels: list[Level], model: Model) -> list[Level]:
    names = {"word", *(level.name for level in model.levels)}
    first = next((index for index, level in enumerate(levels) if level.name in names), None)
    return [] if first is None and model.levels else levels[first:]


def _text_of(transcript: TranscriptSource) -> str:
    return transcript if isinstance(transcript, str) else read_text(Path(transcript), InputError)


def _top_nodes(result: Result) -> list[Node]:
    return result.make_tree.bare_tops() if isinstance(result.make_tree, FlatTree) else []


def _departs(result: Result, word_count: int) -> bool:
    nodes = _top_nodes(result)
    return sum(not node.filler for node in nodes) < word_count or any(
        node.symbol == GARBAGE for node in nodes
    )
