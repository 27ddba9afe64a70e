"""Fits the weights that turn cues into confidences, and a trained model's threshold."""

from collections.abc import Sequence

import numpy as np

from hsearch.blob import Array
from hsearch.network.calibration import CUES, Weights

_RIDGE = 0.02
_NEWTON_STEPS = 30


def fitted_weights(cues: Array, is_right: Array, names: Sequence[str], ridge: float = _RIDGE) -> Weights:
    """Logistic regression on the named cues and the bias. The ridge is in units of each cue's spread."""
    names = ["bias", *names]
    columns = cues[:, [CUES.index(name) for name in names]].astype(float)
    stiffness = np.diag(ridge * columns.var(axis=0) + 1e-6)
    weights = np.zeros(len(names))
    for _ in range(_NEWTON_STEPS):
        chances = probability(columns @ weights)
        curvature = columns.T * (chances * (1 - chances)) @ columns + stiffness
        weights += np.linalg.solve(curvature, columns.T @ (is_right - chances) - stiffness @ weights)
    return {name: round(weight, 3) for name, weight in zip(names, weights.tolist(), strict=True)}


def probability(log_odds: Array) -> Array:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)
