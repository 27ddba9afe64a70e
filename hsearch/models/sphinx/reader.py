"""Reading the fields of a model file, with errors that name it."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hsearch.blob import Array
from hsearch.errors import ModelError


class _FileError(ModelError):
    """Already names its file."""


class Reader:
    """A position in a file's bytes. A field that is not there raises ValueError."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self.position = 0
        self.byte_order = "<"

    def array(self, dtype: str, *shape: int) -> Array:
        item = np.dtype(self.byte_order + dtype)
        require(min(shape) >= 0, "it states a negative size")
        return np.frombuffer(self.take(math.prod(shape) * item.itemsize), item).reshape(shape)

    def integers(self, count: int) -> list[int]:
        return [int(value) for value in self.array("i4", count)]

    def integer(self) -> int:
        return self.integers(1)[0]

    def take(self, size: int) -> bytes:
        require(0 <= size <= len(self.content) - self.position, "it is cut short")
        self.position += size
        return self.content[self.position - size : self.position]

    def text_until(self, terminator: bytes) -> str:
        text = self.take(self.content.find(terminator, self.position) - self.position)
        self.take(len(terminator))
        return text.decode(errors="replace")


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


@contextlib.contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turn a failure to read or to make sense of this file into a ModelError that names it."""
    try:
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            yield
    except _FileError:
        raise
    except OSError as error:
        raise _FileError(f"cannot read {error.filename or path}: {error.strerror}") from error
    except ArithmeticError as error:
        raise _FileError(f"cannot use {path}: it holds a number that is out of range ({error})") from error
    except (ValueError, ModelError) as error:
        raise _FileError(f"cannot use {path}: {error}") from error


@contextlib.contextmanager
def reading(path: Path) -> Iterator[Reader]:
    with blaming(path):
        yield Reader(Path(path).read_bytes())
