"""The one container for tables: named arrays in a pointer-free block that C and NumPy read in place.

A header and a directory come first, then each array at a multiple of 64 bytes. All is little-endian.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Blob = NDArray[np.uint8]

_MAGIC = b"hsearch"
_VERSION = 1
_ALIGNMENT = 64
_HEADER = np.dtype([("magic", "S8"), ("version", "<u4"), ("array_count", "<u4")])
_ENTRY = np.dtype([("name", "S32"), ("type", "S8"), ("offset", "<u8"), ("size", "<u8"), ("shape", "<u4", 4)])
_NO_AXIS = 0xFFFFFFFF


def pack(arrays: Mapping[str, Array]) -> Blob:
    """Lay out arrays of up to four axes. An array of records comes back from `unpack` as its bytes."""
    directory = np.zeros(len(arrays), _ENTRY)
    offset = _HEADER.itemsize + directory.nbytes
    for index, (name, array) in enumerate(arrays.items()):
        offset += -offset % _ALIGNMENT
        dtype, shape = ("u1", (array.nbytes,)) if array.dtype.names else (array.dtype.str, array.shape)
        directory[index] = (name, dtype, offset, array.nbytes, (*shape, *[_NO_AXIS] * (4 - len(shape))))
        offset += array.nbytes

    padded = np.zeros(offset + _ALIGNMENT, np.uint8)
    blob = padded[-padded.ctypes.data % _ALIGNMENT :][:offset]
    header = np.array([(_MAGIC, _VERSION, len(arrays))], _HEADER)
    places = [0, header.nbytes, *directory["offset"].tolist()]
    for place, array in zip(places, [header, directory, *arrays.values()], strict=True):
        blob[place : place + array.nbytes] = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return blob


def unpack(blob: Blob) -> dict[str, Array]:
    """Views of a blob's arrays. Raises ValueError if it is cut short or is no blob of this version."""
    magic, version, array_count = np.frombuffer(blob, _HEADER, 1)[0].item()
    if (magic, version) != (_MAGIC, _VERSION):
        raise ValueError("not hsearch tables of this version")
    entries: Array = np.frombuffer(blob, _ENTRY, array_count, _HEADER.itemsize)
    arrays = {
        name.partition(b"\0")[0].decode(): blob[offset : offset + size]
        .view(dtype.decode())
        .reshape(shape[shape != _NO_AXIS])
        for name, dtype, offset, size, shape in entries
    }
    if len(arrays) < array_count:  # C would read the first, and Python the last
        raise ValueError("two of its tables have one name")
    return arrays


def pack_strings(strings: Iterable[str]) -> Blob:
    """UTF-8 text with a NUL after each string."""
    return np.frombuffer("\0".join([*strings, ""]).encode(), np.uint8)


def unpack_strings(array: Blob) -> list[str]:
    return array.tobytes().decode().split("\0")[:-1]


def starts_of(lengths: Array) -> Array:
    """Where each of some consecutive runs starts, and then where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, out=starts[1:])
    return starts
