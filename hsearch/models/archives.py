"""The `.npz` files of a model folder."""

import io
import lzma
import math
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hsearch.blob import Array
from hsearch.errors import ModelError

_MOST_EXPANSION, _ALWAYS_ALLOWED_BYTES = 100, 64 << 20
# For some damage zipfile raises a RuntimeError, and the parser of an array's header a SyntaxError.
_FAULTS = (
    *(OSError, ValueError, EOFError, RuntimeError, SyntaxError, TypeError),
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, tokenize.TokenError),
)


def archive(arrays: Mapping[str, Any]) -> bytes:
    """The content of a `.npz` file."""
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def read_archive(path: Path) -> dict[str, Array]:
    """Unlike `numpy.load`, it takes no memory on the word of a header."""
    try:
        with zipfile.ZipFile(path) as members:
            size = sum(member.file_size for member in members.infolist())
            if size > max(_ALWAYS_ALLOWED_BYTES, _MOST_EXPANSION * path.stat().st_size):
                raise ValueError(f"it would unpack to more than {_MOST_EXPANSION} times its size")
            return {name.removesuffix(".npy"): _read_array(members, name) for name in members.namelist()}
    except _FAULTS as error:
        raise ModelError(f"cannot read {path.name}: {error}") from None


def _read_array(members: zipfile.ZipFile, name: str) -> Array:
    with members.open(name) as file:
        np.lib.format.read_magic(file)
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        if dtype.kind not in "fiuU":
            raise ValueError(f"{name} must hold real numbers or text, not {dtype}")
        if math.prod(shape) * dtype.itemsize != members.getinfo(name).file_size - file.tell():
            raise ValueError(f"{name} is not of the size that it states")
        file.seek(0)
        array: Array = np.lib.format.read_array(file, allow_pickle=False)
    if dtype.kind == "f" and np.isnan(array).any():
        raise ValueError(f"{name} holds NaN")
    return array
