"""The maximum-likelihood Gaussians as a function of the features, with its derivative.

Each frame keeps its memberships, its share in each Gaussian, however the features change.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.special import softmax

from hsearch.blob import Array
from hsearch.scorers.gaussians import Gaussians
from hsearch.train.estimation.inner_loops import GaussianSums
from hsearch.train.estimation.maximization import smoothed_variances

_LEAST_MEMBERSHIP = 0.01
_PRIOR_FRAMES = 0.1  # drawn from the starting Gaussians, for one that has no frames


def memberships(gaussians: Gaussians, features: Array, outputs: Array) -> sparse.csr_array:
    """[frame][Gaussian], given each frame's output or -1."""
    precisions, starts = 1 / gaussians.variances, gaussians.starts
    pulls = gaussians.means * precisions
    bases = np.log(gaussians.weights) + (np.log(precisions) - gaussians.means * pulls).sum(axis=1) / 2
    entries = [(np.zeros(0), np.zeros(0, int), np.zeros(0, int))]
    for output in np.unique(outputs[outputs >= 0]):
        frames = np.flatnonzero(outputs == output)
        own = slice(starts[output], starts[output] + gaussians.sizes[output])
        scores = bases[own] + features[frames] @ pulls[own].T - features[frames] ** 2 @ precisions[own].T / 2
        shares = softmax(scores, axis=1)
        rows, columns = np.nonzero(shares > _LEAST_MEMBERSHIP)
        entries.append((shares[rows, columns], frames[rows], columns + own.start))
    shares, frames, components = map(np.concatenate, zip(*entries, strict=True))
    return sparse.csr_array((shares, (frames, components)), (len(features), len(bases)), np.float32)


def sums_of(members: sparse.csr_array, features: Array) -> GaussianSums:
    moments = members.T @ np.hstack([features, features**2])
    return GaussianSums(members.sum(axis=0).astype(float), moments.reshape(len(moments), 2, -1).astype(float))


def feature_slopes(members: sparse.csr_array, features: Array, moment_slopes: Array) -> Array:
    """From the derivative by the moments of `sums_of` to that by its features."""
    by_powers = members @ moment_slopes.reshape(len(moment_slopes), -1)
    by_features, by_squares = np.hsplit(by_powers, 2)
    return np.asarray(by_features + 2 * features * by_squares)


class Refit:
    """`gaussians` are the likeliest for the sums, with variances smoothed as in all training."""

    def __init__(self, start: Gaussians, sums: GaussianSums, floor: Array, smoothing: float) -> None:
        self._counts, self._floor, self._smoothing = sums.counts[:, None] + _PRIOR_FRAMES, floor, smoothing
        means = (sums.moments[:, 0] + _PRIOR_FRAMES * start.means) / self._counts
        squares = (sums.moments[:, 1] + _PRIOR_FRAMES * (start.variances + start.means**2)) / self._counts
        variances = smoothed_variances(self._counts, squares - means**2, floor, smoothing)
        weights = self._counts[:, 0] / start.output_totals(self._counts[:, 0])
        self.gaussians = replace(start, means=means, variances=variances, weights=weights)

    def moment_slopes(self, signed: GaussianSums) -> Array:
        """The derivative of an objective by the moments that these were fitted to.

        `signed` sums frames under these Gaussians, each times the derivative by its log likelihood.
        """
        means, variances, counts = self.gaussians.means, self.gaussians.variances, signed.counts[:, None]
        totals, squares = signed.moments.transpose(1, 0, 2)
        by_means = (totals - counts * means) / variances
        spreads = (squares - 2 * means * totals + counts * means**2) / variances
        by_variances = (spreads - counts) / (2 * variances) * (variances > self._floor)
        # A Gaussian's scatter enters its own variance, and through the average all the others.
        leaning = by_variances / (self._counts + self._smoothing)
        by_squares = leaning + self._smoothing * leaning.sum(axis=0) / self._counts.sum()
        return np.stack([by_means / self._counts - 2 * means * by_squares, by_squares], axis=1)
