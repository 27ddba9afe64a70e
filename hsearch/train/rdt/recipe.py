"""Trains the region-dependent transform under MPE by L-BFGS, alone or with the speakers' transforms."""

import warnings
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from hsearch.blob import Array
from hsearch.errors import HsearchWarning
from hsearch.frontend.parts import Mixing
from hsearch.frontend.transform import Transform
from hsearch.train.competitors import Criterion
from hsearch.train.discriminative.lattices import Lattices
from hsearch.train.discriminative.passes import why_not_kept
from hsearch.train.rdt.feature_accuracy import FeatureAccuracy
from hsearch.train.rdt.regions import TRAINED, with_regions
from hsearch.train.stages import LDA_SYSTEM, Stage, adaptive, all_speakers, fit_speakers
from hsearch.train.trainer import Trainer

CRITERION = Criterion("mpe", acoustic_scale=1 / 16, boost=0.5, smoothing=0)

_BEAM = 140
_MOST_ITERATIONS, _PATIENCE = 12, 4
_WARPS = [0.9, 1.1]  # copies of the speakers bring errors to learn from
_PENALTY = 0.25  # in phones, for each squared unit of change, so more speech may change the weights further
_FIRST_STEP = 5.0  # in the same units
_RIDGE = 0.01
_SAMPLE_FRAMES = 50_000


class Units:
    """A change of a transform's trained weights, as a vector whose directions all move the features alike.

    Neighbouring frames are nearly equal, and some regions are rare, so raw weights would stall L-BFGS.
    """

    def __init__(self, transform: Transform, values: Mapping[str, Array], deviations: Array) -> None:
        self._transform = transform
        self.trained = [name for name in TRAINED if name in transform.nodes]
        self.size = sum(transform.weights(name).size for name in self.trained)
        self._scales, self._whitenings = {}, {}
        for name in self.trained:
            node = transform.nodes[name]
            self._whitenings[name] = _whitening(values[node.sources[-1]])
            self._scales[name] = deviations[:, None]
            if isinstance(node.part, Mixing):
                uses = np.square(values[node.sources[0]]).mean(axis=0)
                self._scales[name] = deviations[:, None] / np.sqrt(len(uses) * uses + _RIDGE)[:, None, None]

    def transform(self, point: Array) -> Transform:
        weights = {}
        for name in self.trained:
            present = self._transform.weights(name)
            own, point = np.split(point, [present.size])
            weights[name] = present + self._scales[name] * own.reshape(present.shape) @ self._whitenings[name]
        return self._transform.with_weights(weights)

    def slopes(self, by_weights: Mapping[str, Array]) -> Array:
        return np.concatenate(
            [self._scales[name] * by_weights[name] @ self._whitenings[name].T for name in self.trained],
            axis=None,
        )


def _whitening(rows: Array) -> Array:
    """The matrix that leaves them uncorrelated, and of about length 1."""
    products = (rows.T @ rows).astype(float) / len(rows)
    sizes = np.sqrt(np.diag(products) + _RIDGE**2 * np.diag(products).mean())
    spreads, directions = np.linalg.eigh(products / np.outer(sizes, sizes))
    return np.asarray((directions / np.sqrt(len(sizes) * (spreads + _RIDGE))).T / sizes)


class _Candidate(NamedTuple):
    accuracy: float  # of the held-out speakers
    transform: Transform


def improve_transform(trainer: Trainer) -> bool:
    """One run of L-BFGS, through the speakers' transforms if there are any. Returns whether it gained.

    The trainer gets the iteration with the highest held-out accuracy among those that add no held-out
    word errors beyond chance, and Gaussians that fit it.
    """
    if not trainer.trials():
        return False
    own, lattices = trainer.parameters, Lattices(trainer, _BEAM, lenient=True)
    objective, before = FeatureAccuracy(trainer, lattices, CRITERION), (own.transform, own.gaussians)
    allowed = lattices.tolerated_errors(own.gaussians)
    start, *later = _candidates(trainer, objective)
    for accuracy, transform in sorted(later, key=lambda candidate: -candidate.accuracy):
        if accuracy <= start.accuracy:
            break
        own.transform, own.gaussians = transform, objective.gaussians(transform)
        if lattices.held_out_errors(own.gaussians) <= allowed:
            return True
    own.transform, own.gaussians = before
    return False


