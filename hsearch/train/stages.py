"""The stages that train Gaussian mixtures. A stage is a function of a trainer; reports show its name."""

from collections.abc import Callable

import numpy as np

from hsearch.train.estimation.inner_loops import Search
from hsearch.train.projection_steps import estimate_hlda, estimate_lda, estimate_mllt
from hsearch.train.speaker_steps import estimate_speakers, estimate_warps
from hsearch.train.trainer import Trainer

Stage = Callable[[Trainer], None]

# From a flat start, sharp occupancies would lock in the first guesses; these scales sharpen them slowly.
_ANNEALING = 0.1, 0.1, 0.1, 0.1, 0.15, 0.15, 0.2, 0.2, 0.3, 0.5
_PERTURBATIONS = [0.93, 1.07]
_FEW_UTTERANCES = 300  # enough for those first iterations, which are the slowest


def flat(trainer: Trainer) -> None:
    trainer.flat_start()
    if trainer.options.perturb:
        trainer.perturb(_PERTURBATIONS)
    every = len(trainer.data.graphs) // max(_FEW_UTTERANCES, 10 * len(trainer.design.topologies)) or 1
    for scale in _ANNEALING:
        trainer.reestimate(Search(acoustic_scale=scale, beam=60), every)
    trainer.reestimate()


def bootstrap(trainer: Trainer) -> None:
    """Just enough mixtures for an alignment to grow trees on."""
    _grow(trainer, 4 * len(trainer.parameters.labels), 4)


def mixtures(trainer: Trainer) -> None:
    _grow(trainer, _budget(trainer), 10)


def tied(trainer: Trainer) -> None:
    trainer.tie(trainer.align(trainer.options.context))
    trainer.reestimate()


def lda_mllt(trainer: Trainer) -> None:
    alignment = trainer.align(trainer.options.context)
    estimate_lda(trainer, alignment)
    trainer.tie(alignment)
    if trainer.options.hlda:
        estimate_hlda(trainer)
    for _ in range(3):
        estimate_mllt(trainer)


def all_speakers(trainer: Trainer) -> None:
    trainer.tune()
    _grow(trainer, _budget(trainer), 3)


def adaptive(trainer: Trainer) -> None:
    if trainer.options.vtln:
        estimate_warps(trainer)
        trainer.reestimate()
    fit_speakers(trainer, rounds=3)


def fit_speakers(trainer: Trainer, rounds: int) -> None:
    for _ in range(rounds):
        estimate_speakers(trainer)
        trainer.reestimate()
        trainer.reestimate()


TRI_SYSTEM: list[Stage] = [flat, bootstrap, tied, mixtures]
LDA_SYSTEM: list[Stage] = [flat, bootstrap, tied, lda_mllt, mixtures]


def _budget(trainer: Trainer) -> int:
    """4,000 Gaussians for 40 minutes of speech, and 16 times as many for 100 times as much."""
    return trainer.options.gaussians or round(4000 * (trainer.data.frame_count / 240_000) ** 0.6)


def _grow(trainer: Trainer, total: int, iterations: int) -> None:
    """The last iteration has no split before it."""
    for size in np.geomspace(len(trainer.parameters.gaussians.weights), total, iterations)[1:]:
        trainer.split(round(size))
        trainer.reestimate()
    trainer.reestimate()
