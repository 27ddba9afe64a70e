"""An endless input, decoded utterance by utterance."""

from __future__ import annotations  # or inspect.signature would look up names that load late

import math
import numbers
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, Self, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from hsearch.errors import HsearchError
from hsearch.native import create, failure, ffi, lib
from hsearch.result.result import Result
from hsearch.result.timeline import shifted
from hsearch.scorers.scorer import Attachment

if TYPE_CHECKING:
    from hsearch.search.recognizer import CallOptions, Recognizer

Takes = Literal["audio", "features", "scores"]
Chunk = ArrayLike | bytes | bytearray | memoryview

_ENDINGS = {
    lib.HS_ENDED_BY_NO_INPUT: "no_input",
    lib.HS_ENDED_BY_COMPLETE: "complete",
    lib.HS_ENDED_BY_INCOMPLETE: "incomplete",
    lib.HS_ENDED_BY_MAXIMUM: "maximum",
    lib.HS_ENDED_BY_FINISH: "finish",
}


class Timeouts(TypedDict, total=False):
    """In seconds; None turns one off. `hs_stream_options` in the C header explains them."""

    no_input: float | None
    complete: float | None
    incomplete: float | None
    maximum: float
    overlap: float


@dataclass(frozen=True)
class Partial:
    """The words so far of the utterance in hand, and those at their start that all live paths share."""

    text: str
    stable: str
    start: float | None
    """None between utterances."""
    end: float


class Stream(ABC):
    """Made by `Decoder.stream`. Its results do not depend on how the input is divided into chunks."""

    def __init__(self, decoder: Recognizer, timeouts: Timeouts, options: CallOptions) -> None:
        self._decoder, self._call_options = decoder, options
        self._frame_rate = decoder.model.frame_rate
        self._options = ffi.new("hs_stream_options *", lib.hs_stream_defaults())
        self._options.frame_rate = self._frame_rate
        for name, seconds in timeouts.items():
            if name not in Timeouts.__annotations__:
                raise TypeError(f"there is no timeout '{name}', only {', '.join(Timeouts.__annotations__)}")
            if not isinstance(seconds, numbers.Real | None):
                raise HsearchError(f"{name} must be a number of seconds, not {seconds!r}")
            setattr(self._options, name, math.inf if seconds is None else seconds)
        self._utterance, self._error = ffi.new("hs_utterance *"), ffi.new("hs_error *")
        self._so_far = ffi.new("hs_partial *")
        self._handle: Any = None
        self._scorer: Attachment | None = None
        self._ended: list[Result] = []
        self._end = 0.0
        self._has_results = self._is_finished = self._searches = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def feed(self, chunk: Chunk) -> list[Result]:
        """The utterances that ended in this chunk."""
        if self._is_finished:
            raise HsearchError("the stream is finished; make another with decoder.stream()")
        self._take(chunk)
        ended, self._ended = self._ended, []
        return ended

    def results(self, chunks: Iterable[Chunk]) -> Iterator[Result]:
        """Feed all the chunks and finish, giving each utterance as it ends."""
        with self:
            for chunk in chunks:
                yield from self.feed(chunk)
            yield from self.finish()

    def partial(self) -> Partial:
        """It costs a little time, and changes no result."""
        if self._is_finished:
            return Partial("", "", None, self._end)
        with self._decoder._lock:
            found = self._partial()
            text, rate = ffi.string(found.text), self._frame_rate
            start = found.start_frame / rate if found.in_utterance else None
            return Partial(text.decode(), text[: found.stable_size].decode(), start, found.end_frame / rate)

    def finish(self) -> list[Result]:
        """End the input, and give the utterances that are left. With none at all, it gives `no_input`."""
        if self._is_finished:
            return []
        self._take_rest()
        lib.hs_stream_finish(self._handle)
        self._drain()
        self._end = self.partial().end
        nothing = Result("no_input", start=0.0, end=self._end, ended_by="finish")
        self.close()
        return self._ended if self._has_results else [nothing]

    def close(self) -> None:
        """Drop the utterance in hand, and leave the decoder to the next stream."""
        self._is_finished = True
        self._decoder._streams.discard(self)

    @abstractmethod
    def _take(self, chunk: Any) -> None:
        """Queue a chunk and drain the queue."""

    def _take_rest(self) -> None:  # noqa: B027
        """Take what was held back for want of more input."""

    def _open(self, scorer: Attachment | None = None, front_end: Any = None) -> None:
        """On the decoder's own search, so that its lists and intents can change between utterances."""
        with self._decoder._lock:
            if self._decoder._streams - {self}:
                self._decoder = self._decoder.copy()
            self._decoder._streams.add(self)
            self._scorer, self._searches = scorer, True
            self._claim()
            tables = (ffi.NULL, 0) if front_end is None else (front_end, len(front_end))
            pointer = scorer.pointer if scorer else ffi.NULL
            self._handle = create("hs_stream", self._engine._handle, pointer, *tables, self._options)

    def _claim(self) -> None:
        """An empty utterance sets up the stream's hotwords and rivals, which other calls may have changed."""
        decoder = self._decoder
        self._request = decoder._request_with(**self._call_options)
        decoder._decode(np.zeros((0, 1), np.float32), None, self._request, self._call_options)
        self._engine, self._hotwords = decoder._engine, decoder._hotwords

    def _run(self, function: Any, answer: Any) -> None:
        """With the decoder's lock held."""
        decoder = self._decoder
        decoder._require_idle()
        if self._searches and not (
            decoder._engine is self._engine
            and decoder._hotwords is self._hotwords
            and self._engine._request is self._request
        ):
            self._claim()
            lib.hs_stream_set_decoder(self._handle, self._engine._handle)
        decoder._busy = True
        try:
            status = function(self._handle, answer, self._error)
        finally:
            decoder._busy = False
        if status:
            if self._scorer:
                self._scorer.reraise()
            raise failure(status, self._error)

    def _partial(self) -> Any:
        self._run(lib.hs_stream_partial, self._so_far)
        return self._so_far

    def _drain(self) -> None:
        utterance = self._utterance
        with self._decoder._lock:
            self._run(lib.hs_stream_next, utterance)
            while utterance.ended_by:
                if result := self._read(utterance):
                    self._ended.append(self._placed(result, utterance))
                    self._has_results = True
                self._run(lib.hs_stream_next, utterance)

    def _read(self, utterance: Any) -> Result | None:
        return self._engine._add_rivals(self._engine._read(utterance.result), self._request)

    def _placed(self, result: Result, utterance: Any) -> Result:
        return replace(
            shifted(result, utterance.start_frame, self._frame_rate),
            start=utterance.start_frame / self._frame_rate,
            end=utterance.end_frame / self._frame_rate,
            ended_by=_ENDINGS[utterance.ended_by],
        )
