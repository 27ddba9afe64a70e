"""Scorers that users supply, in Python or in C."""

import contextlib
import ctypes
from collections.abc import Callable
from types import TracebackType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hsearch.errors import ModelError
from hsearch.native import ffi, lib
from hsearch.scorers.scorer import Attachment, Scorer

ScoreFunction = Callable[[NDArray[np.float32]], ArrayLike]


class PythonScorer(Scorer):
    """Calls `function` with blocks of frames × features, and expects frames × outputs of log scores."""

    def __init__(self, function: ScoreFunction, output_count: int, feature_count: int = 0) -> None:
        if not callable(function):
            raise ModelError(f"a scorer must be callable, and this {type(function).__name__} is not")
        self.function = function
        self.feature_count = feature_count
        self.output_count = output_count

    def attach(self, exact: bool = False) -> Attachment:
        return _FrameAttachment(self)


class CScorer(Scorer):
    """Calls `int function(void *payload, const float *features, int32_t frame_count, float *scores)`.

    Each address is an int, or a ctypes or cffi pointer, which is kept alive. Decoders share the payload.
    """

    def __init__(
        self, function_address: object, payload_address: object, feature_count: int, output_count: int
    ) -> None:
        if not _address(function_address):
            raise ModelError("the scorer's function is a null pointer")
        self._pointers = (function_address, payload_address)
        self._function = ffi.cast(
            "int (*)(void *, const float *, int32_t, float *)", _address(function_address)
        )
        self._payload = ffi.cast("void *", _address(payload_address))
        self.feature_count = feature_count
        self.output_count = output_count

    def attach(self, exact: bool = False) -> Attachment:
        return Attachment(new_struct(self, self._payload, score=self._function), self)


def _address(pointer: Any) -> int:
    if pointer is None or isinstance(pointer, int):
        return pointer or 0
    if isinstance(pointer, ffi.CData):
        return int(ffi.cast("uintptr_t", pointer))
    if not isinstance(pointer, str | bytes):  # ctypes would give the address of their characters
        with contextlib.suppress(ctypes.ArgumentError):
            return ctypes.cast(pointer, ctypes.c_void_p).value or 0
    raise ModelError(f"{pointer!r} is not an address, a ctypes pointer or a cffi pointer")


def new_struct(scorer: Scorer, payload: Any, **entries: Any) -> Any:
    names = "feature_count", "output_count", "longest_segment"
    counts = {name: getattr(scorer, name) for name in names}
    return ffi.new("hs_scorer *", {"size": ffi.sizeof("hs_scorer"), "payload": payload, **counts, **entries})


class PythonAttachment(Attachment):
    """`entries` are callbacks from `define_callback`, which pass their arguments on to a method `score`."""

    def __init__(self, scorer: Scorer, **entries: Any) -> None:
        handle = ffi.new_handle(self)
        super().__init__(new_struct(scorer, handle, **entries), handle)
        self.failure: BaseException | None = None

    def deliver(self, returned: ArrayLike, scores: Any, row_count: int, rows: str) -> None:
        target, block = as_matrix(scores, row_count, self.pointer.output_count), np.asarray(returned)
        if block.dtype.kind not in "iuf" or block.shape != target.shape:
            raise ModelError(
                f"the scorer must return numbers of shape {target.shape}, {rows} × outputs, "
                f"but returned {type(returned).__name__} of {block.dtype} and shape {block.shape}"
            )
        with np.errstate(over="ignore"):  # a double below the range of a float is as good as -inf
            target[:] = block

    def reraise(self) -> None:
        failure, self.failure = self.failure, None
        if failure is not None:
            raise failure


class _FrameAttachment(PythonAttachment):
    def __init__(self, scorer: PythonScorer) -> None:
        super().__init__(scorer, score=lib.score_in_python)
        self.function = scorer.function

    def score(self, features: Any, frame_count: int, scores: Any) -> None:
        # The function gets a copy, which it may keep or change.
        returned = self.function(as_matrix(features, frame_count, self.pointer.feature_count).copy())
        self.deliver(returned, scores, frame_count, "frames")


def as_matrix(pointer: Any, row_count: int, column_count: int) -> NDArray[np.float32]:
    content = ffi.buffer(pointer, row_count * column_count * ffi.sizeof("float"))
    return np.frombuffer(content, np.float32).reshape(row_count, column_count)


def _keep_failure(kind: type, failure: BaseException, traceback: TracebackType | None) -> None:
    """An interrupt can strike before a `try` in the callback would begin; cffi's hook sees even that."""
    if traceback is not None:
        ffi.from_handle(traceback.tb_frame.f_locals["payload"]).failure = failure.with_traceback(traceback)


def _score_in_python(payload: Any, *arguments: Any) -> int:
    ffi.from_handle(payload).score(*arguments)
    return 0


def define_callback(name: str) -> None:
    ffi.def_extern(name, error=1, onerror=_keep_failure)(_score_in_python)


define_callback("score_in_python")
