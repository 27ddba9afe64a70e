"""Recordings for workers that may not see the caller's files."""

import io
import os
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hsearch.errors import InputError


@dataclass(frozen=True)
class Parcel:
    name: str
    content: bytes | InputError


def is_remote(executor: Executor | None) -> bool:
    return not isinstance(executor, ThreadPoolExecutor | None)


def for_worker(source: Any, executor: Executor | None) -> Any:
    """A file becomes a parcel if it has to travel. Anything else stays as it is."""
    is_path = isinstance(source, str | os.PathLike)
    if not (is_remote(executor) and (is_path or hasattr(source, "read"))):
        return source
    name = str(source if is_path else getattr(source, "name", "the stream"))
    try:
        content = Path(source).read_bytes() if is_path else source.read()
    except OSError as error:
        return Parcel(name, InputError(f"cannot read {name}: {error.strerror}"))
    except MemoryError:
        return Parcel(name, InputError(f"{name} is too large to send to a worker"))
    if not isinstance(content, bytes):
        return Parcel(name, InputError(f"{name} must be opened in binary mode"))
    if is_path and content and Path(name).suffix.lower() == ".raw":
        return np.frombuffer(content, "<i2", len(content) // 2)
    return Parcel(name, content)


def opened(source: Any) -> Any:
    """Undoes `for_worker`."""
    if not isinstance(source, Parcel):
        return source
    if isinstance(source.content, InputError):
        raise InputError(str(source.content))
    file = io.BytesIO(source.content)
    file.name = source.name
    return file
