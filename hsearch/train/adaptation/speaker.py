"""Fits a front end and Gaussians to one speaker, given which state each of the speaker's frames is in."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from hsearch.blob import Array
from hsearch.frontend.mfcc import FrontEnd
from hsearch.frontend.parts import SpeakerTransform
from hsearch.models.model import Model
from hsearch.result.result import Node, Result
from hsearch.scorers.gaussians import Gaussians
from hsearch.train.estimation import linear
from hsearch.train.estimation.inner_loops import Accumulator, sure_occupancies

_WARPS = [0.88, 0.91, 0.94, 0.97, 1.0, 1.03, 1.06, 1.09, 1.12]
UTTERANCES_FOR_A_WARP = 20
_CMLLR_ROUNDS = 3
_MLLR_PRIOR_FRAMES = 200
_MAP_FRAMES_FOR_MEANS, _MAP_FRAMES_FOR_WEIGHTS = 10, 50
_LEAST_CONFIDENCE = 0.7


class Heard(NamedTuple):
    """An utterance, with the states of those of its frames that can be trusted."""

    samples: Array
    occupancies: Array


def occupancies_of(result: Result, model: Model) -> Array:
    """The best path's states. If the result has a lattice, the words that it doubts are left out."""
    output_of = {label: output for output, label in enumerate(model.labels)}
    outputs = np.full(max((node.end_frame or 0 for node in result.tree), default=0), -1)
    for node in result.segments(model.levels[-1].name):
        outputs[node.start_frame : node.end_frame] = output_of[node.symbol]
    for word in _doubted_words(result):
        outputs[word.start_frame : word.end_frame] = -1
    return sure_occupancies(outputs)


def _doubted_words(result: Result) -> Iterator[Node]:
    """Those that too few of the paths have at their middle."""
    if lattice := result.lattice:
        for word in result.segments(lattice.level, fillers=False):
            middle = ((word.start or 0) + (word.end or 0)) / 2
            agreeing = (
                arc for arc in lattice.arcs if arc.symbol == word.symbol and arc.start <= middle < arc.end
            )
            if sum(arc.posterior for arc in agreeing) < _LEAST_CONFIDENCE:
                yield word


def best_warp(model: Model, speech: list[Heard]) -> float:
    """The warp of the frequencies under which the model's scorer likes the speech best."""
    front_end, scorer = model.front_end, model.scorer
    assert front_end and scorer

    def score(warp: float) -> float:
        trial = warped(front_end, warp)
        total = 0.0
        for samples, occupancies in speech[:UTTERANCES_FOR_A_WARP]:
            scores = scorer(trial.features(samples))
            total += float(scores[occupancies["frame"], occupancies["output"]].sum(dtype=float))
        return total

    return max(_WARPS, key=score)


def warped(front_end: FrontEnd, warp: float) -> FrontEnd:
    return FrontEnd(replace(front_end.settings, warp=warp), front_end.transform)


@dataclass(frozen=True, eq=False)
class Acoustics:
    """What adaptation changes. The streams take consecutive runs of the features."""

    front_end: FrontEnd
    streams: list[Gaussians]

    def with_cmllr(self, speech: list[Heard]) -> Self:
        """Constrained MLLR, as one more part of the front end's transform."""
        features, occupancies = self._frames(speech)
        transform = np.eye(features.shape[1], features.shape[1] + 1)
        accumulators = list(map(Accumulator, self.streams))
        for _ in range(_CMLLR_ROUNDS):
            parts = self._by_stream(linear.apply_affine(transform, features))
            pulls = [
                own.add(part, occupancies, with_pulls=True)
                for own, part in zip(accumulators, parts, strict=True)
            ]
            transform = linear.constrained_mllr(
                linear.TransformSums.of(features, np.concatenate(pulls, axis=2))
            )
        fitted = self.front_end.transform.then(SpeakerTransform(transform))
        return replace(self, front_end=FrontEnd(self.front_end.settings, fitted))

    def with_mllr(self, speech: list[Heard]) -> Self:
        """One affine transform for all the means of each stream."""
        streams = []
        for own, accumulator in self._accumulated(speech):
            transform = linear.mllr(own, accumulator.sums, _MLLR_PRIOR_FRAMES)
            streams.append(replace(own, means=linear.apply_affine(transform, own.means)))
        return replace(self, streams=streams)

    def with_map(self, speech: list[Heard]) -> Self:
        """Each mean and weight moves toward the speaker's, as far as it has been heard."""
        streams = []
        for own, accumulator in self._accumulated(speech):
            counts, totals = accumulator.sums.counts, accumulator.sums.moments[:, 0]
            by_density = np.bincount(own.densities, counts, len(own.means))[:, None]
            by_output = own.output_totals(counts)
            means = (_MAP_FRAMES_FOR_MEANS * own.means + totals) / (_MAP_FRAMES_FOR_MEANS + by_density)
            weights = (_MAP_FRAMES_FOR_WEIGHTS * own.weights + counts) / (_MAP_FRAMES_FOR_WEIGHTS + by_output)
            streams.append(replace(own, means=means, weights=weights))
        return replace(self, streams=streams)

    def _accumulated(self, speech: list[Heard]) -> Iterator[tuple[Gaussians, Accumulator]]:
        features, occupancies = self._frames(speech)
        for own, part in zip(self.streams, self._by_stream(features), strict=True):
            accumulator = Accumulator(own)
            accumulator.add(part, occupancies)
            yield own, accumulator

    def _frames(self, speech: Iterable[Heard]) -> tuple[Array, Array]:
        """The trusted frames of all utterances, with one occupancy each."""
        features = np.concatenate([self.front_end.features(samples)[own["frame"]] for samples, own in speech])
        occupancies = np.concatenate([heard.occupancies for heard in speech])
        occupancies["frame"] = np.arange(len(features))
        return features, occupancies

    def _by_stream(self, values: Array) -> list[Array]:
        return np.split(
            values, np.cumsum([own.means.shape[1] for own in self.streams[:-1]], dtype=int), axis=-1
        )
