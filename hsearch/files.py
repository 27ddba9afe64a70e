"""Reading text, and writing so that a full disk or a kill loses nothing."""

import codecs
import errno
import fcntl
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from hsearch.errors import WriteError

_MOST_TEXT_BYTES = 512 << 20
_BLOCK_SIZE = 1 << 20


def read_text(path: Path, error_type: Callable[[str], Exception], limit: int = _MOST_TEXT_BYTES) -> str:
    """The text of a UTF-8 file, with plain newlines. Failures are raised as `error_type(message)`."""
    return as_text(read_bytes(path, error_type, limit), path, error_type)


def read_bytes(path: Path, error_type: Callable[[str], Exception], limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            return read_to_end(file, limit)
    except OSError as error:
        raise error_type(f"cannot read {path}: {error.strerror}") from None


def read_to_end(file: BinaryIO, limit: int = _MOST_TEXT_BYTES) -> bytes:
    """In blocks, since a pipe or a device has no size to ask for, and may have no end."""
    blocks, size = [], 0
    while block := file.read(_BLOCK_SIZE):
        blocks.append(block)
        if (size := size + len(block)) > limit:
            raise OSError(errno.EFBIG, f"it is larger than {limit >> 20} MB")
    return b"".join(blocks)


def as_text(content: bytes, path: Path, error_type: Callable[[str], Exception]) -> str:
    """No text holds a NUL, and UTF-16 is full of them."""
    content = content.removeprefix(codecs.BOM_UTF8)
    try:
        if (bad := content.find(0)) < 0:
            return content.decode().replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        bad = error.start
    line = content.count(b"\n", 0, bad) + 1
    raise error_type(f"{path}:{line}: this is not UTF-8 text; save the file as UTF-8")


@contextmanager
def writing(place: object) -> Iterator[None]:
    """Turns the system's errors into one that names the `place`, as the user knows it."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        # NumPy reports a short write with no reason.
        raise WriteError(error.errno, error.strerror or "the disk may be full", str(place)) from None


def write_atomically(path: Path, *pieces: bytes | memoryview) -> None:
    """Readers see the old file or the whole new one, whatever happens meanwhile.

    It writes through a symbolic link, keeps the file's mode, and refuses a file that is read-only.
    """
    with writing(path):
        if path.exists() and not path.is_file():  # a pipe or a device must stay one
            with path.open("wb") as stream:
                stream.writelines(pieces)
            return
        target = Path(os.path.realpath(path))
        require_writable(target)
        partial = target.with_name(f".{target.name}.partial")
        with _claimed(partial) as file:
            try:
                if target.exists():
                    shutil.copymode(target, partial)
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
                partial.replace(target)
            finally:
                if _names(partial, file):
                    partial.unlink()


def require_writable(path: Path) -> None:
    """Renaming over it would ask only its folder's permission."""
    if path.exists() and not os.access(path, os.W_OK):
        raise WriteError(errno.EACCES, "it is read-only", str(path))


def lock(descriptor: int) -> None:
    """Until it is closed, or the process dies."""
    with suppress(OSError):  # some network file systems have no locks
        fcntl.flock(descriptor, fcntl.LOCK_EX)


@contextmanager
def _claimed(partial: Path) -> Iterator[BinaryIO]:
    """Its name is fixed, so that the next writer takes over what a killed one left. Live ones take turns."""
    while True:
        with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o666), "wb") as file:
            lock(file.fileno())
            if _names(partial, file):  # or else the writer before this one has renamed it
                file.truncate()
                yield file
                return


def _names(path: Path, file: BinaryIO) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(file.fileno()))
    except FileNotFoundError:
        return False
