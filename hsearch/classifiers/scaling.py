"""How much each dimension counts in a kernel."""

import numpy as np
from sklearn.preprocessing import StandardScaler

from hsearch.blob import Array

_SHARES = 1e-4, 0.99  # so that no dimension vanishes, and none silences the rest


def class_means(inputs: Array, labels: Array) -> Array:
    sums = np.stack([np.bincount(labels, column) for column in inputs.T], axis=1)
    return np.asarray(sums / np.bincount(labels).clip(1)[:, None], np.float32)


def shift_and_scale(inputs: Array, labels: Array, fisher: bool) -> tuple[Array, Array]:
    """To mean 0 and variance 1. With `fisher` that is the average, and telling dimensions get more."""
    scaler = StandardScaler().fit(inputs)
    shift, scale = scaler.mean_, 1 / scaler.scale_
    if fisher:
        squares = ((class_means(inputs, labels) - shift) * scale) ** 2
        between = np.average(squares, axis=0, weights=np.bincount(labels)).clip(*_SHARES)
        # In units of the spread within classes, weighted by the root of Fisher's ratio.
        variances = np.sqrt(between / (1 - between)) / (1 - between)
        scale *= np.sqrt(variances / variances.mean())
    return shift.astype(np.float32), scale.astype(np.float32)
