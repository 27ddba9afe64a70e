"""The MPE objective as a function of a feature transform, under Gaussians that are fitted to its features."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hsearch.blob import Array
from hsearch.files import writing
from hsearch.frontend.parts import SpeakerTransform
from hsearch.frontend.transform import Transform
from hsearch.scorers.gaussians import Gaussians
from hsearch.train.competitors import Criterion, signed_occupancies
from hsearch.train.discriminative.lattices import Lattices, Lesson
from hsearch.train.estimation.expectation import adapted_features, best_outputs
from hsearch.train.estimation.inner_loops import Accumulator, GaussianSums
from hsearch.train.rdt.refitting import Refit, feature_slopes, memberships, sums_of
from hsearch.train.shards import Shard
from hsearch.train.trainer import Trainer

_MOST_GROUPS = 16
_LEAST_SHARE = 1e-4

Slopes = dict[str, Array]  # the derivative by the weights of each trained part


class _GroupSums(NamedTuple):
    """The arrays of a `GaussianSums` for each group."""

    counts: Array
    moments: Array


class _Direct(NamedTuple):
    right_phones: float
    phone_count: float
    signed: GaussianSums
    slopes: Slopes


@dataclass(frozen=True, eq=False)
class _Passes:
    """Those over one shard. All that goes in and out can be sent to another process."""

    transform: Transform
    speakers: Mapping[str, Array]
    trained: Collection[str]

    def features(self, shard: Shard) -> Array:
        return adapted_features(shard, shard.transformed(self.transform), self.speakers)

    def sums(self, shard: Shard, members: sparse.csr_array) -> GaussianSums:
        return sums_of(members, self.features(shard))

    def direct(
        self, criterion: Criterion, shard: Shard, lessons: list[Lesson], gaussians: Gaussians
    ) -> _Direct:
        """With the Gaussians held still."""
        mixtures, accuracies = Accumulator(gaussians), []
        lesson_of = {lesson.utterance: lesson for lesson in lessons}

        def slopes_of(speaker: Shard, _: slice, features: Array) -> Array:
            slopes = np.zeros_like(features)
            for utterance, span in speaker.spans():
                if lesson := lesson_of.get(utterance):
                    own = features[span]
                    accuracy, cells = signed_occupancies(lesson.competitors, own, mixtures, criterion)
                    accuracies.append(accuracy)
                    pulls = mixtures.add(own, cells[np.abs(cells["share"]) > _LEAST_SHARE], with_pulls=True)
                    slopes[span] = pulls[:, 1] - pulls[:, 0] * own
            return slopes

        slopes = self._backpropagated(shard, slopes_of)
        phone_count = sum(float(lesson.competitors.phone_count) for lesson in lessons)
        return _Direct(sum(accuracies), phone_count, mixtures.sums, slopes)

    def indirect(self, shard: Shard, members: sparse.csr_array, moment_slopes: Array) -> Slopes:
        """Through the Gaussians that this shard's frames help to make."""
        return self._backpropagated(
            shard, lambda _, span, own: feature_slopes(members[span], own, moment_slopes)
        )

    def no_slopes(self) -> Slopes:
        return {name: np.zeros(self.transform.weights(name).shape) for name in self.trained}

    def _backpropagated(self, shard: Shard, slopes_of: Callable[[Shard, slice, Array], Array]) -> Slopes:
        """`slopes_of` takes a speaker's part of the shard, its place and its features."""
        found = self.no_slopes()
        for speaker, span in shard.speaker_spans():
            if span.start == span.stop:
                continue
            part, transform = shard.of(speaker), self.transform
            if speaker in self.speakers:
                transform = transform.then(SpeakerTransform(self.speakers[speaker]))
            rows, places = part.padded(transform.reach)
            values = transform.values(rows)
            slopes = np.zeros_like(values[transform.output])
            slopes[places] = slopes_of(part, span, values[transform.output][places])
            _add(found, transform.backpropagate(values, slopes, self.trained))
        return found


