"""Reading text, atomic writing, and the cache of tables that are slow to convert."""

import contextlib
import hashlib
import mmap
import os
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import platformdirs

from hsearch.blob import Blob, unpack


def read_text(path: Path, error_type: Callable[[str], Exception]) -> str:
    """The text of a UTF-8 file, with plain newlines. Failures are raised as `error_type(message)`."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise error_type(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise error_type(f"{path}:{line}: this is not UTF-8 text; save the file as UTF-8") from None


def write_atomically(path: Path, content: bytes | memoryview) -> None:
    """Readers see the old file or the whole new one, whatever happens meanwhile."""
    partial = path.with_name(f".{path.name}.{os.urandom(6).hex()}.partial")
    try:
        with partial.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def cache_folder() -> Path:
    return Path(os.environ.get("HSEARCH_CACHE") or platformdirs.user_cache_path("hsearch"))


def cached(kind: str, sources: Iterable[Path], convert: Callable[[], Blob], variant: str = "") -> Blob:
    """The blob that `convert` makes from `sources`, mapped from the cache while they are unchanged.

    `kind` starts the file's name and ends in a number, to be raised whenever `convert` changes its output.
    `variant` is whatever else the output depends on.
    """
    paths = [source.resolve() for source in sources]
    statuses = map(Path.stat, [*paths, Path(__file__)])  # another installation may convert differently
    stamps = [(status.st_size, status.st_mtime_ns, status.st_ctime_ns) for status in statuses]
    stem = f"{kind}-{_digest((paths, variant))}"
    path = cache_folder() / f"{stem}-{_digest(stamps)}.tables"
    with contextlib.suppress(OSError, ValueError, TypeError):
        return _map(path)
    blob = convert()
    with contextlib.suppress(OSError):  # a full or read-only cache only costs time
        path.parent.mkdir(parents=True, exist_ok=True)
        for outdated in path.parent.glob(f"{stem}-*.tables"):
            outdated.unlink()
        write_atomically(path, blob.data)
    return blob


def _digest(value: object) -> str:
    return hashlib.blake2b(repr(value).encode(), digest_size=8).hexdigest()


def _map(path: Path) -> Blob:
    with path.open("rb") as file:
        blob = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
    unpack(blob)
    return blob
