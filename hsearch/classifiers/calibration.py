"""The sigmoid from an SVM's distances to posteriors."""

import numpy as np

from hsearch.blob import Array
from hsearch.classifiers.logistic import find_mode

_USUAL_SIGMOID = np.array([2.0, 0.0])  # the margins lie at posteriors of 12% and 88%
_PULL_TO_USUAL = 0.1
_PULL_TO_COMMON = 4.0
_MOST_POOLED = 200_000


def fit_sigmoids(distances: Array, positive: Array, known: Array) -> Array:
    """A slope and an intercept for each class, from arrays of [row][class]. Only `known` entries count.

    Each class is drawn toward the sigmoid of all classes, which is what a class with few held-out rows gets.
    """
    rows = slice(_MOST_POOLED // distances.shape[1] + 1)
    pooled = known[rows]
    common = _fit_sigmoid(distances[rows][pooled], positive[rows][pooled], _USUAL_SIGMOID, _PULL_TO_USUAL)
    columns = zip(distances.T, positive.T, known.T, strict=True)
    return np.array(
        [_fit_sigmoid(values[kept], truth[kept], common, _PULL_TO_COMMON) for values, truth, kept in columns]
    )


def _fit_sigmoid(distances: Array, positive: Array, expected: Array, pull: float) -> Array:
    design = np.stack([distances, np.ones(len(distances))], axis=1)
    return find_mode(design, positive, design @ expected, np.full(2, pull), np.zeros(2)).weights + expected
