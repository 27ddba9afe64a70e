"""The door to the C core. Calls through `lib` release the GIL."""

import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from _hsearch import ffi, lib

from hsearch.blob import Array
from hsearch.errors import HsearchError, InputError, ModelError

__all__ = [
    "call",
    "compiled_contents",
    "copied",
    "create",
    "failure",
    "ffi",
    "lib",
    "stop_on",
    "stopped_by",
    "text_at",
]

_ERRORS: dict[int, type[Exception]] = {
    lib.HS_ERROR_MEMORY: MemoryError,
    lib.HS_ERROR_TABLES: ModelError,
    lib.HS_ERROR_INPUT: InputError,
    lib.HS_ERROR_LIMIT: InputError,
}

_INTERRUPTIBLE = {"hs_decoder": lib.hs_decoder_set_interrupt, "hs_trainer": lib.hs_trainer_set_interrupt}

compiled_contents: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()
"""The bytes behind each `hs_compiled`, from which another process can make its own."""


class Stopped(BaseException):
    """Ends a thread's work that nobody waits for any more."""


class _ThreadState(threading.local):
    stops: tuple[threading.Event, ...] = ()
    interruption: BaseException | None = None


_thread = _ThreadState()


def stop_on(event: threading.Event) -> None:
    """Signals reach only the main thread. This thread's C calls will raise `Stopped` once `event` is set."""
    _thread.stops += (event,)


@contextmanager
def stopped_by(event: threading.Event) -> Iterator[None]:
    """The same for a while."""
    outer = _thread.stops
    stop_on(event)
    try:
        yield
    finally:
        _thread.stops = outer


def _check_stop() -> bool:
    """As a callback it also lets the main thread run its signal handlers, as any Python code does."""
    for event in _thread.stops:
        if event.is_set():
            raise Stopped
    return False


def _keep_interruption(kind: type, interruption: BaseException, traceback: object) -> None:
    _thread.interruption = interruption


ffi.def_extern("interrupt_in_python", error=True, onerror=_keep_interruption)(_check_stop)


def call(function: Callable[..., int], *arguments: object) -> None:
    """Call a function whose last parameter is an `hs_error`, and raise what it reports."""
    _check_stop()
    error = ffi.new("hs_error *")
    if status := function(*arguments, error):
        raise failure(status, error)


def failure(status: int, error: Any) -> BaseException:
    if status == lib.HS_INTERRUPTED:
        interruption, _thread.interruption = _thread.interruption, None
        return interruption or KeyboardInterrupt()
    return _ERRORS.get(status, HsearchError)(ffi.string(error.message).decode(errors="replace"))


def create(kind: str, *arguments: object) -> Any:
    """A handle from `KIND_create`, destroyed when it is collected. It keeps `arguments` alive until then."""
    handle = ffi.new(f"{kind} **")
    call(getattr(lib, f"{kind}_create"), *arguments, handle)
    destroy = partial(getattr(lib, f"{kind}_destroy"))  # a destructor in Python could swallow a Ctrl-C
    vars(destroy)["kept"] = arguments
    owned = ffi.gc(handle[0], destroy)
    if kind == "hs_compiled":
        compiled_contents[owned] = arguments[0]
    if kind in _INTERRUPTIBLE:
        _INTERRUPTIBLE[kind](owned, lib.interrupt_at_intervals, ffi.NULL)
    return owned


def text_at(pointer: Any) -> str:
    return str(ffi.string(pointer).decode(errors="replace"))


def copied(pointer: Any, count: int, dtype: np.dtype[Any]) -> Array:
    """An array that C owns. It is copied as bytes, since NumPy copies records field by field."""
    return np.frombuffer(bytearray(ffi.buffer(pointer, count * dtype.itemsize)), dtype)
