"""What a stream takes: audio to search as it comes, audio to decode in whole utterances, or frames."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np

from hsearch.blob import Array
from hsearch.errors import HsearchError, InputError
from hsearch.frontend.audio import Resampler, live_samples
from hsearch.frontend.mfcc import NORMALIZATIONS
from hsearch.native import call, create, failure, ffi, lib
from hsearch.result.result import Result
from hsearch.scorers.posteriors import PosteriorScorer, as_logits
from hsearch.search.matrices import as_frames
from hsearch.search.stream import Stream, Takes, Timeouts

if TYPE_CHECKING:
    from hsearch.search.recognizer import CallOptions, Recognizer

_MOST_QUEUED = 1 << 18  # values, so that a huge chunk is not copied whole
_NATIVE_SAMPLES = {
    np.dtype(np.int16): (lib.hs_stream_feed_int16, ffi.typeof("int16_t[]")),
    np.dtype(np.float32): (lib.hs_stream_feed, ffi.typeof("float[]")),
}


def open_stream(
    decoder: Recognizer,
    rate: float | None,
    takes: Takes | None,
    channels: int,
    timeouts: Timeouts,
    options: CallOptions,
) -> Stream:
    model = decoder.model
    takes = takes or ("audio" if model.listener else "features" if model.scorer else "scores")
    if takes == "audio":
        kind = _FollowedAudio if decoder._follows_audio else _WholeUtterances
        return kind(decoder, timeouts, options, rate, channels)
    if takes not in ("features", "scores"):
        raise HsearchError(f"a stream takes 'audio', 'features' or 'scores', not {takes!r}")
    if not decoder._follows_frames:
        raise HsearchError("this decoder needs whole utterances, so its stream takes only audio")
    if takes == "features" and model.scorer is None:
        raise InputError("this model has no scorer, so it takes only scores")
    return _Frames(decoder, timeouts, options, takes)


class _Audio(Stream):
    def __init__(
        self,
        decoder: Recognizer,
        timeouts: Timeouts,
        options: CallOptions,
        rate: float | None,
        channels: int,
    ) -> None:
        super().__init__(decoder, timeouts, options)
        if not (isinstance(channels, int) and channels > 0):
            raise HsearchError(f"channels must be a whole number above 0, not {channels!r}")
        self._model_rate = decoder.model.require_listener().rate
        self._resampler = Resampler(self._model_rate if rate is None else rate, self._model_rate)
        self._model = decoder.model.for_rate(rate or self._model_rate)
        self._channels, self._odd_bytes = channels, b""
        self._is_native = channels == 1 and rate in (None, self._model_rate)
        self._start()

    @abstractmethod
    def _start(self) -> None: ...

    def _take(self, chunk: Any) -> None:
        if type(chunk) is not np.ndarray:
            chunk = self._as_array(chunk)
        if not (
            self._is_native
            and chunk.ndim == 1
            and chunk.dtype in _NATIVE_SAMPLES
            and len(chunk) <= _MOST_QUEUED
            and chunk.flags.carray
        ):
            self._convert(chunk)
        else:
            self._queue(chunk)

    def _as_array(self, chunk: Any) -> Array:
        """Bytes are 16-bit samples, little-endian, and a chunk of them may end within one."""
        if not isinstance(chunk, bytes | bytearray | memoryview | ffi.buffer):
            return np.asarray(chunk)
        content = bytearray(self._odd_bytes) + memoryview(chunk)
        count = len(content) // (2 * self._channels) * self._channels
        self._odd_bytes = bytes(content[2 * count :])
        return np.frombuffer(content, "<i2", count)

    def _convert(self, chunk: Array) -> None:
        if chunk.ndim == 1 and self._channels > 1:
            if len(chunk) % self._channels:
                raise InputError(f"{len(chunk)} samples do not divide among {self._channels} channels")
            chunk = chunk.reshape(-1, self._channels)
        samples = np.require(live_samples(chunk), requirements=["ALIGNED"])
        for first in range(0, len(samples), _MOST_QUEUED):
            self._queue(self._resampler(samples[first : first + _MOST_QUEUED]))

    def _take_rest(self) -> None:
        self._queue(self._resampler.rest())

    def _queue(self, samples: Array) -> None:
        feed, kind = _NATIVE_SAMPLES[samples.dtype]
        if status := feed(self._handle, ffi.from_buffer(kind, samples), len(samples), self._error):
            raise failure(status, self._error)
        self._drain()


class _FollowedAudio(_Audio):
    def _start(self) -> None:
        front_end, scorer = self._model.front_end, self._decoder._attach(self._model)
        assert front_end
        assert scorer
        scorer.pointer.feature_count = scorer.pointer.feature_count or front_end.feature_count
        self._options.normalization = NORMALIZATIONS[front_end.settings.normalization]
        self._open(scorer, ffi.from_buffer(front_end.blob))


class _WholeUtterances(_Audio):
    """For a listener, search or second pass that needs the whole utterance. Loudness alone finds its ends."""

    def _start(self) -> None:
        self._options.hop = self._hop = round(self._model_rate / self._frame_rate)
        self._options.frame_rate = self._frame_rate = self._model_rate / self._hop
        self._handle = create("hs_stream", ffi.NULL, ffi.NULL, ffi.NULL, 0, self._options)
        self._is_native = False
        self._kept: list[Array] = []
        self._kept_from = 0

    def _queue(self, samples: Array) -> None:
        self._kept.append(samples.copy())
        super()._queue(samples)
        with self._decoder._lock:
            needed_from = self._partial().start_frame * self._hop
        while self._kept and self._kept_from + len(self._kept[0]) <= needed_from:
            self._kept_from += len(self._kept.pop(0))

    def _read(self, utterance: Any) -> Result | None:
        if utterance.ended_by == lib.HS_ENDED_BY_NO_INPUT:
            return Result("no_input")
        start, end = (
            frame * self._hop - self._kept_from for frame in (utterance.start_frame, utterance.end_frame)
        )
        samples = np.concatenate(self._kept)[start:end]
        features = self._model.require_listener().listen([samples])
        result = self._decoder._decode_features(self._model, features, {})
        if result.status == "no_match" and utterance.ended_by == lib.HS_ENDED_BY_COMPLETE:
            lib.hs_stream_resume(self._handle)
            return None
        return result if result.text or result.status == "no_match" else None


class _Frames(Stream):
    def __init__(self, decoder: Recognizer, timeouts: Timeouts, options: CallOptions, takes: Takes) -> None:
        super().__init__(decoder, timeouts, options)
        self._takes, self._are_logits = takes, isinstance(decoder.model.scorer, PosteriorScorer)
        scorer = decoder._attach(decoder.model) if takes == "features" or self._are_logits else None
        self._width = scorer.pointer.feature_count if scorer else len(decoder.model.labels)
        self._open_with(scorer, self._width or 1)

    def _open_with(self, scorer: Any, width: int) -> None:
        if scorer:
            scorer.pointer.feature_count = width
        self._open(scorer)

    def _take(self, chunk: Any) -> None:
        frames = as_frames(chunk, self._width, self._takes)
        if not len(frames):
            return
        if not self._width:  # the scorer takes any, so the first chunk tells
            self._width = frames.shape[1]
            self._open_with(self._scorer, self._width)
        if self._are_logits:
            frames = as_logits(frames)
        elif self._scorer and not np.isfinite(frames).all():
            raise InputError("the features hold NaN or infinity")
        for piece in np.array_split(frames, frames.size // _MOST_QUEUED + 1):
            call(lib.hs_stream_feed_frames, self._handle, ffi.from_buffer("float[]", piece), len(piece))
            self._drain()
