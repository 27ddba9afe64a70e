"""From audio, features or scores to results, whole or as a stream."""

import copy
import warnings
import weakref
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Self, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from hsearch.blob import Array
from hsearch.errors import HsearchError, HsearchWarning, InputError
from hsearch.frontend.audio import Audio, AudioSource, open_audio
from hsearch.grammar.compiled import is_compiled
from hsearch.grammar.hotwords import NO_HOTWORDS, Hotwords, HotwordSource, as_hotwords
from hsearch.models.loading import GrammarSource, ModelSource, load_model, load_stack
from hsearch.models.model import Model
from hsearch.network.network import Network
from hsearch.network.records import NO_CAP
from hsearch.network.stack import Stack
from hsearch.result.result import Result
from hsearch.scorers.posteriors import PosteriorScorer, as_logits
from hsearch.scorers.scorer import Attachment
from hsearch.search.long_audio import decode_long
from hsearch.search.matrices import as_frames, unpadded
from hsearch.search.request import SEARCHES, Request
from hsearch.search.searcher import Searcher
from hsearch.search.stream import Stream, Takes, Timeouts
from hsearch.search.stream_kinds import open_stream
from hsearch.simd import chosen_simd

_LONGEST_WHOLE_SECONDS = 60


class CallOptions(TypedDict, total=False):
    """What one call can override."""

    nbest: int | None
    lattice: bool | str | None
    hotwords: HotwordSource | None


