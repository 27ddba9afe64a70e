"""The expectation step over one shard. All that goes in and out can be sent to another process."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from hsearch.blob import Array
from hsearch.frontend.transform import Transform
from hsearch.scorers.gaussians import Gaussians
from hsearch.train.estimation.inner_loops import (
    OCCUPANCY,
    Accumulator,
    GaussianSums,
    Search,
    StateGraph,
    Trellis,
)
from hsearch.train.estimation.linear import TransformSums, apply_affine
from hsearch.train.shards import Shard


@dataclass(eq=False)
class Sums:
    gaussians: GaussianSums
    stays: Array  # [output]: how often its self-loops were taken
    score: float = 0.0
    frame_count: int = 0
    unaligned: list[str] = field(default_factory=list)
    speakers: list[tuple[str, TransformSums]] = field(default_factory=list)

    def __iadd__(self, other: Self) -> Self:
        """All but the speakers' sums."""
        self.gaussians += other.gaussians
        self.stays += other.stays
        self.score += other.score
        self.frame_count += other.frame_count
        self.unaligned += other.unaligned
        return self


@dataclass(frozen=True, eq=False)
class Expectation:
    """The Gaussians see the stored features through `transform`, and then through their speaker's."""

    gaussians: Gaussians
    transform: Transform | None
    speakers: Mapping[str, Array]
    search: Search
    for_transforms: bool = False

    def __call__(self, shard: Shard, graphs: list[StateGraph | None]) -> Sums:
        plain = shard.transformed(self.transform)
        features = adapted_features(shard, plain, self.speakers)
        trellis, accumulator = Trellis(), Accumulator(self.gaussians)
        output_count = len(self.gaussians.sizes)
        sums = Sums(accumulator.sums, np.zeros(output_count))
        volumes = {name: np.linalg.slogdet(own[:, :-1])[1] for name, own in self.speakers.items()}
        found = [np.zeros(0, OCCUPANCY)]
        for (utterance, span), graph in zip(shard.spans(), graphs, strict=True):
            if graph is None:
                continue
            score, occupancies = trellis.align(graph, features[span], accumulator, self.search)
            if not len(occupancies):
                sums.unaligned.append(utterance.name)
                continue
            occupancies["frame"] += span.start
            found.append(occupancies)
            frame_count = span.stop - span.start
            volume = volumes.get(utterance.speaker, 0.0)
            sums.score += score / self.search.acoustic_scale + frame_count * volume
            sums.frame_count += frame_count

        occupancies = np.frombuffer(b"".join(found), OCCUPANCY)
        pulls = accumulator.add(features, occupancies, self.for_transforms)
        sums.stays += np.bincount(occupancies["output"], occupancies["staying"], output_count)
        if self.for_transforms:
            sums.speakers = [
                (name, TransformSums.of(plain[span], pulls[span])) for name, span in shard.speaker_spans()
            ]
        return sums


def best_outputs(
    shard: Shard, features: Array, graphs: Mapping[str, StateGraph], gaussians: Gaussians
) -> Array:
    """Each frame's output on the best path through its transcript, or -1 if there is none."""
    trellis, mixtures, outputs = Trellis(), Accumulator(gaussians), np.full(len(features), -1)
    for utterance, span in shard.spans():
        graph = graphs.get(utterance.name)
        if graph and len(path := trellis.best_path(graph, features[span], mixtures)):
            outputs[span] = path
    return outputs


def adapted_features(shard: Shard, features: Array, speakers: Mapping[str, Array]) -> Array:
    adapted = features.copy() if speakers else features
    for speaker, span in shard.speaker_spans():
        if speaker in speakers:
            adapted[span] = apply_affine(speakers[speaker], features[span])
    return adapted