def _candidates(trainer: Trainer, objective: FeatureAccuracy) -> list[_Candidate]:
    """The start and each iteration, until the held-out speakers gain no more."""
    units, found = _units(trainer), list[_Candidate]()

    @lru_cache(maxsize=1)  # the objective reuses its sums if it is given the very same transform
    def transform_at(point: bytes) -> Transform:
        return units.transform(np.frombuffer(point))

    def cost(steps: Array) -> tuple[float, Array]:
        point = _FIRST_STEP * steps  # L-BFGS begins with a step of length 1
        right_phones, slopes = objective(transform_at(point.tobytes()), units.trained)
        value = _PENALTY * float(point @ point) / 2 - right_phones
        return value, _FIRST_STEP * (_PENALTY * point - units.slopes(slopes))

    def judge(intermediate_result: OptimizeResult) -> None:
        transform = transform_at((_FIRST_STEP * intermediate_result.x).tobytes())
        found.append(_Candidate(objective.held_out(transform), transform))
        trainer.record(len(trainer.parameters.gaussians.weights), found[-1].accuracy)
        if np.argmax([candidate.accuracy for candidate in found]) + _PATIENCE < len(found):
            raise StopIteration

    start = np.zeros(units.size)
    judge(OptimizeResult(x=start))
    limits = {"maxiter": _MOST_ITERATIONS, "maxfun": 2 * _MOST_ITERATIONS, "ftol": 0, "gtol": 0}
    minimize(cost, start, method="L-BFGS-B", jac=True, callback=judge, options=limits)
    return found


def _units(trainer: Trainer) -> Units:
    """For the trainer's transform, which gets its regions here if it is still linear."""
    transform, shards = trainer.front_end().transform, trainer.shards()
    share = _SAMPLE_FRAMES // len(shards)

    def sample(transform: Transform) -> dict[str, Array]:
        by_shard = [
            {
                name: rows[:: len(rows) // share + 1].copy()
                for name, rows in transform.values(shard.padded(transform.reach)[0]).items()
            }
            for shard in shards
            if shard.starts[-1]
        ]
        return {name: np.concatenate([own[name] for own in by_shard]) for name in transform.names}

    if transform.nodes.keys().isdisjoint(TRAINED):
        options = trainer.options
        transform = with_regions(
            transform, options.regions, sample(transform)[transform.output], options.seed
        )
    return Units(transform, sample(transform), np.sqrt(trainer.parameters.gaussians.variances.mean(axis=0)))


def rdt(trainer: Trainer) -> None:
    """It precedes `all_speakers`, since speakers whom the Gaussians have heard cannot tell when to stop."""
    usual = trainer.parameters.perturbations
    trainer.perturb(usual or _WARPS)
    if not improve_transform(trainer):
        _warn(trainer)
    trainer.perturb(usual)


def adapted_rdt(trainer: Trainer) -> None:
    """Fits the speakers, trains the transform beneath theirs, and returns to Gaussians for any speaker."""
    own = trainer.parameters
    general = own.gaussians
    with trainer.in_stage(adaptive.__name__):
        fit_speakers(trainer, rounds=2)
    own.first_pass = None
    if not improve_transform(trainer):
        _warn(trainer)
    own.gaussians, own.speakers = general, {}
    with trainer.in_stage("mixtures"):
        trainer.reestimate()
        trainer.reestimate()


def _warn(trainer: Trainer) -> None:
    message = f"training the transform {why_not_kept(trainer)}, so it stays as it was"
    warnings.warn(message, HsearchWarning, stacklevel=3)


def stages(recipe: str, procedure: str) -> list[Stage]:
    if recipe == "rdt":
        return [*LDA_SYSTEM, rdt, all_speakers]
    rounds = {"fixed": [rdt], "alternating": [rdt, adapted_rdt], "simplified": [adapted_rdt]}
    return [*LDA_SYSTEM, *rounds[procedure], all_speakers, adaptive]