class Recognizer(Searcher):
    """A `Decoder` without alignment and batches, which are both built on this."""

    def __init__(
        self,
        grammar: GrammarSource,
        model: ModelSource | None = None,
        *,
        search: str | None = None,
        beam: float | None = None,
        max_active: int | None = None,
        lookahead: float | None = None,
        token_beam: float | None = None,
        exact: bool = False,
        reject: float | None = None,
        scale: float | None = None,
        penalty: float | None = None,
        open_vocabulary: bool | None = None,
        hotwords: HotwordSource | None = None,
        max_depth: int | None = None,
        cache_bytes: int | None = None,
        block_frames: int | None = None,
        nbest: int = 0,
        lattice: bool | str = False,
        lattice_beam: float | None = None,
        max_markers: int | None = None,
    ) -> None:
        """The model is by default en-us, or for a compiled file its own.

        `search` is `viterbi`, `segmental` or `stack`; by default the first that the model's scorer allows.
        `beam` and `max_active` override the lowest level's settings: larger is slower and loses fewer paths.
        `lookahead` is the weight that pruning gives to the next few frames, where the model has that.
        `token_beam` is how far below a frame's best a CTC model's token may be. `exact` turns all pruning and
        approximation off. `max_depth` bounds centre embedding. `cache_bytes` and `block_frames` trade memory
        for speed, and never change a result.

        A result whose confidence is below `reject` is `no_match`. The default is the model's threshold, or
        with `exact` 0, which rejects nothing.

        `scale` and `penalty` override those of the words. `open_vocabulary` says whether a word outside an
        n-gram is spelled out; by default it is, if the model has letters. `hotwords` are as for
        `set_hotwords`.

        `nbest` asks for up to that many `alternatives` in each result, and `lattice` for a lattice: True for
        the text's level, or a level's name. Each call can override the two. Both draw on the paths within
        `lattice_beam` of the best, and on at most `max_markers` of those that meet with one history in one
        frame.
        """
        source, self.model = _load(grammar, model, open_vocabulary, scale, penalty)
        self._grammar = grammar
        self._exact = bool(exact)
        search = search or (
            "segmental" if self.model.scorer and self.model.scorer.longest_segment else "viterbi"
        )
        if search == "viterbi" and self.model.scorer and self.model.scorer.longest_segment:
            raise HsearchError("this model scores segments, so it needs the segmental or the stack search")
        self._request = Request(nbest or 0, lattice, lattice_beam, max_markers, self._exact, search)
        options = {
            "search": SEARCHES.index(search),
            "beam": beam,
            "min_active": None if beam is None else 0,  # a beam that is asked for does not open
            "max_active": min(max_active, NO_CAP) if isinstance(max_active, int) else max_active,
            "lookahead": lookahead,
            "token_beam": token_beam,
            "exact": self._exact,
            "reject": 0 if reject is None and exact else reject,
            "simd": chosen_simd(),
            "max_depth": max_depth,
            "cache_bytes": cache_bytes,
            "block_frames": block_frames,
        }
        chosen = {name: value for name, value in options.items() if value is not None}
        super().__init__(source, chosen, self.model.frame_rate, self._request)
        self._standing_hotwords = self._latest_hotwords = NO_HOTWORDS
        self._latest_source: object = None
        if hotwords is not None:
            self.set_hotwords(hotwords)
        self._scorer = self._attach(self.model)
        self._streams: weakref.WeakSet[Stream] = weakref.WeakSet()

    def copy(self, model: Model | None = None) -> Self:
        """A `model` lends the copy its front end and scorer. It must have the same levels and labels."""
        twin = super().copy()
        twin.model = model or self.model
        twin._scorer, twin._streams = twin._attach(twin.model), weakref.WeakSet()
        return twin

    def set_hotwords(self, hotwords: HotwordSource) -> None:
        """Favour words and phrases: texts, a mapping from text to weight, or the `Path` of a file of them."""
        with self._lock:
            self._use_hotwords(chosen := as_hotwords(hotwords))
            self._standing_hotwords = chosen

    def decode(self, audio: AudioSource, rate: float | None = None, **options: Unpack[CallOptions]) -> Result:
        """Decode an audio file, or an array of samples at `rate`, which is by default the model's.

        More than a minute is split at its pauses and the parts are joined, unless it is one long sentence.
        """
        listener = self.model.require_listener()
        blocks, rate = open_audio(audio, rate, listener.rate)
        request = self._request_with(**options)
        is_plain = not (self._exact or request.nbest or request.lattice)
        if self._follows_audio and is_plain:
            head, sample_count = [], 0
            for block in blocks:
                head.append(block)
                sample_count += len(block)
                if sample_count > _LONGEST_WHOLE_SECONDS * rate:
                    with self._lock:
                        return decode_long(self, Audio(chain(head, blocks), rate), options)
            blocks = iter(head)
        model = self.model.for_rate(rate)
        features = model.require_listener().listen(Audio(blocks, rate).resampled(listener.rate))
        result = self._decode_features(model, features, options)
        if result.status == "no_match" and len(features) > _LONGEST_WHOLE_SECONDS * listener.frame_rate:
            message = "this long recording is not one sentence of the grammar; --split finds each one"
            warnings.warn(message, HsearchWarning, stacklevel=2)
        return result

    def stream(
        self,
        rate: float | None = None,
        *,
        channels: int = 1,
        takes: Takes | None = None,
        **timeouts: Unpack[Timeouts],
    ) -> Stream:
        """Decode an endless input, utterance by utterance.

        It `takes` audio at `rate`, or matrices of features or of scores; by default the first that the model
        can take. `channels` are those of interleaved chunks.
        """
        return open_stream(self, rate, takes, channels, timeouts, {})

    def split(
        self, audio: AudioSource, rate: float | None = None, **timeouts: Unpack[Timeouts]
    ) -> Iterator[Result]:
        """A result for each utterance of a recording, with times on the recording's clock."""
        blocks, rate = open_audio(audio, rate, self.model.require_listener().rate)
        return self.stream(rate, **timeouts).results(blocks)

    @property
    def _follows_frames(self) -> bool:
        """Whether it can search an utterance before that has ended."""
        return self._request.search == "viterbi" and self.model.rescorer is None

    @property
    def _follows_audio(self) -> bool:
        return (
            self._follows_frames and bool(self.model.scorer) and self.model.listener is self.model.front_end
        )

    def decode_features(self, features: ArrayLike, **options: Unpack[CallOptions]) -> Result:
        """Decode frames × features through the model's scorer."""
        return self._decode_features(self.model, features, options)

    def _decode_features(self, model: Model, features: ArrayLike, options: CallOptions) -> Result:
        """`model` is its own, or that for another rate."""
        if model.scorer is None:
            raise InputError("this model has no scorer, so it takes only scores: use decode_scores")
        frames = as_frames(features, model.scorer.feature_count, "features")
        if model.scorer.feature_count and not np.isfinite(frames).all():
            raise InputError("the features hold NaN or infinity")
        request, rescorer = self._request_with(**options), model.rescorer
        scorer = self._scorer if model is self.model else self._attach(model)
        if rescorer is None:
            return self._decode(frames, scorer, request, options)
        first = self._decode(
            frames, scorer, replace(request, nbest=max(request.nbest, rescorer.nbest)), options
        )
        if first.status != "match":
            return first
        ranked = rescorer(first.alternatives, frames)
        return replace(ranked[0], alternatives=ranked[: request.nbest], lattice=first.lattice)

    def decode_scores(self, scores: ArrayLike, **options: Unpack[CallOptions]) -> Result:
        """Decode frames × outputs of natural-log scores. -inf rules an output out.

        A CTC model, and one with priors, also takes logits and probabilities.
        """
        if self.model.scorer and self.model.scorer.longest_segment:
            raise InputError("this model scores segments, so it takes audio or features and no frame scores")
        frames = as_frames(scores, len(self.model.labels), "scores")
        if isinstance(self.model.scorer, PosteriorScorer):
            return self._decode(as_logits(frames), self._scorer, self._request_with(**options), options)
        return self._decode(frames, None, self._request_with(**options), options)

    def decode_batch(
        self, scores: ArrayLike, lengths: ArrayLike | None = None, **options: Unpack[CallOptions]
    ) -> list[Result]:
        """Decode utterances × frames × outputs, of which each utterance has its first `lengths` frames."""
        return [self.decode_scores(matrix, **options) for matrix in unpadded(scores, lengths)]

    def _decode(
        self, frames: Array, scorer: Attachment | None, request: Request, options: CallOptions
    ) -> Result:
        with self._lock:
            self._use_hotwords(self._hotwords_for(options.get("hotwords")))
            return self._search(frames, scorer, request)

    def _hotwords_for(self, source: HotwordSource | None) -> Hotwords:
        """The same hotwords as in the call before cost next to nothing."""
        if source is None:
            return self._standing_hotwords
        if not isinstance(source, list | tuple | dict) or source != self._latest_source:
            hotwords = as_hotwords(source)
            self._latest_source = copy.copy(source) if isinstance(source, list | tuple | dict) else None
            self._latest_hotwords = self._latest_hotwords if hotwords == self._latest_hotwords else hotwords
        return self._latest_hotwords

    def _request_with(
        self, nbest: int | None = None, lattice: bool | str | None = None, hotwords: object = None
    ) -> Request:
        request = self._request if nbest is None else replace(self._request, nbest=nbest)
        return request if lattice is None else replace(request, lattice=lattice)

    def _attach(self, model: Model) -> Attachment | None:
        return model.scorer.attach(self._exact) if model.scorer else None


def _load(
    grammar: GrammarSource,
    model: ModelSource | None,
    open_vocabulary: bool | None,
    scale: float | None,
    penalty: float | None,
) -> tuple[Stack | Network, Model]:
    if is_compiled(grammar):
        from hsearch.compiled.reading import load_compiled

        if (open_vocabulary, scale, penalty) != (None, None, None):
            raise HsearchError(
                "a compiled file has its scale, penalty and vocabulary; give them when you compile it"
            )
        return load_compiled(Path(grammar), model)
    loaded = load_model("en-us" if model is None else model)
    stack = load_stack(grammar, loaded, open_vocabulary)
    stack.override_weights(scale, penalty)
    stack.takes_unlisted_words = True
    return stack, loaded
