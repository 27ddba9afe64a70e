"""The numeric files of a Sphinx model, with the floors that Sphinx applies on loading."""

import contextlib
import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hsearch.blob import Array
from hsearch.models.sphinx.reader import Reader, reading, require

STEP = 1024 * math.log(1.0001)
"""The unit of Sphinx's quantized scores, in nats."""

_VARIANCE_FLOOR = 1e-4
_TRANSITION_FLOOR = 1e-4
_WEIGHT_FLOOR = 1e-7
_BYTE_ORDERS = {b"\x44\x33\x22\x11": "<", b"\x11\x22\x33\x44": ">"}


def read_transitions(path: Path) -> NDArray[np.float64]:
    """Probabilities as [matrix][from][to]. The last column is the exit, and zero means no arc."""
    with _parameter_file(path) as file:
        counts = _values(file, *file.integers(3))
        require(counts.shape[2] == counts.shape[1] + 1, "it holds no transition matrices")
        return _normalize(counts, np.where(counts > 0, _TRANSITION_FLOOR, 0))


def read_means(path: Path) -> list[NDArray[np.float64]]:
    """For each stream, [codebook][density][dimension]."""
    with _parameter_file(path) as file:
        codebook_count, stream_count, density_count = file.integers(3)
        widths = file.integers(stream_count)
        require(min(widths, default=0) > 0, "it has an empty stream")
        values = _values(file, codebook_count, density_count * sum(widths))
        streams = np.split(values, density_count * np.cumsum(widths[:-1], dtype=int), axis=1)
        return [stream.reshape(codebook_count, density_count, -1) for stream in streams]


def read_variances(path: Path) -> list[NDArray[np.float64]]:
    """Laid out like the means."""
    return [np.maximum(stream, _VARIANCE_FLOOR) for stream in read_means(path)]


def read_mixture_weights(path: Path) -> NDArray[np.float64]:
    """Probabilities as [senone][stream][density]."""
    with _parameter_file(path) as file:
        return _normalize(_values(file, *file.integers(3)), _WEIGHT_FLOOR)


def read_feature_transform(path: Path) -> NDArray[np.float64]:
    """The matrix that features are multiplied by, as [output][input]."""
    with _parameter_file(path) as file:
        return np.asarray(_values(file, *file.integers(3))[0])


def read_sendump(path: Path, senone_count: int, stream_count: int, density_count: int) -> NDArray[np.float64]:
    """Quantized weights as [senone][stream][density]. Like Sphinx, this leaves their sums as they are."""
    with reading(path) as file:
        file.byte_order = "<" if 0 < int.from_bytes(file.content[:4], "little") < 1000 else ">"
        stated = {}
        while length := file.integer():
            if field := re.fullmatch(rb"(\w+) (\d+)\0?", file.take(length)):
                stated[field[1].decode()] = int(field[2])
        clustered = stated.get("cluster_count", 0) > 0
        if not clustered:
            stated["mixture_count"], stated["model_count"] = file.integers(2)
        sizes = {"feature_count": stream_count, "mixture_count": density_count, "model_count": senone_count}
        for name, size in sizes.items():
            require(
                stated.get(name, size) == size, f"its {name} is {stated.get(name)}, not the model's {size}"
            )

        if clustered:
            require(stated.get("cluster_bits") == 4, "its clusters are not of 4 bits")
            clusters = file.array("u1", 16)
            pairs = file.array("u1", stream_count, density_count, (senone_count + 1) // 2)
            nibbles = np.stack([pairs & 15, pairs >> 4], axis=-1).reshape(stream_count, density_count, -1)
            steps = clusters[nibbles[..., :senone_count]]
        else:
            steps = file.array("u1", stream_count, density_count, senone_count)
        return np.asarray(np.exp(-STEP * np.arange(256))[steps.transpose(2, 0, 1)])


@contextlib.contextmanager
def _parameter_file(path: Path) -> Iterator[Reader]:
    """Stands after the header of an "s3" file, and verifies the checksum when its fields have been read."""
    with reading(path) as file:
        require(file.content.startswith(b"s3"), "it is not a Sphinx parameter file")
        header = file.text_until(b"endhdr").split()
        file.text_until(b"\n")
        marker = file.take(4)
        require(marker in _BYTE_ORDERS, "its byte order mark is damaged")
        file.byte_order = _BYTE_ORDERS[marker]
        start = file.position
        yield file
        if "chksum0" in header:
            word_count, file.position = (file.position - start) // 4, start
            checksum = 0
            for word in file.array("u4", word_count).tolist():
                checksum = ((checksum << 20 | checksum >> 12) + word) & 0xFFFFFFFF
            require(checksum == file.array("u4", 1)[0], "its checksum is wrong")


def _values(file: Reader, *shape: int) -> NDArray[np.float64]:
    require(0 < file.integer() == math.prod(shape), "its sizes disagree")
    values = file.array("f4", *shape)
    require(np.isfinite(values).all(), "it holds NaN or infinity")
    return values.astype(np.float64)


def _normalize(counts: Array, floor: Array | float) -> NDArray[np.float64]:
    def shares(rows: Array) -> NDArray[np.float64]:
        return np.asarray(rows / np.maximum(rows.sum(axis=-1, keepdims=True), np.finfo(float).tiny))

    require((counts >= 0).all(), "it holds negative counts")
    return shares(np.maximum(shares(counts), floor))
