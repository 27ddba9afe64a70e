"""Mel-frequency cepstra and the features made from them."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hsearch.blob import Array
from hsearch.errors import InputError, ModelError
from hsearch.frontend.projections import statics, with_accelerations
from hsearch.frontend.settings import MfccSettings
from hsearch.frontend.tables import make_tables
from hsearch.frontend.transform import Transform
from hsearch.native import call, create, ffi, lib
from hsearch.simd import chosen_simd

NORMALIZATIONS = {
    "none": lib.HS_NORMALIZE_NONE,
    "utterance": lib.HS_NORMALIZE_UTTERANCE,
    "running": lib.HS_NORMALIZE_RUNNING,
}


class FrontEnd:
    """Turns mono samples at `rate`, with a full scale of 1, into features. Threads may share one.

    The features are the cepstra with deltas and accelerations, unless a `transform` says otherwise. An array
    of hsearch.frontend.projections stands for a linear one.
    """

    def __init__(self, settings: MfccSettings, transform: Transform | Array | None = None) -> None:
        if transform is None:
            transform = with_accelerations(settings.cepstrum_count)
        self.transform = transform if isinstance(transform, Transform) else Transform.of(transform)
        if self.transform.input_width != settings.cepstrum_count:
            raise ModelError(f"the transform must take {settings.cepstrum_count} cepstra")
        self.settings = settings
        self.rate = settings.rate
        self.frame_rate = settings.rate / settings.hop
        self.feature_count = self.transform.width
        self.blob = make_tables(settings, self.transform)
        self.blob.flags.writeable = False

    def features(self, samples: ArrayLike) -> NDArray[np.float32]:
        """The features of a whole utterance, one row a frame."""
        return FeatureStream(self, self.settings.normalization).feed(samples, last=True)

    def cepstra(self, samples: ArrayLike) -> NDArray[np.float32]:
        """The cepstra before any normalization, one row a frame."""
        plain = replace(self.settings, normalization="none", normalize_variance=False)
        return FrontEnd(plain, statics(plain.cepstrum_count)).features(samples)

    def listen(self, blocks: Iterable[Array]) -> Array:
        """Digital silence, and less than one whole window of samples, give no frames."""
        stream = FeatureStream(self, self.settings.normalization)
        pieces, sample_count, extremes = [], 0, set()
        for block in filter(len, blocks):
            pieces.append(stream.feed(block))
            sample_count += len(block)
            extremes |= {block.min(), block.max()}
        rest = stream.feed([], last=True)
        if sample_count < self.settings.window_size or len(extremes) < 2:
            return rest[:0]
        return np.concatenate([*pieces, rest]) if any(map(len, pieces)) else rest


class FeatureStream:
    """One utterance at a time, in chunks of any size. A running mean lets frames out before the end."""

    def __init__(self, front_end: FrontEnd, normalization: str = "running") -> None:
        tables = ffi.from_buffer(front_end.blob)
        self._handle = create(
            "hs_frontend", tables, len(tables), NORMALIZATIONS[normalization], chosen_simd()
        )
        self._feature_count = front_end.feature_count

    def feed(self, samples: ArrayLike, *, last: bool = False) -> NDArray[np.float32]:
        """The frames that these samples complete. After the last samples, a new utterance begins."""
        mono = np.require(samples, np.float32, ["C_CONTIGUOUS", "ALIGNED"])
        if mono.ndim != 1:
            raise InputError(
                f"the front end takes one channel of samples, not an array of shape {mono.shape}"
            )
        call(lib.hs_frontend_feed, self._handle, ffi.from_buffer("float[]", mono), len(mono))
        if last:
            call(lib.hs_frontend_finish, self._handle)
        features = np.empty((lib.hs_frontend_ready(self._handle), self._feature_count), np.float32)
        lib.hs_frontend_read(self._handle, ffi.from_buffer("float[]", features), len(features))
        if last:
            lib.hs_frontend_reset(self._handle)
        return features