class FeatureAccuracy:
    """The expected phone accuracy of the training data, near the trainer's present transform and Gaussians.

    Gaussians make few errors on the frames that made them, and unlike those on a stranger. So the shards form
    groups, and each group is scored by Gaussians that are fitted to the others. Warped copies of the speakers
    are always scored, but Gaussians are fitted to them only with the option `perturb`.
    """

    def __init__(self, trainer: Trainer, lattices: Lattices, criterion: Criterion) -> None:
        self._trainer, self._lattices, self._criterion = trainer, lattices, criterion
        self._start, self._shards = trainer.parameters.gaussians, trainer.shards()
        count = len(self._shards)
        # Neighbours share a group, since a speaker may fill several shards.
        self._groups = np.arange(count) * min(count, _MOST_GROUPS) // count
        self._files = [trainer.work / f"memberships-{number}.npz" for number in range(count)]
        passes = self._passes(trainer.front_end().transform)
        for path, shard in zip(self._files, self._fitted(), strict=True):
            features = passes.features(shard)
            outputs = best_outputs(shard, features, trainer.data.graphs, self._start)
            with writing(path):
                sparse.save_npz(path, memberships(self._start, features, outputs), compressed=False)
        self._latest: tuple[Transform, _GroupSums] | None = None

    def __call__(self, transform: Transform, trained: Collection[str]) -> tuple[float, Slopes]:
        """The expected number of right phones, and its derivative by the weights of the `trained` parts."""
        passes = self._passes(transform, trained)
        by_group = self._group_sums(passes)
        refits = [
            self._refit(sums) for sums in map(GaussianSums, *map(_of_the_others, by_group), strict=True)
        ]
        right_phones, moment_slopes, slopes = 0.0, np.zeros_like(by_group.moments), passes.no_slopes()

        gaussians = [refits[group].gaussians for group in self._groups]
        outcomes = self._direct(passes, self._shards, gaussians, self._criterion)
        for group, direct in zip(self._groups, outcomes, strict=True):
            right_phones += direct.right_phones
            moment_slopes[group] += refits[group].moment_slopes(direct.signed)
            _add(slopes, direct.slopes)

        by_shard = map(_of_the_others(moment_slopes).astype(np.float32).__getitem__, self._groups)
        for indirect in self._trainer.data.map(passes.indirect, self._fitted(), self._members(), by_shard):
            _add(slopes, indirect)
        return right_phones, {name: self._criterion.acoustic_scale * own for name, own in slopes.items()}

    def gaussians(self, transform: Transform) -> Gaussians:
        """Those that fit all the groups under a transform."""
        counts, moments = self._group_sums(self._passes(transform))
        return self._refit(GaussianSums(counts.sum(axis=0), moments.sum(axis=0))).gaussians

    def held_out(self, transform: Transform) -> float:
        """The accuracy of the held-out speakers under those Gaussians, with no boost."""
        shards, plain = self._trainer.data.held_out_shards, replace(self._criterion, boost=0)
        outcomes = list(
            self._direct(self._passes(transform), shards, [self.gaussians(transform)] * len(shards), plain)
        )
        return sum(own.right_phones for own in outcomes) / max(sum(own.phone_count for own in outcomes), 1)

    def _passes(self, transform: Transform, trained: Collection[str] = ()) -> _Passes:
        return _Passes(transform, self._trainer.parameters.speakers, trained)

    def _direct(
        self, passes: _Passes, shards: list[Shard], gaussians: list[Gaussians], criterion: Criterion
    ) -> Iterator[_Direct]:
        lessons = map(self._lattices.lessons, shards)
        return self._trainer.data.map(
            partial(passes.direct, criterion), map(Shard.loaded, shards), lessons, gaussians
        )

    def _fitted(self) -> Iterator[Shard]:
        takes_copies = self._trainer.options.perturb
        return (shard.part(lambda own: takes_copies or own.perturbation == 1) for shard in self._shards)

    def _members(self) -> Iterator[sparse.csr_array]:
        return map(sparse.load_npz, self._files)

    def _group_sums(self, passes: _Passes) -> _GroupSums:
        """The latest are kept, since each iteration is judged on the transform that it evaluated last."""
        if self._latest and self._latest[0] is passes.transform:
            return self._latest[1]
        size, width = self._start.means.shape
        counts = np.zeros((self._groups[-1] + 1, size))
        moments = np.zeros((*counts.shape, 2, width))
        by_shard = self._trainer.data.map(passes.sums, self._fitted(), self._members())
        for group, sums in zip(self._groups, by_shard, strict=True):
            counts[group] += sums.counts
            moments[group] += sums.moments
        self._latest = passes.transform, _GroupSums(counts, moments)
        return self._latest[1]

    def _refit(self, sums: GaussianSums) -> Refit:
        return Refit(
            self._start, sums, self._trainer.parameters.variance_floor, self._trainer.options.smoothing
        )


def _of_the_others(by_group: Array) -> Array:
    """For each group, the sum over all the others. A single group stands in for them."""
    return np.asarray(by_group.sum(axis=0) - by_group if len(by_group) > 1 else by_group)


def _add(total: Slopes, more: Slopes) -> None:
    for name, own in more.items():
        total[name] += own
