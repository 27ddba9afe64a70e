"""Logistic regression under a Gaussian prior, by Newton's method."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dposv
from scipy.special import expit

from hsearch.blob import Array

_CLOSE_ENOUGH = 1e-3  # nats that a further step may still promise
_MOST_STEPS = 50
_STEP_SIZES = 0.5 ** np.arange(30)


@dataclass(frozen=True)
class Mode:
    """The most probable weights, and the Gaussian that approximates the posterior around them."""

    weights: Array
    residuals: Array  # for each row, its target less its probability
    curvatures: Array  # for each row, p (1 − p)
    hessian: Array  # of the log likelihood, negated
    factor: Array  # the lower Cholesky factor of the posterior's precision
    log_evidence: float  # the marginal likelihood, by Laplace's approximation


def find_mode(design: Array, positive: Array, offsets: Array, precisions: Array, start: Array) -> Mode:
    """The log odds are design @ weights + offsets. The weights' priors have mean 0 and these precisions."""
    signs = np.where(positive, 1.0, -1.0)

    def evaluate(weights: Array) -> tuple[Array, float]:
        margins = signs * (design @ weights + offsets)
        log_likelihood = (np.minimum(margins, 0) - np.log1p(np.exp(-abs(margins)))).sum()
        return margins, log_likelihood - precisions @ weights**2 / 2

    weights = start
    margins, log_posterior = evaluate(weights)
    for steps_left in reversed(range(_MOST_STEPS)):
        misses = expit(-margins)
        residuals, curvatures = signs * misses, misses * (1 - misses)
        scaled = design * np.sqrt(curvatures)[:, None]
        hessian = scaled.T @ scaled
        gradient = residuals @ design - precisions * weights
        factor, step, _ = dposv(hessian + np.diag(precisions), gradient, lower=True)
        if gradient @ step / 2 < _CLOSE_ENOUGH or not steps_left:
            break
        for size in _STEP_SIZES:
            margins, reached = evaluate(weights + size * step)
            if reached >= log_posterior:
                break
        weights, log_posterior = weights + size * step, reached
    log_evidence = log_posterior + np.log(precisions).sum() / 2 - np.log(factor.diagonal()).sum()
    return Mode(weights, residuals, curvatures, hessian, factor, float(log_evidence))
