"""MMI and MPE training: the passes over the lattices of the training data, and the recipes' stages."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import iadd
from typing import Self

import numpy as np

from hsearch.blob import Array
from hsearch.errors import HsearchWarning
from hsearch.scorers.gaussians import Gaussians
from hsearch.train.competitors import Criterion, signed_occupancies
from hsearch.train.discriminative.lattices import Lattices, Lesson
from hsearch.train.discriminative.omission import Omission
from hsearch.train.estimation.inner_loops import Accumulator, GaussianSums
from hsearch.train.estimation.maximization import extended_baum_welch
from hsearch.train.shards import Shard
from hsearch.train.stages import Stage
from hsearch.train.trainer import Trainer

MMI = Criterion("mmi", acoustic_scale=1 / 16, boost=0.5, smoothing=10)
MPE = Criterion("mpe", acoustic_scale=1 / 16, boost=0.5, smoothing=3)

_MOST_ITERATIONS, _PATIENCE = 10, 3
_LEAST_SHARE = 1e-3
_JITTER, _JITTER_FRAMES = 0.85, 20  # in a Gaussian's standard deviations; and about a syllable


@dataclass(eq=False)
class _Sums:
    gained: GaussianSums
    lost: GaussianSums
    right_phones: float
    phone_count: int

    def __iadd__(self, other: Self) -> Self:
        self.gained += other.gained
        self.lost += other.lost
        self.right_phones += other.right_phones
        self.phone_count += other.phone_count
        return self

    @property
    def accuracy(self) -> float:
        return self.right_phones / max(self.phone_count, 1)


class Discrimination:
    """Extended Baum-Welch from the trainer's present Gaussians, on lattices that those make."""

    def __init__(self, trainer: Trainer) -> None:
        self._trainer, self._start = trainer, trainer.parameters.gaussians
        self._lattices = Lattices(trainer)

    def iterations(self, criterion: Criterion) -> Iterator[tuple[float, Gaussians]]:
        """Without end: the expected accuracy that an iteration began with, and the Gaussians so far.

        Those are the average of the later half of the updates, which evens out their jitter.
        """
        trainer, gaussians = self._trainer, self._start
        random, floor = np.random.default_rng(trainer.options.seed), trainer.parameters.variance_floor
        deviations = np.sqrt(gaussians.variances.mean(axis=0))
        updated: list[Gaussians] = []
        while True:
            heard = ((shard, _jittered(own, deviations, random)) for shard, own in trainer.features())
            sums = self._summed(gaussians, criterion, heard)
            update = partial(extended_baum_welch, gaussians, sums.gained, sums.lost, self._start, floor)
            # Variances overfit far sooner than means, here as in maximum-likelihood training.
            variances = update(criterion.smoothing + trainer.options.smoothing).variances
            gaussians = replace(update(criterion.smoothing), variances=variances)
            updated.append(gaussians)
            yield sums.accuracy, _average(updated[len(updated) // 2 :])

    def rehearse(self, criterion: Criterion) -> int:
        """How many iterations suit the held-out speakers best. The trainer's Gaussians stay as they are.

        That is the highest expected accuracy among those that add no word errors beyond chance.
        """
        models, iterations = [self._start], self.iterations(criterion)
        accuracies = [self._held_out_accuracy(self._start)]
        while len(models) <= min(_MOST_ITERATIONS, accuracies.index(max(accuracies)) + _PATIENCE):
            models.append(next(iterations)[1])
            accuracies.append(self._held_out_accuracy(models[-1]))
        allowed = self._lattices.tolerated_errors(self._start)
        ranked = sorted(range(len(models)), key=lambda count: -accuracies[count])
        return next(
            count for count in ranked if not count or self._lattices.held_out_errors(models[count]) <= allowed
        )

    def train(self, criterion: Criterion, count: int) -> None:
        """Give the trainer the Gaussians of `count` iterations from the start."""
        own, iterations = self._trainer.parameters, self.iterations(criterion)
        own.gaussians = self._start
        for _ in range(count):
            accuracy, own.gaussians = next(iterations)
            self._trainer.record(len(own.gaussians.weights), accuracy)

    def _held_out_accuracy(self, gaussians: Gaussians) -> float:
        """The plain MPE objective, whatever the criterion. It goes into the history."""
        heard = self._trainer.features(self._trainer.data.held_out_shards)
        accuracy = self._summed(gaussians, replace(MPE, boost=0), heard).accuracy
        self._trainer.record(len(gaussians.weights), accuracy)
        return accuracy

    def _summed(
        self, gaussians: Gaussians, criterion: Criterion, heard: Iterator[tuple[Shard, Array]]
    ) -> _Sums:
        task, lattices = partial(_sum_lessons, gaussians, criterion), self._lattices
        work = ((lattices.omission(shard), features, lattices.lessons(shard)) for shard, features in heard)
        nothing = task((Omission.nothing(gaussians), np.zeros(0), []))  # there may be no held-out shard
        total: _Sums = reduce(iadd, self._trainer.data.map(task, work), nothing)
        return total


def _average(models: list[Gaussians]) -> Gaussians:
    means, variances = np.mean([(own.means, own.variances) for own in models], axis=0)
    return replace(models[0], means=means, variances=variances)


def _jittered(features: Array, deviations: Array, random: np.random.Generator) -> Array:
    """Each stretch is shifted at random, so that near misses become errors to learn from."""
    shifts = random.normal(0, _JITTER * deviations, (len(features) // _JITTER_FRAMES + 1, len(deviations)))
    return np.asarray(features + shifts.astype(np.float32).repeat(_JITTER_FRAMES, axis=0)[: len(features)])


def _sum_lessons(
    gaussians: Gaussians, criterion: Criterion, shard: tuple[Omission, Array, list[Lesson]]
) -> _Sums:
    """The lessons are scored as if the Gaussians had not heard them, so their errors are a new speaker's."""
    omission, all_features, lessons = shard
    gained, lost = (Accumulator(omission.applied(gaussians)) for _ in range(2))
    right_phones, phone_count = 0.0, 0
    for _, span, competitors in lessons:
        features = all_features[span]
        accuracy, occupancies = signed_occupancies(competitors, features, gained, criterion)
        gained.add(features, occupancies[occupancies["share"] > _LEAST_SHARE])
        occupancies["share"] *= -1
        lost.add(features, occupancies[occupancies["share"] > _LEAST_SHARE])
        right_phones += accuracy
        phone_count += int(competitors.phone_count)
    return _Sums(omission.undone(gained.sums), omission.undone(lost.sums), right_phones, phone_count)


def why_not_kept(trainer: Trainer) -> str:
    if trainer.trials():
        return "did not help on held-out speech"
    return "needs held-out speech, and the data has too few usable utterances to spare any"


def rehearsal_of(criterion: Criterion) -> Stage:
    """It precedes `all_speakers`, since speakers whom the Gaussians have heard cannot tell when to stop."""

    def rehearsal(trainer: Trainer) -> None:
        if trainer.trials():
            trainer.parameters.rehearsed = Discrimination(trainer).rehearse(criterion)

    return rehearsal


def mmi(trainer: Trainer) -> None:
    _perform(trainer, MMI)


def mpe(trainer: Trainer) -> None:
    _perform(trainer, MPE)


def _perform(trainer: Trainer, criterion: Criterion) -> None:
    if count := trainer.parameters.rehearsed:
        Discrimination(trainer).train(criterion, count)
    else:
        message = f"{criterion.name} {why_not_kept(trainer)}, so the model is that of the recipe tri"
        warnings.warn(message, HsearchWarning, stacklevel=2)
