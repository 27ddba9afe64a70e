"""What the search needs from any scorer."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hsearch.blob import Blob
from hsearch.errors import HsearchError, InputError
from hsearch.native import call, ffi
from hsearch.simd import chosen_simd


class Attachment:
    """A scorer as one decoder uses it. `pointer` is an `hs_scorer *`, valid while this object lives."""

    def __init__(self, pointer: Any, *kept_alive: object) -> None:
        self.pointer = pointer
        self._kept_alive = kept_alive

    def reraise(self) -> None:
        """After the scorer has reported a failure, raise the Python exception behind it, if there is one."""


def attach_tables(init: Any, blob: Blob, *options: object) -> Attachment:
    """One of the C core's scorers. `options` are the arguments between its blob and its instruction set."""
    tables, scorer = ffi.from_buffer(blob), ffi.new("hs_scorer *")
    call(init, tables, len(tables), *options, chosen_simd(), scorer)
    return Attachment(ffi.gc(scorer, lambda own: own.release(own.payload)), tables)


class Scorer(ABC):
    """Gives each frame of features a natural-log score for each output. Decoders may share one."""

    feature_count: int
    """0 if any will do; whoever calls the scorer then sets `pointer.feature_count` of its attachment."""

    output_count: int

    longest_segment = 0
    """In frames, if it scores whole segments and not single frames."""

    @abstractmethod
    def attach(self, exact: bool = False) -> Attachment:
        """Make the scratch memory for one decoder. `exact` forbids approximations."""

    def __call__(self, features: ArrayLike, *, exact: bool = False) -> NDArray[np.float32]:
        """Score a matrix of frames × features."""
        if self.longest_segment:
            raise HsearchError("this scorer scores segments, not frames")
        frames = np.require(features, np.float32, ["C_CONTIGUOUS", "ALIGNED"])
        if frames.ndim != 2 or self.feature_count not in (0, frames.shape[1]):
            raise InputError(
                f"the scorer takes frames × {self.feature_count or 'features'}, not {frames.shape}"
            )
        if not np.isfinite(frames).all():
            raise InputError("the features hold NaN or infinity")
        scores = np.empty((len(frames), self.output_count), np.float32)
        attachment = self.attach(exact)
        scorer = attachment.pointer
        scorer.feature_count = frames.shape[1]
        source, target = ffi.from_buffer("float[]", frames), ffi.from_buffer("float[]", scores)
        if len(frames) and scorer.score(scorer.payload, source, len(frames), target):
            attachment.reraise()
            raise HsearchError("the scorer reported a failure")
        return scores
