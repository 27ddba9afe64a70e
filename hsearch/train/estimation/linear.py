"""Estimates linear transforms: LDA, HLDA and MLLT for all speakers, and MLLR and constrained MLLR for one.

An affine transform is a matrix [output][input] with its offsets as one more column.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hsearch.blob import Array
from hsearch.scorers.gaussians import Gaussians
from hsearch.train.estimation.inner_loops import GaussianSums

_SWEEPS, _HLDA_ROUNDS = 10, 5
_TINY = 1e-9
_FEWEST_FRAMES_PER_FEATURE = 10  # with fewer, a full covariance is nearly singular


def apply_affine(transform: Array, rows: Array) -> Array:
    transform = transform.astype(rows.dtype)
    return np.asarray(rows @ transform[:, :-1].T + transform[:, -1])


@dataclass(eq=False)
class TransformSums:
    """Row i of an affine transform, w, scores w·linear[i] − w·quadratic[i]·w / 2."""

    count: float
    linear: Array
    quadratic: Array

    @classmethod
    def of(cls, inputs: Array, pulls: Array) -> Self:
        """`pulls` has, for each input, a weight for each dimension, and the targets times those."""
        extended = np.column_stack([inputs, np.ones(len(inputs), inputs.dtype)])
        quadratic = [(extended * weights[:, None]).T @ extended for weights in pulls[:, 0].T]
        count = np.count_nonzero(pulls[:, 0, 0])
        return cls(float(count), (pulls[:, 1].T @ extended).astype(float), np.array(quadratic, float))

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.count + other.count, self.linear + other.linear, self.quadratic + other.quadratic
        )

    def leaning_on_identity(self, frames: float) -> Self:
        """With a prior as strong as that many frames, so that little speech gives a transform near none."""
        diagonals = np.einsum("ijj->ij", self.quadratic) * frames / max(self.count, _TINY) + _TINY
        identity = np.eye(*diagonals.shape)
        quadratic = self.quadratic + diagonals[:, :, None] * np.eye(diagonals.shape[1])
        return type(self)(self.count, self.linear + diagonals * identity, quadratic)


def lda(class_counts: Array, class_sums: Array, scatter: Array, width: int) -> Array:
    """The `width` directions that best tell the classes apart, scaled to a variance of 1 within a class."""
    total, seen = class_counts.sum(), class_counts > 0
    of_means = (class_sums[seen].T / class_counts[seen]) @ class_sums[seen] / total
    mean = class_sums.sum(axis=0) / total
    within, between = scatter / total - of_means, of_means - np.outer(mean, mean)
    whitening = np.linalg.inv(np.linalg.cholesky(_regular(within)))
    _, directions = np.linalg.eigh(whitening @ between @ whitening.T)
    return np.asarray(directions[:, ::-1][:, :width].T @ whitening)


def hlda(products: Array, start: Array, smoothing: float) -> Array:
    """The projection, found from `start`, that makes the frames likeliest if each class has a diagonal
    Gaussian in its directions, and all classes share one in the others.

    `products` are from `class_products`. A covariance leans on the average as if on `smoothing` frames.
    """
    products, width = products[products[:, -1, -1] > 0], len(start)
    counts = products[:, -1, -1]
    total, scatters = _regular(_scatter(products.sum(axis=0)) / counts.sum()), _scatter(products)
    average = scatters.sum(axis=0) / counts.sum()
    covariances = _regular((scatters + smoothing * average) / (counts + smoothing)[:, None, None])
    transform = np.vstack([start, np.linalg.svd(start @ total)[2][width:]])
    for _ in range(_HLDA_ROUNDS):
        own, shared = transform @ covariances @ transform.T, transform @ total @ transform.T
        kept = np.tensordot(counts / np.einsum("cii->ic", own)[:width], own, axes=1)
        dropped = counts.sum() / np.diag(shared)[width:, None, None] * shared
        sums = TransformSums(counts.sum(), np.zeros_like(transform), np.concatenate([kept, dropped]))
        transform = _maximize_rows(sums) @ transform
    return transform[:width]


def mllt(sums: TransformSums, gaussians: Gaussians, gaussian_sums: GaussianSums) -> Array:
    """The square matrix, for features and means alike, under which diagonal covariances fit best."""
    width = gaussians.means.shape[1]
    if sums.count < _FEWEST_FRAMES_PER_FEATURE * width:
        return np.eye(width)
    totals = gaussian_sums.moments[:, 0]
    weights = 1 / (gaussians.variances * np.maximum(gaussian_sums.counts, _TINY)[:, None])
    of_means = np.array([(totals * column[:, None]).T @ totals for column in weights.T])
    scatter = _regular(sums.quadratic[:, :-1, :-1] - of_means)
    return _maximize_rows(TransformSums(sums.count, np.zeros(scatter.shape[:2]), scatter))


def constrained_mllr(sums: TransformSums, prior_frames: float = 200) -> Array:
    """The affine transform of the features that makes them likeliest, its change of volume included."""
    return (
        _maximize_rows(sums.leaning_on_identity(prior_frames)) if sums.count else np.eye(*sums.linear.shape)
    )


def mllr(gaussians: Gaussians, sums: GaussianSums, prior_frames: float) -> Array:
    """The affine transform of the means that makes the features likeliest."""
    counts = np.bincount(gaussians.densities, sums.counts, len(gaussians.means))
    pulls = np.stack(
        [counts[:, None] / gaussians.variances, sums.moments[:, 0] / gaussians.variances], axis=1
    )
    own = TransformSums.of(gaussians.means.astype(float), pulls)
    own.count = counts.sum()
    own = own.leaning_on_identity(prior_frames)
    return np.linalg.solve(own.quadratic, own.linear[..., None])[..., 0]


def _scatter(products: Array) -> Array:
    """About the mean."""
    sums, counts = products[..., :-1, -1:], products[..., -1:, -1:]
    return np.asarray(products[..., :-1, :-1] - sums @ sums.mT / counts)


def _regular(matrices: Array) -> Array:
    """Features that never vary, as in digital silence, would leave a covariance singular."""
    scale = np.einsum("...ii->...", matrices)[..., None, None] / matrices.shape[-1]
    return np.asarray(matrices + (1e-5 * scale + _TINY) * np.eye(matrices.shape[-1]))


def _maximize_rows(sums: TransformSums) -> Array:
    """Adds count × log |determinant| to the score. With the others fixed, the best row solves a quadratic."""
    width = len(sums.linear)
    transform, inverse = np.eye(*sums.linear.shape), np.eye(width)
    covariances = np.linalg.inv(sums.quadratic)
    centres = np.einsum("ijk,ik->ij", covariances, sums.linear)
    for row in list(range(width)) * _SWEEPS:
        cofactors = inverse[:, row]
        direction = covariances[row, :, :width] @ cofactors
        square, linear = cofactors @ direction[:width], cofactors @ centres[row, :width]
        step = (np.sqrt(linear**2 + 4 * square * sums.count) - linear) / (2 * square)
        best = centres[row] + step * direction
        change = (best - transform[row])[:width] @ inverse  # Sherman and Morrison's update of the inverse
        inverse = inverse - np.outer(cofactors, change / (1 + change[row]))
        transform[row] = best
    return transform
