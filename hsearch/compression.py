"""Opens files that may be compressed with gzip or bzip2."""

import bz2
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_HEAD_SIZE = 1 << 16
_HIGHEST_RATIO = 200  # text shrinks by a factor of 3 to 10
_BYTES_AT_ANY_RATIO = 4 << 20


class _Counted(io.RawIOBase):
    """Counts the bytes that are read, since a pipe cannot tell. It is unpacked from `packed`, if given."""

    def __init__(self, file: Any, packed: _Counted | None = None) -> None:
        self._file, self._packed = file, packed
        self.count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._file.readinto(buffer)
        self.count += size
        if self._packed and self.count > _BYTES_AT_ANY_RATIO + _HIGHEST_RATIO * self._packed.count:
            raise OSError(f"it unpacks to more than {_HIGHEST_RATIO} times its size; unpack it first")
        return size


@contextmanager
def unpacked(path: Path, error_type: Callable[[str], Exception]) -> Iterator[io.BufferedReader[Any]]:
    """The file's bytes, decompressed if need be. Failures are raised as `error_type(message)`."""
    try:
        with path.open("rb", _HEAD_SIZE) as file:
            source: Any = file
            packed: Any = _Counted(file)
            if source.peek().startswith(b"\x1f\x8b"):
                source = _Counted(gzip.GzipFile(fileobj=packed), packed)
            elif re.match(rb"BZh[1-9]", source.peek()):
                source = _Counted(bz2.BZ2File(packed), packed)
            yield io.BufferedReader(source, _HEAD_SIZE)
    except EOFError:
        raise error_type(f"{path}: the compressed file is cut short") from None
    except (OSError, zlib.error) as error:
        raise error_type(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
