"""The features of the training data, which are kept on disk in shards."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from hsearch.blob import Array
from hsearch.errors import InputError
from hsearch.files import writing
from hsearch.frontend.mfcc import FrontEnd
from hsearch.frontend.settings import MfccSettings
from hsearch.frontend.transform import Transform
from hsearch.parallel.parcels import Parcel, opened
from hsearch.train.corpus import Utterance, load_speech


@dataclass(frozen=True, eq=False)
class Shard:
    """The unit of work that an executor is given. An utterance that could not be read has no frames."""

    source: Path | Array  # the features, or their file
    utterances: list[Utterance]
    starts: list[int]  # each utterance's first frame, and then the end

    def features(self) -> Array:
        return np.asarray(
            np.load(self.source, mmap_mode="r") if isinstance(self.source, Path) else self.source
        )

    def stored(self, path: Path) -> Shard:
        with writing(path):
            np.save(path, self.features())
        return replace(self, source=path)

    def loaded(self) -> Shard:
        """For a worker, which may not see the file."""
        return replace(self, source=self.features())

    def spans(self) -> Iterator[tuple[Utterance, slice]]:
        return zip(self.utterances, (slice(*ends) for ends in pairwise(self.starts)), strict=True)

    def part(self, keep: Callable[[Utterance], bool]) -> Shard:
        """The utterances to keep must be neighbours, as a speaker's are, and all that are no copies."""
        utterances, spans = zip(*(pair for pair in self.spans() if keep(pair[0])), strict=True)
        first, end = spans[0].start, spans[-1].stop
        return Shard(
            self.features()[first:end], list(utterances), [0, *(span.stop - first for span in spans)]
        )

    def of(self, speaker: str) -> Shard:
        return self.part(lambda utterance: utterance.speaker == speaker)

    def padded(self, reach: int) -> tuple[Array, Array]:
        """The rows with copies at the ends of each utterance, as a front end has them before its transform;
        and where each frame is among the features that those give."""
        spans = [span for _, span in self.spans() if span.stop > span.start]
        rows = [np.arange(own.start - reach, own.stop + reach).clip(own.start, own.stop - 1) for own in spans]
        shifts = np.repeat(2 * reach * np.arange(len(spans)), [span.stop - span.start for span in spans])
        return self.features()[np.concatenate(rows)], np.arange(len(shifts)) + shifts

    def transformed(self, transform: Transform | None) -> Array:
        if transform is None:
            return self.features()
        if not self.starts[-1]:
            return np.zeros((0, transform.width), np.float32)
        rows, places = self.padded(transform.reach)
        return np.asarray(transform.apply(rows)[places])

    def speaker_spans(self) -> Iterator[tuple[str, slice]]:
        for speaker, group in groupby(self.spans(), lambda pair: pair[0].speaker):
            spans = [span for _, span in group]
            yield speaker, slice(spans[0].start, spans[-1].stop)


def make_shard(
    settings: MfccSettings,
    projection: Array,
    warps: Mapping[str, float],
    perturbations: Sequence[float],
    utterances: list[Utterance],
    recordings: list[Path | Parcel],
) -> tuple[Shard, dict[str, str]]:
    """The shard, and why some of its recordings could not be read.

    `warps` are by speaker. Each perturbation is a further warp, which makes a copy of every speaker.
    """
    samples, failures = {}, {}
    for utterance, recording in zip(utterances, recordings, strict=True):
        try:
            samples[utterance.name] = load_speech(opened(recording), settings.rate)
        except InputError as error:
            failures[utterance.name] = str(error)
    listed = utterances + [
        replace(own, speaker=f"{own.speaker}\t{factor}", perturbation=factor)
        for factor in perturbations
        for own in utterances
    ]
    blocks = []
    for warp, group in groupby(listed, lambda own: warps.get(own.speaker, settings.warp) * own.perturbation):
        front_end = FrontEnd(replace(settings, warp=warp), projection)
        blocks += [front_end.features(samples.get(own.name, ())) for own in group]
    return Shard(np.concatenate(blocks), listed, np.cumsum([0, *map(len, blocks)]).tolist()), failures
