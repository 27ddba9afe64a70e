"""The decoder that users call."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hsearch.blob import Array
from hsearch.errors import HsearchError, InputError
from hsearch.frontend.audio import AudioSource, audio_blocks
from hsearch.frontend.mfcc import FeatureStream, FrontEnd
from hsearch.models.loading import GrammarSource, ModelSource, load_model, load_stack
from hsearch.models.model import Model
from hsearch.network.records import NO_CAP
from hsearch.scorers.scorer import Attachment
from hsearch.search.request import SEARCHES, Request
from hsearch.search.result import Result
from hsearch.search.searcher import Searcher
from hsearch.simd import chosen_simd


class Decoder(Searcher):
    """A grammar compiled on a model. Calls from several threads take turns; `copy` gives each its own.

    `search` is `viterbi`, `segmental` or `stack`; by default the first that the model's scorer allows.
    `beam` and `max_active` override the lowest level's settings: larger is slower and loses fewer paths.
    `lookahead` is the weight that pruning gives to the next few frames, where the model has that.
    `exact` turns all pruning and approximation off. `max_depth` bounds centre embedding. `cache_bytes` and
    `block_frames` trade memory for speed, and never change a result.

    `nbest` asks for up to that many `alternatives` in each result, and `lattice` for a lattice: True for the
    text's level, or a level's name. Each call can override the two. Both draw on the paths within
    `lattice_beam` of the best, and on at most `max_markers` of those that meet with one history in one frame.
    """

    def __init__(
        self,
        grammar: GrammarSource,
        model: ModelSource = "en-us",
        *,
        search: str | None = None,
        beam: float | None = None,
        max_active: int | None = None,
        lookahead: float | None = None,
        exact: bool = False,
        max_depth: int | None = None,
        cache_bytes: int | None = None,
        block_frames: int | None = None,
        nbest: int = 0,
        lattice: bool | str = False,
        lattice_beam: float | None = None,
        max_markers: int | None = None,
    ) -> None:
        self.model = load_model(model)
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
            "exact": self._exact,
            "simd": chosen_simd(),
            "max_depth": max_depth,
            "cache_bytes": cache_bytes,
            "block_frames": block_frames,
        }
        chosen = {name: value for name, value in options.items() if value is not None}
        super().__init__(load_stack(grammar, self.model), chosen, self.model.frame_rate, self._request)
        self._scorer = self._attach()

    def copy(self, model: Model | None = None) -> Self:
        """A `model` lends the copy its front end and scorer. It must have the same levels and labels."""
        twin = super().copy()
        twin.model = model or self.model
        twin._scorer = twin._attach()
        return twin

    def decode(
        self,
        audio: AudioSource,
        rate: float | None = None,
        *,
        nbest: int | None = None,
        lattice: bool | str | None = None,
    ) -> Result:
        """Decode an audio file, or an array of samples at `rate`, which is by default the model's."""
        front_end = self.model.front_end
        if front_end is None:
            raise InputError("this model has no front end, so it takes matrices (.npy, .npz) and no audio")
        features = _features_of(audio_blocks(audio, rate, front_end.rate), front_end)
        return self.decode_features(features, nbest=nbest, lattice=lattice)

    def decode_features(
        self, features: ArrayLike, *, nbest: int | None = None, lattice: bool | str | None = None
    ) -> Result:
        """Decode frames × features through the model's scorer."""
        if self.model.scorer is None:
            raise InputError("this model has no scorer, so it takes only scores: use decode_scores")
        frames = _as_frames(features, self.model.scorer.feature_count, "features")
        if self.model.scorer.feature_count and not np.isfinite(frames).all():
            raise InputError("the features hold NaN or infinity")
        request, rescorer = self._request_with(nbest, lattice), self.model.rescorer
        if rescorer is None:
            return self._search(frames, self._scorer, request)
        first = self._search(frames, self._scorer, replace(request, nbest=max(request.nbest, rescorer.nbest)))
        if first.status != "match":
            return first
        ranked = rescorer(first.alternatives, frames)
        return replace(ranked[0], alternatives=ranked[: request.nbest], lattice=first.lattice)

    def decode_scores(
        self, scores: ArrayLike, *, nbest: int | None = None, lattice: bool | str | None = None
    ) -> Result:
        """Decode frames × outputs of natural-log scores. -inf rules an output out."""
        if self.model.scorer and self.model.scorer.longest_segment:
            raise InputError("this model scores segments, so it takes audio or features and no frame scores")
        return self._search(
            _as_frames(scores, len(self.model.labels), "scores"), None, self._request_with(nbest, lattice)
        )

    def _request_with(self, nbest: int | None, lattice: bool | str | None) -> Request:
        request = self._request if nbest is None else replace(self._request, nbest=nbest)
        return request if lattice is None else replace(request, lattice=lattice)

    def _attach(self) -> Attachment | None:
        return self.model.scorer.attach(self._exact) if self.model.scorer else None


def _features_of(blocks: Iterable[Array], front_end: FrontEnd) -> Array:
    """Digital silence, and less than one whole window of samples, give no frames."""
    stream = FeatureStream(front_end, front_end.settings.normalization)
    pieces, sample_count, extremes = [], 0, set()
    for block in filter(len, blocks):
        pieces.append(stream.feed(block))
        sample_count += len(block)
        extremes |= {block.min(), block.max()}
    rest = stream.feed([], last=True)
    if sample_count < front_end.settings.window_size or len(extremes) < 2:
        return rest[:0]
    return np.concatenate([*pieces, rest]) if any(map(len, pieces)) else rest


def _as_frames(matrix: ArrayLike, width: int, kind: str) -> Array:
    """A width of 0 allows any."""
    try:
        frames = np.asarray(matrix)
    except ValueError as error:
        raise InputError(f"the {kind} are not a matrix: {error}") from None
    if frames.dtype.kind not in "biuf":
        raise InputError(f"the {kind} must be real numbers, not {frames.dtype.name}")
    if frames.ndim != 2:
        raise InputError(
            f"the {kind} must be a matrix with a row for each frame, not of shape {frames.shape}"
        )
    if width not in (0, frames.shape[1]):
        hint = "; is it transposed?" if len(frames) == width else ""
        raise InputError(
            f"the matrix of {kind} has {frames.shape[1]} columns, but the model has {width}{hint}"
        )
    with np.errstate(over="ignore"):  # a double below the range of a float is as good as -inf
        return np.require(frames, np.float32, ["C_CONTIGUOUS", "ALIGNED"])
