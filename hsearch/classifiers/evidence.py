"""Constructive maximization of a sparse logistic model's marginal likelihood, or evidence.

Each weight has a Gaussian prior with a variance of its own; a basis function with variance 0 is out of the
model. Around the posterior's mode the problem is one of weighted regression, in which the best variance of
one function, given the rest, has a closed form (Tipping and Faul's fast method). A round takes three steps:

1. Rate all candidates with one matrix product, and put the most promising on a short list with those in use.
2. Add, re-estimate and delete on that list, in C, at a cost that does not depend on the number of rows.
3. Find the new mode. If the evidence fell, the approximation was trusted too far: retry with fewer changes.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from hsearch.blob import Array
from hsearch.classifiers.logistic import Mode, find_mode
from hsearch.native import ffi, lib

_BIAS_VARIANCE = 100.0
_SHORT_LIST = 48
_FIRST_CHANGES = 4
_MOST_CHANGES = 256
_MOST_ROUNDS = 200
_RATING_ROWS = 1000
_ROUNDING, _TINY = 1e-6, 1e-20  # of single precision


class Limits(NamedTuple):
    max_chosen: int
    max_variance: float
    tolerance: float  # the least gain in log evidence that is worth a change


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


def maximize_evidence(basis: Array, positive: Array, offsets: Array, limits: Limits) -> SparseFit:
    """`basis` is [row][candidate], and `offsets` are added to the rows' log odds."""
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
        short_list = _ShortList(model, basis, limits.max_chosen - len(model.chosen))
        while allowed:
            changes, variances, weights = short_list.improve(allowed, limits)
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
        newcomers = _promising(model, basis)[: _SHORT_LIST if room else 0]
        self.candidates = np.concatenate([model.chosen, newcomers])
        self.design = np.concatenate([model.design, basis[:, newcomers].T])
        self._variances = np.concatenate([model.variances, np.zeros(len(newcomers))])
        used = len(model.variances)
        columns = self.design @ (self.design[used:] * mode.curvatures).T
        gram = np.block([[mode.hessian, columns[:used]], [columns.T]])
        explained = whitener @ gram[:used]
        self._sparsities = gram - explained.T @ explained
        self._qualities = self.design @ mode.residuals
        # For the functions in use, these equal forms avoid a difference of nearly equal numbers.
        self._sparsities[:used] = whitener.T @ explained / model.variances[:, None]
        self._sparsities[:, :used] = self._sparsities[:used].T
        self._qualities[:used] = mode.weights / model.variances

    def improve(self, allowed: int, limits: Limits) -> tuple[int, Array, Array]:
        """How many changes were made, the new variances, and the regression's weights."""
        arrays = _, qualities, variances = (
            self._sparsities.copy(),
            self._qualities.copy(),
            self._variances.copy(),
        )
        buffers = (ffi.from_buffer("double[]", array) for array in arrays)
        changes = lib.hs_relevance_improve(*buffers, len(variances), allowed, *limits)
        return changes, variances, variances * qualities


def _promising(model: _Model, basis: Array) -> Array:
    """The candidates, best first. Their sparsities are estimated from rows drawn by curvature."""
    curvatures = model.mode.curvatures
    share = curvatures.sum() / _RATING_ROWS
    rows = np.flatnonzero(np.diff(np.floor(curvatures.cumsum() / share), prepend=0))
    roots = np.sqrt(np.maximum(curvatures[rows], share))
    design, scaled = model.design[:, rows] * roots, basis[rows] * roots[:, None].astype(np.float32)
    factor = dpotrf(design @ design.T + np.diag(1 / model.variances), lower=True)[0]
    explained = (dtrtri(factor, lower=True)[0] @ design).astype(np.float32) @ scaled
    whole = np.einsum("ij,ij->j", scaled, scaled)
    sparsities = np.maximum(whole - np.einsum("ij,ij->j", explained, explained), _ROUNDING * whole + _TINY)
    ratios = (model.mode.residuals.astype(np.float32) @ basis) ** 2 / sparsities
    ranked = np.argsort(-ratios, kind="stable")
    return ranked[~np.isin(ranked, model.chosen)]
