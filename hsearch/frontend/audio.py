"""Audio from files and arrays, as mono samples at a model's rate."""

import io
import numbers
import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hsearch.blob import Array
from hsearch.errors import InputError

AudioSource = str | os.PathLike[str] | IO[bytes] | ArrayLike

_LOWEST_RATE, _HIGHEST_RATE = 1000, 1_000_000
_MOST_CHANNELS = 64
_LOUDEST_FLOAT = 16  # processed audio overshoots a full scale of 1, but not this far
_READ_BLOCK = 1 << 18
_LONGEST_HEADER = 1 << 14
_UNKNOWN_FORMAT = 1  # libsndfile's code
_UNKNOWN_FORMAT_ADVICE = " Convert M4A or video, as with ffmpeg, and end the name of bare samples in .raw."


class Audio(NamedTuple):
    """Mono samples with a full scale of 1, which can be read once."""

    blocks: Iterator[NDArray[np.float32]]
    rate: float

    def resampled(self, target_rate: int) -> Iterator[NDArray[np.float32]]:
        resampler = Resampler(self.rate, target_rate)
        yield from map(resampler, self.blocks)
        yield resampler.rest()


def load_audio(source: AudioSource, rate: float | None, target_rate: int) -> NDArray[np.float32]:
    """Mono samples at `target_rate`, with a full scale of 1.

    `source` is a path, a binary file, or an array of samples or of samples × channels. `rate` is that of an
    array or of a headerless `.raw` file (16-bit, little-endian), and is `target_rate` if None.
    """
    return np.concatenate(list(audio_blocks(source, rate, target_rate)))


def audio_blocks(source: AudioSource, rate: float | None, target_rate: int) -> Iterator[NDArray[np.float32]]:
    """The same in one or more pieces, so that a long file need not fit in memory."""
    return open_audio(source, rate, target_rate).resampled(target_rate)


def open_audio(source: AudioSource, rate: float | None, usual_rate: int) -> Audio:
    """As `audio_blocks`, but at the audio's own rate."""
    pieces = _read(source, usual_rate if rate is None else rate)
    first = next(pieces)
    blocks = (_mix_down(_to_unit_scale(samples)) for samples, _ in chain([first], pieces))
    return Audio(blocks, _checked_rate(first[1]))


def _checked_rate(rate: float) -> float:
    if not (isinstance(rate, numbers.Real) and _LOWEST_RATE <= float(rate) <= _HIGHEST_RATE):
        raise InputError(f"the sample rate must be {_LOWEST_RATE} to {_HIGHEST_RATE} Hz, not {rate!r}")
    return rate


class Resampler:
    """For one run of mono samples, in pieces."""

    def __init__(self, rate: float, target_rate: int) -> None:
        self._stream: Any = None
        if _checked_rate(rate) != target_rate:
            import soxr

            self._stream = soxr.ResampleStream(rate, target_rate, 1)

    def __call__(self, samples: NDArray[np.float32], last: bool = False) -> NDArray[np.float32]:
        return self._stream.resample_chunk(samples, last) if self._stream else samples

    def rest(self) -> NDArray[np.float32]:
        return self(np.zeros(0, np.float32), last=True)


def live_samples(chunk: ArrayLike) -> NDArray[np.float32]:
    """Mono samples from a chunk of a stream. One chunk's peak tells nothing, so its type sets its scale."""
    samples = _as_array(chunk)
    if samples.dtype.kind == "f":
        if not (abs(samples) <= _LOUDEST_FLOAT).all():
            raise InputError("the audio holds NaN, infinity or floats far beyond a full scale of 1")
        return _mix_down(samples.astype(np.float32, copy=False))
    if samples.dtype.kind == "i" and samples.itemsize > 2:  # 64 bits are Python's integers, from 16-bit audio
        return _mix_down(
            np.multiply(samples, 2.0 ** (-31 if samples.itemsize == 4 else -15), dtype=np.float32)
        )
    return _mix_down(_to_unit_scale(samples))


