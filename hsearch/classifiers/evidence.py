"""Constructive maximization of a sparse logistic model's marginal likelihood, or evidence.

Each weight has a Gaussian prior with a variance of its own; a basis function with variance 0 is out of the
model. Around the posterior's mode the problem is one of weighted regression, in which the best variance of
one function, given the rest, has a closed form (Tipping and Faul's fast method). A round takes three steps:

1. Rate all candidates with one matrix product, and put the most promising on a short list with those in use.
2. Add, re-estimate and delete on that list, in C, at a cost that does not depend on the number of rows.
3. Find the new mode. If the evidence fell, the approximation was trusted too far: retry with fewer changes.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dtrtri

from hsearch.blob import Array
from hsearch.classifiers.logistic import Mode, find_mode
from hsearch.native import ffi, lib

_BIAS_VARIANCE = 100.0
_SHORT_LIST = 48
_FIRST_CHANGES = 4
_MOST_CHANGES = 256
_MOST_ROUNDS = 200
_LEAST_CURVATURE = 1e-5  # of the largest; a row that is classified more surely has no say in the short list


@dataclass(frozen=True)
class SparseFit:
    chosen: Array
    variances: Array
    weights: Array
    bias: float
    log_evidences: list[float]  # after each round


@dataclass(frozen=True)
class _Model:
    """The bias comes first in `variances`, `design` and the mode, and is not among the `chosen`."""

    chosen: Array
    variances: Array
    design: Array  # [function][row]
    mode: Mode


def maximize_evidence(
    basis: Array, positive: Array, offsets: Array, max_chosen: int, tolerance: float
) -> SparseFit:
    """`basis` is [candidate][row], and `offsets` are added to the rows' log odds."""
    design, variances = np.ones((1, len(positive))), np.array([_BIAS_VARIANCE])
    model = _Model(
        np.zeros(0, int),
        variances,
        design,
        find_mode(design.T, positive, offsets, 1 / variances, np.zeros(1)),
    )
    log_evidences = [model.mode.log_evidence]
    allowed = _FIRST_CHANGES
    for _ in range(_MOST_ROUNDS):
        short_list = _ShortList(model, basis, max_chosen - len(model.chosen))
        while allowed:
            changes, variances, weights = short_list.improve(allowed, max_chosen, tolerance)
            if changes:
                kept = np.flatnonzero(variances)
                design = short_list.design[kept]
                mode = find_mode(design.T, positive, offsets, 1 / variances[kept], weights[kept])
                if mode.log_evidence > model.mode.log_evidence:
                    break
            allowed = changes // 2
        else:
            break
        model = _Model(short_list.candidates[kept[1:] - 1], variances[kept], design, mode)
        log_evidences.append(mode.log_evidence)
        allowed = min(2 * allowed, _MOST_CHANGES)
    weights = model.mode.weights
    return SparseFit(model.chosen, model.variances[1:], weights[1:], weights[0], log_evidences)


class _ShortList:
    """The functions in use and the most promising others, as the regression around the mode sees them."""

    def __init__(self, model: _Model, basis: Array, room: int) -> None:
        mode = model.mode
        whitener = np.tril(dtrtri(mode.factor, lower=True)[0])
        newcomers = _promising(model, basis, whitener)[: _SHORT_LIST if room else 0]
        self.candidates = np.concatenate([model.chosen, newcomers])
        self.design = np.concatenate([model.design, basis[newcomers]])
        self._variances = np.concatenate([model.variances, np.zeros(len(newcomers))])
        used = len(model.variances)
        scaled = self.design * np.sqrt(mode.curvatures)
        gram = scaled @ scaled.T
        explained = whitener @ gram[:used]
        self._sparsities = gram - explained.T @ explained
        self._qualities = self.design @ mode.residuals
        # For the functions in use, these equal forms avoid a difference of nearly equal numbers.
        self._sparsities[:used] = whitener.T @ explained / model.variances[:, None]
        self._sparsities[:, :used] = self._sparsities[:used].T
        self._qualities[:used] = mode.weights / model.variances

    def improve(self, allowed: int, max_chosen: int, tolerance: float) -> tuple[int, Array, Array]:
        """How many changes were made, the new variances, and the regression's weights."""
        arrays = _, qualities, variances = (
            self._sparsities.copy(),
            self._qualities.copy(),
            self._variances.copy(),
        )
        buffers = (ffi.from_buffer("double[]", array) for array in arrays)
        changes = lib.hs_relevance_improve(*buffers, len(variances), allowed, max_chosen, tolerance)
        return changes, variances, variances * qualities


def _promising(model: _Model, basis: Array, whitener: Array) -> Array:
    """The candidates that would raise the evidence, best first."""
    mode = model.mode
    curvatures = mode.curvatures.astype(np.float32)
    curvatures[curvatures < _LEAST_CURVATURE * curvatures.max()] = 0
    explained = basis @ ((whitener @ model.design) * curvatures).astype(np.float32).T
    whole = np.einsum("ij,ij,j->i", basis, basis, curvatures)
    sparsities = np.maximum(whole - np.einsum("ij,ij->i", explained, explained), 1e-6 * whole + 1e-20)
    ratios = (basis @ mode.residuals.astype(np.float32)) ** 2 / sparsities
    ratios[model.chosen] = 0
    return np.argsort(-ratios, kind="stable")[: np.count_nonzero(ratios > 1)]
