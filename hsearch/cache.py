"""The cache of tables that are slow to convert.

An entry is a blob and a trailer: the blob's checksum, and a digest of its sources' sizes and times.
"""

import contextlib
import mmap
import os
import struct
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import platformdirs

from hsearch.blob import Blob
from hsearch.files import write_atomically
from hsearch.native import ffi, lib

_TRAILER = struct.Struct("<QQ")


def cached(kind: str, sources: Iterable[Path], convert: Callable[[], Blob]) -> Blob:
    """The blob that `convert` makes from `sources`, mapped from the cache while they are unchanged.

    `kind` starts the file's name and ends in a number, to be raised whenever `convert` changes its output.
    """
    paths = [source.resolve() for source in sources]
    statuses = map(Path.stat, [*paths, Path(__file__)])  # another installation may convert differently
    stamp = _digest([(status.st_size, status.st_mtime_ns, status.st_ctime_ns) for status in statuses])
    folder = Path(os.environ.get("HSEARCH_CACHE") or platformdirs.user_cache_path("hsearch"))
    path = folder / f"{kind}-{_digest(paths):016x}.tables"
    with contextlib.suppress(OSError, ValueError):
        return _map(path, stamp)
    blob = convert()
    with contextlib.suppress(OSError):  # a full or read-only cache only costs time
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(path, blob.data, _TRAILER.pack(_checksum(blob), stamp))
    return blob


def _digest(value: object) -> int:
    return _checksum(repr(value).encode())


def _checksum(data: Blob | bytes) -> int:
    return int(lib.hs_checksum(ffi.from_buffer(data), len(data)))


def _map(path: Path, stamp: int) -> Blob:
    with path.open("rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    blob = np.frombuffer(content, np.uint8)[: -_TRAILER.size]
    if content[len(blob) :] != _TRAILER.pack(_checksum(blob), stamp):
        raise ValueError("the entry is outdated or damaged")
    content.madvise(mmap.MADV_DONTNEED)  # the checksum touched every page, and a search needs few of them
    return blob