def _read(source: AudioSource, rate: float) -> Iterator[tuple[Array, float]]:
    if isinstance(source, str | os.PathLike):
        try:
            with Path(source).open("rb") as file:
                if Path(source).suffix.lower() == ".raw" and (content := file.read()):
                    yield np.frombuffer(content, "<i2", len(content) // 2), rate
                else:
                    yield from _decode(file if file.seekable() else io.BytesIO(file.read()), str(source))
        except OSError as error:
            raise InputError(f"cannot read {source}: {error.strerror}") from error
    elif hasattr(source, "read"):
        name, content = str(getattr(source, "name", "the stream")), source.read()
        if not isinstance(content, bytes):
            raise InputError(f"{name} must be opened in binary mode")
        yield from _decode(io.BytesIO(content), name)
    else:
        yield _as_array(source), rate


def _decode(content: IO[bytes], name: str) -> Iterator[tuple[Array, float]]:
    import soundfile

    if not content.read(1):
        raise InputError(f"{name} is empty")
    size = content.seek(0, os.SEEK_END)
    content.seek(0)
    source: IO[bytes] | int = content
    if not isinstance(content, io.BytesIO):
        # A file object is read through Python callbacks, which take the GIL and swallow Ctrl-C.
        os.lseek(source := os.dup(content.fileno()), 0, os.SEEK_SET)
    try:
        with soundfile.SoundFile(source) as file:
            if not file.frames and size > _LONGEST_HEADER:  # as a recorder leaves it that was stopped
                raise InputError(f"the header of {name} states no samples, though it has {size:,} bytes")
            if file.subtype in ("FLOAT", "DOUBLE"):  # only the peak of all samples tells their scale
                yield np.concatenate(list(_blocks_of(file))), file.samplerate
            else:
                yield from ((block, file.samplerate) for block in _blocks_of(file))
    except soundfile.LibsndfileError as error:
        advice = _UNKNOWN_FORMAT_ADVICE * (error.code == _UNKNOWN_FORMAT)
        raise InputError(
            f"cannot read {name} as audio (such as WAV, FLAC, Ogg or MP3): {error.error_string}{advice}"
        ) from error


def _blocks_of(file: Any) -> Iterator[Array]:
    """The length in a header is no guide: what was written to a pipe states none, or a huge one."""
    while True:
        block = file.read(_READ_BLOCK, "int16" if file.subtype == "PCM_16" else "float32")
        yield block
        if len(block) < _READ_BLOCK:
            return


def _as_array(source: object) -> Array:
    if isinstance(source, bytes | bytearray) or (isinstance(source, memoryview) and source.format == "B"):
        raise InputError("wrap a file's bytes in io.BytesIO, or read bare samples with numpy.frombuffer")
    try:
        samples = np.asarray(source)
    except ValueError as error:
        raise InputError(f"the audio is not an array of samples: {error}") from error
    if samples.dtype.kind not in "iuf":
        raise InputError(f"audio samples must be integers or floats, not {samples.dtype.type.__name__}")
    if samples.ndim == 2 and len(samples) == 1:  # a batch of one, as deep learning libraries give
        return np.asarray(samples[0]) if samples.shape[1] > _MOST_CHANNELS else samples
    if samples.ndim != 1 and not (samples.ndim == 2 and 0 < samples.shape[1] <= _MOST_CHANNELS):
        raise InputError(f"audio must have the shape (samples,) or (samples, channels), not {samples.shape}")
    return samples


def _to_unit_scale(samples: Array) -> NDArray[np.float32]:
    """Floats and wide integers often hold the values of a narrower integer type; their peak tells."""
    own_scale = 2.0 ** (8 * samples.itemsize - 1)
    if samples.dtype.kind == "u":
        return np.asarray(samples / own_scale - 1, np.float32)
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
