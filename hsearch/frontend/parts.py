"""The parts that a feature transform is built from. csrc/frontend/transform_kernels.c applies them.

Here each has its table and its derivative. A slope is the derivative of some objective by an array, and has
that array's shape. `inputs` has an array [frame][width] for each source of the part.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from hsearch.blob import Array
from hsearch.native import lib
from hsearch.simd import padded_rows


class Part(ABC):
    kind: ClassVar[int]
    reach = 0  # the frames on each side that an output depends on

    @abstractmethod
    def width(self, widths: Sequence[int]) -> int | None:
        """That of its output, or None if it cannot take sources of these widths."""

    @abstractmethod
    def source_slopes(self, source: int, inputs: Sequence[Array], output: Array, slopes: Array) -> Array:
        """From the slopes of the output to those of `inputs[source]`."""

    def table(self) -> Array:
        """Rows of weights, each with a column for each output."""
        return np.zeros((0, 0))

    def packed(self) -> Array:
        return padded_rows(self.table()).ravel()


@dataclass(frozen=True, eq=False)
class Trainable(Part):
    weights: Array

    @abstractmethod
    def weight_slopes(self, inputs: Sequence[Array], slopes: Array) -> Array: ...


@dataclass(frozen=True, eq=False)
class Splice(Part):
    """A frame and `reach` frames on each side, in the order of time."""

    reach: int = 1
    kind = lib.HS_PART_SPLICE

    def width(self, widths: Sequence[int]) -> int | None:
        return (2 * self.reach + 1) * widths[0] if len(widths) == 1 and self.reach >= 0 else None

    def source_slopes(self, source: int, inputs: Sequence[Array], output: Array, slopes: Array) -> Array:
        total = np.zeros_like(inputs[0])
        for offset, own in enumerate(np.hsplit(slopes, 2 * self.reach + 1)):
            total[offset : offset + len(own)] += own
        return total


class Projection(Trainable):
    """`weights` is [output][input]."""

    kind = lib.HS_PART_AFFINE

    def width(self, widths: Sequence[int]) -> int | None:
        return len(self.weights) if self.weights.shape[1:] == tuple(widths) and len(widths) == 1 else None

    def table(self) -> Array:
        return np.vstack([self.weights.T, np.zeros(len(self.weights))])

    def source_slopes(self, source: int, inputs: Sequence[Array], output: Array, slopes: Array) -> Array:
        return np.asarray(slopes @ self.weights.astype(slopes.dtype))

    def weight_slopes(self, inputs: Sequence[Array], slopes: Array) -> Array:
        return np.asarray(slopes.T @ inputs[0])


class SpeakerTransform(Trainable):
    """Constrained MLLR. `weights` is square, with the offsets as one more column."""

    kind = lib.HS_PART_AFFINE

    def width(self, widths: Sequence[int]) -> int | None:
        return widths[0] if len(widths) == 1 and self.weights.shape == (widths[0], widths[0] + 1) else None

    def table(self) -> Array:
        return self.weights.T

    def source_slopes(self, source: int, inputs: Sequence[Array], output: Array, slopes: Array) -> Array:
        return np.asarray(slopes @ self.weights[:, :-1].astype(slopes.dtype))

    def weight_slopes(self, inputs: Sequence[Array], slopes: Array) -> Array:
        return np.column_stack([slopes.T @ inputs[0], slopes.sum(axis=0)])


@dataclass(frozen=True, eq=False)
class Posteriors(Part):
    """How likely a frame is to come from each Gaussian of a mixture. Those below 0.0001 become 0."""

    means: Array  # [region][input]
    variances: Array  # likewise
    priors: Array  # [region]
    kind = lib.HS_PART_POSTERIORS

    def width(self, widths: Sequence[int]) -> int | None:
        fits = self.means.shape == self.variances.shape == (*self.priors.shape, *widths)
        is_positive = (self.variances > 0).all() and (self.priors > 0).all()
        return len(self.priors) if fits and is_positive and len(widths) == self.priors.ndim == 1 else None

    def table(self) -> Array:
        scales = np.sqrt(0.5 / self.variances)
        bases = np.log(self.priors) + np.log(scales).sum(axis=1)
        return np.vstack([scales.T, -(scales * self.means).T, bases])

    def source_slopes(self, source: int, inputs: Sequence[Array], output: Array, slopes: Array) -> Array:
        by_scores = output * (slopes - (output * slopes).sum(axis=1, keepdims=True))
        pulls = by_scores @ (self.means / self.variances) - inputs[0] * (by_scores @ (1 / self.variances))
        return np.asarray(pulls, slopes.dtype)


class Mixing(Trainable):
    """The sum of several projections of the second source, each times its share in the first.

    `weights` is [projection][output][input]. Shares of 0 cost no time.
    """

    kind = lib.HS_PART_MIXING

    def width(self, widths: Sequence[int]) -> int | None:
        fits = self.weights.ndim == 3 and self.weights.shape[::2] == tuple(widths)
        return self.weights.shape[1] if fits else None

    def table(self) -> Array:
        return np.concatenate(self.weights.transpose(0, 2, 1))

    def source_slopes(self, source: int, inputs: Sequence[Array], output: Array, slopes: Array) -> Array:
        shares, frames = inputs
        backward = (slopes @ matrix for matrix in self.weights.astype(slopes.dtype))
        if source == 0:
            return np.column_stack([(own * frames).sum(axis=1) for own in backward])
        return np.asarray(sum(own * share[:, None] for own, share in zip(backward, shares.T, strict=True)))

    def weight_slopes(self, inputs: Sequence[Array], slopes: Array) -> Array:
        shares, frames = inputs
        found = np.empty(self.weights.shape, slopes.dtype)
        for number, share in enumerate(np.ascontiguousarray(shares.T)):
            rows = np.flatnonzero(share)
            found[number] = (slopes[rows] * share[rows, None]).T @ frames[rows]
        return found


@dataclass(frozen=True, eq=False)
class Sum(Part):
    """Of two sources."""

    kind = lib.HS_PART_SUM

    def width(self, widths: Sequence[int]) -> int | None:
        return widths[0] if len(widths) == 2 and widths[0] == widths[1] else None

    def source_slopes(self, source: int, inputs: Sequence[Array], output: Array, slopes: Array) -> Array:
        return slopes


PARTS = {own.__name__: own for own in (Splice, Projection, SpeakerTransform, Posteriors, Mixing, Sum)}
