"""One vector of fixed length for a segment of any length."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hsearch.errors import InputError, ModelError
from hsearch.native import call, ffi, lib


def part_count(context: int) -> int:
    """How many means a composite vector holds."""
    if context not in range(lib.HS_MAX_SEGMENT_CONTEXT + 1):
        raise ModelError(f"the context must be 0 to {lib.HS_MAX_SEGMENT_CONTEXT} frames, not {context}")
    return 5 if context else 3


def composite_vectors(
    features: ArrayLike, starts: ArrayLike, ends: ArrayLike, context: int = 0
) -> NDArray[np.float32]:
    """A row for each segment [start, end) of frames × features.

    It holds the means of three parts in proportion 3-4-3; with `context`, the means of that many frames
    before and after the segment; and last the log of its duration in frames.
    """
    frames = np.require(features, np.float32, ["C_CONTIGUOUS", "ALIGNED"])
    if frames.ndim != 2:
        raise InputError(f"the features must be frames × features, not of shape {frames.shape}")
    firsts, lasts = _frame_numbers(starts), _frame_numbers(ends)
    if len(firsts) != len(lasts):
        raise InputError(f"there are {len(firsts)} starts, but {len(lasts)} ends")
    vectors = np.empty((len(firsts), part_count(context) * frames.shape[1] + 1), np.float32)
    source, target = ffi.from_buffer("float[]", frames), ffi.from_buffer("float[]", vectors)
    borders = ffi.from_buffer("int32_t[]", firsts), ffi.from_buffer("int32_t[]", lasts)
    call(lib.hs_composite_vectors, source, *frames.shape, *borders, len(vectors), context, target)
    return vectors


def _frame_numbers(borders: ArrayLike) -> NDArray[np.int32]:
    given = np.asarray(borders)
    if given.ndim != 1 or given.dtype.kind not in "iuf" or not (given == given.astype(np.int32)).all():
        raise InputError("the starts and the ends must be lists of frame numbers")
    return given.astype(np.int32)
