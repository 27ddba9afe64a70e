"""Matrices and batches as users have them, to the rows of floats that the search takes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hsearch.blob import Array
from hsearch.errors import InputError


def as_frames(matrix: ArrayLike, width: int, kind: str) -> Array:
    """A width of 0 allows any."""
    frames = _as_array(matrix, kind)
    if frames.ndim != 2:
        raise InputError(
            f"the {kind} must be a matrix with a row for each frame, not of shape {frames.shape}"
        )
    if not len(frames):
        return np.zeros((0, width or frames.shape[1]), np.float32)
    if width not in (0, frames.shape[1]):
        hint = "; is it transposed?" if len(frames) == width else ""
        raise InputError(
            f"the matrix of {kind} has {frames.shape[1]} columns, but the model has {width}{hint}"
        )
    with np.errstate(over="ignore"):  # a double below the range of a float is as good as -inf
        return np.require(frames, np.float32, ["C_CONTIGUOUS", "ALIGNED"])


def unpadded(batch: ArrayLike, lengths: ArrayLike | None) -> list[Array]:
    """The matrices of utterances × frames × outputs, each cut to its length."""
    matrices = _as_array(batch, "scores")
    if matrices.ndim != 3:
        raise InputError(f"a batch must be utterances × frames × outputs, not of shape {matrices.shape}")
    count, most, _ = matrices.shape
    ends = np.full(count, most) if lengths is None else _as_array(lengths, "lengths")
    if ends.shape != (count,) or not ((ends >= 0) & (ends <= most) & (ends == np.floor(ends))).all():
        hint = "; are frames its first axis?" if ends.shape == (most,) != (count,) else ""
        raise InputError(f"the lengths must be {count} whole numbers of frames, from 0 to {most}{hint}")
    return [matrix[: int(end)] for matrix, end in zip(matrices, ends, strict=True)]


def _as_array(numbers: Any, kind: str) -> Array:
    if hasattr(numbers, "detach"):  # a tensor of torch's, on any device and of any precision
        numbers = numbers.detach().float().cpu()
    try:
        array = np.asarray(numbers)
    except ValueError as error:
        raise InputError(f"the {kind} are not a matrix: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"the {kind} must be real numbers, not {array.dtype.name}")
    return array
