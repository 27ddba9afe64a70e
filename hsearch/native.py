"""The door to the C core. Calls through `lib` release the GIL."""

from collections.abc import Callable
from typing import Any

from _hsearch import ffi, lib

from hsearch.errors import HsearchError, InputError, ModelError

__all__ = ["call", "create", "failure", "ffi", "lib", "text_at"]

_ERRORS: dict[int, type[Exception]] = {
    lib.HS_ERROR_MEMORY: MemoryError,
    lib.HS_ERROR_TABLES: ModelError,
    lib.HS_ERROR_INPUT: InputError,
    lib.HS_ERROR_LIMIT: InputError,
}


def call(function: Callable[..., int], *arguments: object) -> None:
    """Call a function whose last parameter is an `hs_error`, and raise what it reports."""
    error = ffi.new("hs_error *")
    if status := function(*arguments, error):
        raise failure(status, error)


def failure(status: int, error: Any) -> Exception:
    return _ERRORS.get(status, HsearchError)(ffi.string(error.message).decode(errors="replace"))


def create(kind: str, *arguments: object) -> Any:
    """A handle from `KIND_create`, destroyed when it is collected. It keeps `arguments` alive until then."""
    handle = ffi.new(f"{kind} **")
    call(getattr(lib, f"{kind}_create"), *arguments, handle)
    destroy = getattr(lib, f"{kind}_destroy")
    return ffi.gc(handle[0], lambda pointer, _kept=arguments: destroy(pointer))


def text_at(pointer: Any) -> str:
    return str(ffi.string(pointer).decode(errors="replace"))
