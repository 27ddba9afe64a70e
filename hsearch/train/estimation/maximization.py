"""New Gaussians from their sums, and more of them by splitting."""

import numpy as np

from hsearch.blob import Array
from hsearch.scorers.gaussians import Gaussians
from hsearch.train.estimation.inner_loops import GaussianSums

_VARIANCE_FLOOR = 0.01  # of the variance of all frames
_STAY_LIMITS = 0.05, 0.95
_LEAST_COUNT = 1e-3
_LEAST_COUNT_TO_KEEP = 3
_FRAMES_FOR_A_GAUSSIAN = 20
_SIZE_POWER = 0.3  # sizes grow far more slowly than occupancies, or silence would take most Gaussians
_SPLIT_DEVIATIONS = 0.2
_INERTIA = 2.0


def variance_floor(counts: Array, moments: Array) -> Array:
    mean, square = moments.sum(axis=0) / counts.sum()
    return np.asarray(np.maximum(_VARIANCE_FLOOR * (square - mean**2), 1e-6))


def self_loops(states: list[str], stays: Array, occupancies: Array) -> dict[str, float]:
    """The outputs of one untied state share a self-loop. `states` has each output's."""
    names, numbers = np.unique(states, return_inverse=True)
    rows = zip(names.tolist(), np.bincount(numbers, stays), np.bincount(numbers, occupancies), strict=True)
    return {name: float(np.clip(stayed / frames, *_STAY_LIMITS)) for name, stayed, frames in rows if frames}


def single_gaussians(counts: Array, moments: Array, floor: Array, smoothing: float) -> Gaussians:
    """One for each row of sums. A row with no frames gets the mean and variance of them all."""
    mean, square = moments.sum(axis=0) / counts.sum()
    everything = (
        np.tile(mean, (len(counts), 1)),
        np.tile(np.maximum(square - mean**2, floor), (len(counts), 1)),
    )
    flat = Gaussians(*everything, np.ones(len(counts)), np.ones(len(counts), int))
    return reestimated(flat, GaussianSums(counts, moments), floor, smoothing)


def smoothed_variances(counts: Array, likeliest: Array, floor: Array, smoothing: float) -> Array:
    """Each leans on the average one as if on `smoothing` frames. `counts` is a column."""
    average = (counts * likeliest).sum(axis=0) / counts.sum()
    return np.asarray(np.maximum((counts * likeliest + smoothing * average) / (counts + smoothing), floor))


def reestimated(old: Gaussians, sums: GaussianSums, floor: Array, smoothing: float) -> Gaussians:
    """The likeliest Gaussians, but for their smoothed variances.

    A variance stays between its old value and the likeliest, so the likelihood cannot fall.
    """
    seen = (sums.counts > _LEAST_COUNT)[:, None]
    counts = np.maximum(sums.counts, _LEAST_COUNT)[:, None]
    means = np.where(seen, sums.moments[:, 0] / counts, old.means)
    likeliest = np.where(seen, sums.moments[:, 1] / counts - means**2, old.variances)
    smoothed = smoothed_variances(counts, likeliest, floor, smoothing)
    variances = smoothed.clip(np.minimum(likeliest, old.variances), np.maximum(likeliest, old.variances))
    weights = counts[:, 0] / old.output_totals(counts[:, 0])
    return Gaussians(means, variances, weights, old.sizes)


def extended_baum_welch(
    old: Gaussians, gained: GaussianSums, lost: GaussianSums, prior: Gaussians, floor: Array, smoothing: float
) -> Gaussians:
    """Means and variances that move toward the `gained` frames and away from the `lost` ones.

    I-smoothing adds `smoothing` frames drawn from the `prior`. Each Gaussian also leans on its old self, as
    if on twice the frames that it lost, or twice those that keep its variances positive if that is more.
    """
    counts = (gained.counts - lost.counts)[:, None]
    sums, squares = (gained.moments - lost.moments).transpose(1, 0, 2)
    # Moments about the old means make the bound on the inertia a plain quadratic.
    shifts = prior.means - old.means
    squares = (
        squares - 2 * old.means * sums + counts * old.means**2 + smoothing * (prior.variances + shifts**2)
    )
    sums = sums - counts * old.means + smoothing * shifts
    counts = counts + smoothing
    spreads = squares / old.variances
    least = (np.sqrt((spreads - counts) ** 2 + 4 * sums**2 / old.variances) - spreads - counts) / 2
    inertia = _INERTIA * np.maximum(lost.counts, least.max(axis=1))[:, None] + _LEAST_COUNT
    steps = sums / (counts + inertia)
    variances = (squares + inertia * old.variances) / (counts + inertia) - steps**2
    return Gaussians(old.means + steps, np.maximum(variances, floor), old.weights, old.sizes)


def split(old: Gaussians, occupancies: Array, total: int, random: np.random.Generator) -> Gaussians:
    """Toward `total` Gaussians: the heaviest of each output split once, and the starved ones are dropped."""
    outputs = old.outputs
    ranks = np.empty(len(outputs), int)
    ranks[np.lexsort((-old.weights, outputs))] = np.arange(len(outputs)) - old.starts[outputs]
    counts = old.weights * occupancies[outputs]
    kept = (counts >= _LEAST_COUNT_TO_KEEP) | (ranks == 0)
    shares = occupancies**_SIZE_POWER
    wanted = np.minimum(np.rint(total * shares / shares.sum()), occupancies // _FRAMES_FOR_A_GAUSSIAN)
    lacking = wanted - np.bincount(outputs, kept)
    copies = kept * np.where((ranks < lacking[outputs]) & (counts >= _FRAMES_FOR_A_GAUSSIAN), 2, 1)

    parents = np.repeat(np.arange(len(copies)), copies)
    sides = np.where(np.diff(parents, prepend=-1) > 0, 1, -1) * (copies[parents] == 2)
    steps = _SPLIT_DEVIATIONS * np.sqrt(old.variances) * random.choice([-1, 1], old.means.shape)
    weights = old.weights[parents] / copies[parents]
    weights /= np.bincount(outputs[parents], weights)[outputs[parents]]
    means = old.means[parents] + sides[:, None] * steps[parents]
    return Gaussians(means, old.variances[parents], weights, np.bincount(outputs[parents]))
