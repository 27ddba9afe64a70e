"""The lattices of the training data, from which discriminative training learns."""

import math
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial, reduce
from operator import iadd
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hsearch.blob import Array
from hsearch.decoder import Decoder
from hsearch.errors import HsearchWarning
from hsearch.files import writing
from hsearch.scorers.gaussians import Gaussians
from hsearch.train.competitors import Competitors
from hsearch.train.corpus import Utterance
from hsearch.train.design import STATE_LEVEL
from hsearch.train.discriminative.omission import Omission
from hsearch.train.estimation.inner_loops import Accumulator, GaussianSums, Search, StateGraph, Trellis
from hsearch.train.shards import Shard
from hsearch.train.trainer import Trainer
from hsearch.train.tuning import word_errors, word_loop

_LATTICE_MARGIN = 30  # by which the lattice beam is narrower than the search's
_LOOSE_ALIGNMENT = Search(acoustic_scale=0.06, beam=60)
_UNIGRAM_POWER = 0.5  # of the words' counts, so that rare words compete too


class Lesson(NamedTuple):
    utterance: Utterance
    span: slice  # of its shard's frames
    competitors: Competitors


class _LatticeFile:
    """Those of a shard, by utterance. The arrays are bare, as NumPy's headers are slow to parse."""

    def __init__(self, path: Path, found: Mapping[int, Competitors]) -> None:
        self._path = path
        self._layouts = {index: [(own.dtype, own.shape) for own in arrays] for index, arrays in found.items()}
        with writing(path), path.open("wb") as file:
            file.writelines(array.tobytes() for arrays in found.values() for array in arrays)

    def read(self) -> Iterator[tuple[int, Competitors]]:
        with self._path.open("rb") as file:
            for index, layout in self._layouts.items():
                arrays = (np.fromfile(file, kind, math.prod(shape)).reshape(shape) for kind, shape in layout)
                yield index, Competitors(*arrays)


class Lattices:
    """Of all the data, under a weak unigram and the trainer's present Gaussians. They are kept on disk.

    Gaussians make few errors on their own frames, so each shard is decoded as if they had not heard it.
    `lenient` chooses the accuracy of `Competitors.lenient`.
    """

    def __init__(self, trainer: Trainer, beam: float = 160, lenient: bool = False) -> None:
        self._beam, self._lenient = beam, lenient
        self._trainer, self._start, data = trainer, trainer.parameters.gaussians, trainer.data
        counts = Counter(word for sentence in data.usable() for word in sentence.text.split())
        self._unigram = [(word, None, count**_UNIGRAM_POWER) for word, count in sorted(counts.items())]
        self._files: dict[Shard, _LatticeFile] = {}
        self._sum_files = {
            shard: trainer.work / f"sums-{number}.npz" for number, shard in enumerate(trainer.shards())
        }
        self._total = reduce(iadd, self._saved_sums())
        for number, (shard, features) in enumerate(trainer.features(data.shards)):
            found = dict(self._decode(shard, features))
            self._files[shard] = _LatticeFile(trainer.work / f"lattices-{number}.bin", found)

    def lessons(self, shard: Shard) -> list[Lesson]:
        spans = list(shard.spans())
        return [Lesson(*spans[index], competitors) for index, competitors in self._files[shard].read()]

    def omission(self, shard: Shard) -> Omission:
        if shard not in self._sum_files:
            return Omission.nothing(self._start)
        with np.load(self._sum_files[shard]) as arrays:
            return Omission.of(self._start, self._total, GaussianSums(*arrays.values()))

    def held_out_errors(self, gaussians: Gaussians) -> int:
        return word_errors(self._decoder(gaussians), self._trainer.trials())

    def tolerated_errors(self, gaussians: Gaussians) -> float:
        """The most held-out errors that a model as good as these Gaussians may well make by chance."""
        errors = self.held_out_errors(gaussians)
        return errors + math.sqrt(errors)

    def _decoder(self, gaussians: Gaussians) -> Decoder:
        model = self._trainer.mixture_model(gaussians)
        return word_loop(model, self._unigram, beam=self._beam, lattice_beam=self._beam - _LATTICE_MARGIN)

    def _saved_sums(self) -> Iterator[GaussianSums]:
        """Of each shard that the Gaussians have heard."""
        spoken = (self._usable(*pair) for pair in self._trainer.features())
        by_shard = self._trainer.data.map(partial(_sum_transcripts, self._start), spoken)
        for path, sums in zip(self._sum_files.values(), by_shard, strict=True):
            with writing(path):
                np.savez(path, sums.counts, sums.moments)
            yield sums

    def _usable(self, shard: Shard, features: Array) -> list[tuple[int, StateGraph, Array]]:
        graphs = self._trainer.data.graphs
        return [
            (index, graphs[utterance.name], features[span])
            for index, (utterance, span) in enumerate(shard.spans())
            if utterance.name in graphs
        ]

    def _decode(self, shard: Shard, features: Array) -> Iterator[tuple[int, Competitors]]:
        data, labels, state_of = self._trainer.data, self._trainer.parameters.labels, self._trainer.state_of()
        outputs = {label: output for output, label in enumerate(labels)}
        phones = np.unique([state_of[label].rpartition("_")[0] for label in labels], return_inverse=True)[1]
        usable, strangers = self._usable(shard, features), self.omission(shard).applied(self._start)
        decoder = self._decoder(strangers)
        results = decoder.decode_many(
            (frames for *_, frames in usable), executor=data.executor, takes="features", lattice=STATE_LEVEL
        )
        trellis, familiar, mixtures = Trellis(), Accumulator(self._start), Accumulator(strangers)
        for (index, graph, frames), result in zip(usable, results, strict=True):
            said = trellis.best_path(graph, frames, familiar)
            if result.lattice is None or not len(said):
                name = shard.utterances[index].name
                warnings.warn(f"{name} has no lattice to train on", HsearchWarning, stacklevel=2)
                continue
            found = Competitors.of(result.lattice, decoder.model.frame_rate, outputs, phones, said)
            if self._lenient:
                found = found.lenient(phones, trellis.align(graph, frames, familiar, _LOOSE_ALIGNMENT)[1])
            yield index, found.without(trellis.score(found.cells, frames, mixtures))


def _sum_transcripts(gaussians: Gaussians, spoken: list[tuple[int, StateGraph, Array]]) -> GaussianSums:
    trellis, mixtures = Trellis(), Accumulator(gaussians)
    for _, graph, frames in spoken:
        mixtures.add(frames, trellis.align(graph, frames, mixtures, Search())[1])
    return mixtures.sums
