"""Which rows a class is trained on, against all the others."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from hsearch.blob import Array
from hsearch.classifiers.scaling import class_means

_BLIND_SHARE = 0.25  # of the negatives are drawn evenly, for where the linear guide is wrong
_RIDGE = 1e-3


@dataclass(frozen=True)
class Sample:
    rows: Array
    positive: Array  # for each row, whether it is of the class
    offsets: Array  # for each row, what sampling has added to the log odds at that spot
    hardness: Array  # for each row, how much it looks like the class


class Sampler:
    """Keeps a class's first rows, and draws the negatives that look like it, as a linear guide judges.

    Each row draws its lot once for all classes, so that they choose the same rows where they can. The rows
    must come in random order: a row's place is its lot.
    """

    def __init__(self, inputs: Array, labels: Array, max_per_class: int | None, max_negatives: int | None):
        self.inputs, self.labels = inputs, labels
        self._max_negatives = max_negatives or len(labels)
        counts = np.bincount(labels)
        places = np.empty(len(labels))
        places[np.argsort(labels, kind="stable")] = np.arange(len(labels)) - np.repeat(
            counts.cumsum() - counts, counts
        )
        self._lots = (places + 0.5) / counts[labels]
        self._kept_shares = np.minimum(1, (max_per_class or len(labels)) / counts.clip(1))
        self.balanced = np.flatnonzero(self._lots < self._kept_shares[labels])
        self._guide = _LinearGuide(inputs, labels, counts)

    def draw(self, label: int, balanced: bool = False) -> Sample:
        """With `balanced`, the negatives too come from the rows that their own class keeps."""
        rows = self.balanced if balanced else slice(None)
        positive, lots = self.labels[rows] == label, self._lots[rows]
        if balanced:
            lots = lots / self._kept_shares[self.labels[rows]]
        hardness = np.exp(self._guide.log_posteriors(label, rows).clip(-60) / 2, dtype=np.float64)
        chances = _chances(hardness, ~positive, self._max_negatives)
        kept_share = 1 if balanced else self._kept_shares[label]
        margins = lots - np.where(positive, kept_share, chances)
        margins[np.where(positive, np.inf, margins).argmin()] = -1  # one negative at the least
        drawn = np.flatnonzero(margins < 0)
        offsets = np.log(kept_share / chances[drawn])
        return Sample(self.balanced[drawn] if balanced else drawn, positive[drawn], offsets, hardness[drawn])


def _chances(hardness: Array, negative: Array, wanted: int) -> Array:
    """The chance of a negative at each row's spot to be drawn, such that about `wanted` are."""
    if negative.sum() <= wanted:
        return np.ones(len(hardness))
    appeal = (1 - _BLIND_SHARE) * hardness / hardness[negative].mean() + _BLIND_SHARE
    # Were the k most appealing certain, the rest would share wanted − k. The right k scales them most.
    ranked = np.sort(appeal[negative])
    rest = ranked.cumsum()[::-1][:wanted]
    return np.asarray(np.minimum(1, appeal * ((wanted - np.arange(wanted)) / rest).max()))


class _LinearGuide:
    """Gaussian classes with one covariance."""

    def __init__(self, inputs: Array, labels: Array, counts: Array) -> None:
        self._inputs = inputs
        means = class_means(inputs, labels)
        residuals = inputs - means[labels]
        covariance = (residuals.T @ residuals).astype(np.float64) / len(inputs)
        covariance += _RIDGE * (inputs.var(axis=0).mean() or 1) * np.eye(len(covariance))
        self._weights = np.linalg.solve(covariance, means.T).T.astype(np.float32)
        self._biases = np.log(counts.clip(1)) - (self._weights * means).sum(axis=1) / 2
        blocks = np.array_split(inputs, len(inputs) // 4096 + 1)
        self._totals = np.concatenate(
            [logsumexp(block @ self._weights.T + self._biases, axis=1) for block in blocks]
        )

    def log_posteriors(self, label: int, rows: Array | slice) -> Array:
        logits = self._inputs[rows] @ self._weights[label] + self._biases[label]
        return np.asarray(logits - self._totals[rows]).clip(max=0)
