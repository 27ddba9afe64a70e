"""The aligner that users call."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from hsearch.align.alignment import Alignment, Assembly
from hsearch.align.graphs import CTC_COSTS, LIKELIHOOD_COSTS, Costs, bigram_blob, chain_blob
from hsearch.align.pieces import LONGEST_SECONDS, MOST_WORDS_PER_SECOND, Piece, find_pieces
from hsearch.align.recordings import Recording, spooled
from hsearch.align.transcript import read_transcript
from hsearch.blob import Array, Blob
from hsearch.errors import InputError, ModelError
from hsearch.files import read_text
from hsearch.frontend.audio import AudioSource, audio_blocks
from hsearch.grammar.grammar import Grammar
from hsearch.grammar.syntax import GARBAGE, Level, Syntax
from hsearch.models.loading import GrammarSource, ModelSource, load_model, names_grammar_file
from hsearch.models.model import Model
from hsearch.network.spelling import with_words
from hsearch.search.decoder import Decoder
from hsearch.search.matrices import as_frames
from hsearch.search.result import Result

TranscriptSource = str | os.PathLike[str]

# The list `never` stays empty, which closes its branch. What follows it is there to get into the tables.
_GRAMMAR = "start = $transcript | $never $words {}; list transcript; list never; list words;"
_ROUGH_SECONDS = 15


class Aligner:
    """Finds when each word of a transcript is said. Calls from several threads take turns.

    A `grammar` lends its words' pronunciations and the levels below them; its sentences play no part.
    A transcript is the text itself, or the `Path` of a file.
    """

    def __init__(self, model: ModelSource = "en-us", grammar: GrammarSource | None = None) -> None:
        self.model = load_model(model)
        self._costs = CTC_COSTS if self.model.tokens else LIKELIHOOD_COSTS
        self._decoder = _GraphDecoder(_grammar_for(self.model, grammar, self._costs), self.model, reject=0)

    def align(self, audio: AudioSource, transcript: TranscriptSource, rate: float | None = None) -> Alignment:
        """Align an audio file, or an array of samples at `rate`, which is by default the model's."""
        listener, text = self.model.require_listener(), _text_of(transcript)
        blocks = audio_blocks(audio, rate, listener.rate)
        if self.model.front_end is None or listener is not self.model.front_end:
            return self.align_features(listener.listen(blocks), text)
        with spooled(blocks, self.model.front_end) as recording:
            return self._align(recording, text, are_scores=False)

    def align_features(self, features: ArrayLike, transcript: TranscriptSource) -> Alignment:
        """Align frames × features through the model's scorer."""
        matrix = as_frames(features, 0, "features")
        return self._align(Recording.of_matrix(matrix), _text_of(transcript), are_scores=False)

    def align_scores(self, scores: ArrayLike, transcript: TranscriptSource) -> Alignment:
        """Align frames × outputs, as `Decoder.decode_scores` takes them."""
        matrix = as_frames(scores, len(self.model.labels), "scores")
        return self._align(Recording.of_matrix(matrix), _text_of(transcript), are_scores=True)

    def _align(self, recording: Recording, text: str, are_scores: bool) -> Alignment:
        decoder, frame_rate = self._decoder, self.model.frame_rate
        decode = decoder.decode_scores if are_scores else decoder.decode_features
        with decoder._lock:
            transcript = read_transcript(text, decoder.symbols)
            symbols, seconds = transcript.symbols, recording.frame_count / frame_rate
            pieces = [Piece(0, recording.frame_count, np.arange(len(symbols)))]
            if seconds > LONGEST_SECONDS or len(symbols) > MOST_WORDS_PER_SECOND * (seconds + 1):
                distinct, words = np.unique(symbols, return_inverse=True)
                decoder.listen_for(bigram_blob(distinct, words))
                heard, step = [], max(round(_ROUGH_SECONDS * frame_rate), 1)
                for start in range(0, recording.frame_count, step):
                    heard += _words_in(decode(recording.frames(start, start + step)), start)
                rows = np.array(heard, int).reshape(-1, 3)
                pieces = list(find_pieces(words, rows, recording.frame_count, frame_rate))

            assembly, is_silent = Assembly(transcript, frame_rate), True
            garbage = decoder.network.vocabularies[0].find(GARBAGE)
            scale = decoder.network.stack.layers[0].scale or 1
            for piece in pieces:
                decoder.listen_for(chain_blob(symbols[piece.words], garbage, self._costs, scale))
                result = decode(recording.frames(piece.start, piece.end))
                assembly.add(piece, result)
                is_silent &= result.status == "no_input"
        return assembly.finish(is_silent)


class _GraphDecoder(Decoder):
    """Its one list is filled with graphs, so that nothing is parsed or compiled for a transcript."""

    def symbols(self, words: list[str]) -> Array:
        """The model spells those that the tables lack. A word that it cannot say gives -1."""
        self._forget_old_words()
        distinct = list(dict.fromkeys(words))
        if not self.network.covers(0, distinct):
            self.set_list("words", distinct)
        self._move_to(with_words(self.network, distinct))
        return self.network.vocabularies[0].find_with_rules(words)

    def listen_for(self, graph: Blob) -> None:
        part = next(part for part in self.network.parts if part.list_name == "transcript")
        self._engine.set_parts({part.index: graph})


def _grammar_for(model: Model, lender: GrammarSource | None, costs: Costs) -> Grammar:
    if not isinstance(lender, Grammar | None):
        lender = Grammar.load(lender) if names_grammar_file(lender) else None
    lent = lender.syntax if lender else Syntax()
    levels = _levels_from_words_down(lent.levels, model)
    has_garbage = len(model.levels) > 1 and model.levels[0].name == "word"
    grammar = Grammar.parse(_GRAMMAR.format(GARBAGE * has_garbage))
    if not (levels or model.levels):
        raise ModelError("this model has no words: give a grammar that spells them out, not a compiled one")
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


def _words_in(result: Result, offset: int) -> list[tuple[int, int, int]]:
    words = result.segments(result.levels[0], fillers=False) if result.levels else []
    return [
        (int(own.symbol), offset + (own.start_frame or 0), offset + (own.end_frame or 0)) for own in words
    ]
