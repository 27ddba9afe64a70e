"""Audio from files and arrays, as mono samples at a model's rate."""

import io
import numbers
import os
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hsearch.blob import Array
from hsearch.errors import InputError

AudioSource = str | os.PathLike[str] | IO[bytes] | ArrayLike

_LOWEST_RATE, _HIGHEST_RATE = 1000, 1_000_000
_MOST_CHANNELS = 64
_LOUDEST_FLOAT = 16  # processed audio overshoots a full scale of 1, but not this far
_READ_BLOCK = 1 << 18


def load_audio(source: AudioSource, rate: float | None, target_rate: int) -> NDArray[np.float32]:
    """Mono samples at `target_rate`, with a full scale of 1.

    `source` is a path, a binary file, or an array of samples or of samples × channels. `rate` is that of an
    array or of a headerless `.raw` file (16-bit, little-endian), and is `target_rate` if None.
    """
    rate = target_rate if rate is None else rate
    if isinstance(source, str | os.PathLike):
        samples, rate = _read_path(Path(source), rate)
    elif hasattr(source, "read"):
        samples, rate = _decode(source.read(), str(getattr(source, "name", "the stream")))
    else:
        samples = _as_array(source)
    if not (isinstance(rate, numbers.Real) and _LOWEST_RATE <= float(rate) <= _HIGHEST_RATE):
        raise InputError(f"the sample rate must be {_LOWEST_RATE} to {_HIGHEST_RATE} Hz, not {rate!r}")
    mono = _mix_down(_to_unit_scale(samples))
    return mono if rate == target_rate or not len(mono) else _resample(mono, rate, target_rate)


def _read_path(path: Path, raw_rate: float) -> tuple[Array, float]:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if path.suffix.lower() == ".raw" and content:
        return np.frombuffer(content, "<i2", len(content) // 2), raw_rate
    return _decode(content, str(path))


def _decode(content: bytes, name: str) -> tuple[Array, float]:
    import soundfile

    if not isinstance(content, bytes):
        raise InputError(f"{name} must be opened in binary mode")
    if not content:
        raise InputError(f"{name} is empty")
    try:
        with soundfile.SoundFile(io.BytesIO(content)) as file:
            # The length in a header is no guide: what was written to a pipe states none, or a huge one.
            dtype = "int16" if file.subtype == "PCM_16" else "float32"
            blocks = [file.read(_READ_BLOCK, dtype)]
            while len(blocks[-1]) == _READ_BLOCK:
                blocks.append(file.read(_READ_BLOCK, dtype))
            return np.concatenate(blocks), file.samplerate
    except soundfile.LibsndfileError as error:
        raise InputError(
            f"cannot read {name} as audio (such as WAV, FLAC, Ogg or MP3): {error.error_string}"
        ) from error


def _as_array(source: object) -> Array:
    try:
        samples = np.asarray(source)
    except ValueError as error:
        raise InputError(f"the audio is not an array of samples: {error}") from error
    if samples.dtype.kind not in "iuf":
        fix = "; wrap a file's bytes in io.BytesIO" if isinstance(source, bytes) else ""
        raise InputError(f"audio samples must be integers or floats, not {samples.dtype.name}{fix}")
    if samples.ndim == 2 and len(samples) == 1:  # a batch of one, as deep learning libraries give
        return np.asarray(samples[0]) if samples.shape[1] > _MOST_CHANNELS else samples
    if samples.ndim != 1 and not (samples.ndim == 2 and 0 < samples.shape[1] <= _MOST_CHANNELS):
        raise InputError(f"audio must have the shape (samples,) or (samples, channels), not {samples.shape}")
    return samples


def _to_unit_scale(samples: Array) -> NDArray[np.float32]:
    """Floats and wide integers often hold the values of a narrower integer type; their peak tells."""
    own_scale = 2.0 ** (8 * samples.itemsize - 1)
    if samples.dtype.kind == "u":
        return (samples / own_scale - 1).astype(np.float32)
    if samples.dtype.kind == "i" and samples.itemsize <= 2:
        return np.multiply(samples, 1 / own_scale, dtype=np.float32)

    peak = max(float(samples.max(initial=0)), -float(samples.min(initial=0)))
    if not np.isfinite(peak):
        raise InputError("the audio holds NaN or infinity")
    if samples.dtype.kind == "f" and peak <= _LOUDEST_FLOAT:
        return samples.astype(np.float32, copy=False)
    if peak > 2**32:
        raise InputError(f"the audio has samples of {peak:g}, but its full scale should be 1")
    return np.multiply(samples, 2.0**-15 if peak <= 2**16 else 2.0**-31, dtype=np.float32)


def _mix_down(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    if samples.ndim == 1:
        return np.ascontiguousarray(samples)
    return np.asarray(sum(samples.T) / samples.shape[1], np.float32)


def _resample(samples: NDArray[np.float32], rate: float, target_rate: int) -> NDArray[np.float32]:
    import soxr

    return np.asarray(soxr.resample(samples, rate, target_rate), np.float32)
