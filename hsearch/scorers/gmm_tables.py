"""Lays Gaussian mixtures out for the C scorer; csrc/scorers/gmm_kernels.h describes the tables."""

import math
from dataclasses import dataclass

import numpy as np

from hsearch.blob import Array, Blob, pack
from hsearch.errors import ModelError
from hsearch.scorers.gmm_densities import GROUP, density_tables
from hsearch.simd import MAX_LANES

_MOST_STREAMS = 6
_MOST_DENSITIES = 4096

# Scaled, weights lie within 2^±19, so the product of all streams' sums stays in the range of a float.
_WEIGHT_SCALE = 2.0**19
_LEAST_WEIGHT = 2.0**-38


@dataclass(frozen=True, eq=False)
class Mixtures:
    """A senone's score is the sum, over the streams, of the log of a weighted sum of likelihoods.

    The streams take consecutive runs of the features. Only the four likeliest densities of the senone's
    codebook count, and none counts as less likely than `clamp` nats below the stream's best in any codebook.
    """

    means: list[Array]  # for each stream, [codebook][density][dimension]
    variances: list[Array]  # likewise
    weights: Array  # [senone][stream][density]
    codebooks: Array  # [senone]
    clamp: float = math.inf
    pause_depth: float = 0  # as in `hs_scorer`

    def __post_init__(self) -> None:
        shapes = [stream.shape for stream in self.means]
        if not 0 < len(shapes) <= _MOST_STREAMS or shapes[0][1] > _MOST_DENSITIES:
            raise ModelError(
                f"mixtures may have {_MOST_STREAMS} streams of {_MOST_DENSITIES} densities at most"
            )
        if shapes != [stream.shape for stream in self.variances] or len({shape[:2] for shape in shapes}) > 1:
            raise ModelError("the means and the variances differ in shape")
        if self.weights.shape != (expected := (len(self.codebooks), len(shapes), shapes[0][1])):
            raise ModelError(f"the weights have the shape {self.weights.shape}, not {expected}")
        if not np.isin(self.codebooks, range(shapes[0][0])).all():
            raise ModelError(f"a senone's codebook must be one of the {shapes[0][0]}")
        if not all((stream > 0).all() for stream in self.variances):
            raise ModelError("the variances must be positive")


def make_tables(mixtures: Mixtures) -> Blob:
    streams = list(map(density_tables, mixtures.means, mixtures.variances, strict=True))
    widths = [means.shape[2] for means in mixtures.means]
    codebook_count, density_count = streams[0].order.shape
    counts = (sum(widths), len(mixtures.codebooks), codebook_count, len(streams), density_count)
    offset = sum(stream.offset - math.log(_WEIGHT_SCALE) for stream in streams)

    weights = np.pad(mixtures.weights.astype(np.float32), [(0, 0), (0, 0), (0, GROUP)])
    orders = np.stack([stream.order for stream in streams], axis=1)
    panels = _panels(mixtures.codebooks)
    return pack(
        {
            "gmm": np.array([(counts, mixtures.clamp, offset, mixtures.pause_depth)], "5i4, f4, f4, f4"),
            "stream_widths": np.array(widths, np.int32),
            **{
                name: np.concatenate([own.arrays[name].ravel() for own in streams])
                for name in streams[0].arrays
            },
            "panels": panels,
            "weights": _panel_weights(
                np.take_along_axis(weights, orders[mixtures.codebooks], axis=2), panels
            ),
        }
    )


def _panels(codebooks: Array) -> Array:
    """Rows of a codebook and two strips, each a first senone and a count."""
    starts = np.flatnonzero(np.diff(codebooks, prepend=-1)).tolist()
    strips: dict[int, list[tuple[int, int]]] = {}
    for start, end in zip(starts, [*starts[1:], len(codebooks)], strict=True):
        run = [(first, min(MAX_LANES, end - first)) for first in range(start, end, MAX_LANES)]
        strips.setdefault(int(codebooks[start]), []).extend(run)
    rows = []
    for codebook, own in sorted(strips.items()):
        own.sort(key=lambda strip: -strip[1])  # narrow vectors skip what both strips of a panel leave empty
        rows += [(codebook, *low, *high) for low, high in zip(own[::2], [*own[1::2], (0, 0)], strict=False)]
    return np.array(rows, np.int32)


def _panel_weights(weights: Array, panels: Array) -> Array:
    """Words of [panel][stream][density][lane], each holding two weights with 8 significant bits."""
    scaled = np.maximum(weights, _LEAST_WEIGHT) * _WEIGHT_SCALE
    senones = np.minimum(panels[:, 1::2].T[..., None] + np.arange(MAX_LANES), len(weights) - 1)
    first, second = scaled.view(np.uint32)[senones]
    low_half = (first + 0x8000) >> 16
    # The low half will be read as part of the second weight's mantissa, so rounding allows for it.
    words: Array = (second - low_half + 0x8000) & 0xFFFF0000 | low_half
    return np.moveaxis(words, 1, -1)
