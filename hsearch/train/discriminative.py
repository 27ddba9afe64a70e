"""MMI and MPE training: the lattices of the training data, the passes over them, and the recipes' stages."""

import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import iadd
from pathlib import Path
from typing import Self

import numpy as np

from hsearch.blob import Array
from hsearch.errors import HsearchWarning
from hsearch.evaluation import count_errors
from hsearch.grammar.grammar import Grammar
from hsearch.scorers.gaussians import Gaussians
from hsearch.search.decoder import Decoder
from hsearch.train.aligner import Accumulator, Aligner, GaussianSums, Search, StateGraph
from hsearch.train.competitors import Competitors, Criterion, signed_occupancies
from hsearch.train.corpus import Shard
from hsearch.train.design import STATE_LEVEL
from hsearch.train.maximization import extended_baum_welch
from hsearch.train.stages import Stage
from hsearch.train.trainer import Trainer
from hsearch.train.tuning import WORD_LOOP

MMI = Criterion("mmi", acoustic_scale=1 / 16, boost=0.5, smoothing=50)
MPE = Criterion("mpe", acoustic_scale=1 / 16, boost=0.5, smoothing=10)

_MOST_ITERATIONS, _PATIENCE = 6, 2
_BEAM, _LATTICE_BEAM = 140, 110
_UNIGRAM_POWER = 0.5  # of the words' counts, so that rare words compete too
_LEAST_SHARE = 1e-4
_JITTER, _JITTER_FRAMES = 0.7, 20  # in a Gaussian's standard deviations; and about a syllable

_Lesson = tuple[Competitors, StateGraph, Array]  # of one utterance; the last is its features


@dataclass(eq=False)
class _Sums:
    gained: GaussianSums
    lost: GaussianSums
    right_phones: float = 0.0
    phone_count: int = 0

    def __iadd__(self, other: Self) -> Self:
        self.gained += other.gained
        self.lost += other.lost
        self.right_phones += other.right_phones
        self.phone_count += other.phone_count
        return self

    @property
    def accuracy(self) -> float:
        return self.right_phones / max(self.phone_count, 1)


class Lattices:
    """Of all the data, under a weak unigram and the trainer's present Gaussians. They are kept on disk."""

    def __init__(self, trainer: Trainer) -> None:
        self._trainer, self._start = trainer, trainer.parameters.gaussians
        counts = Counter(word for sentence in trainer.data.usable() for word in sentence.text.split())
        self._unigram = [(word, None, count**_UNIGRAM_POWER) for word, count in sorted(counts.items())]
        self._files: dict[Shard, tuple[Path, list[int]]] = {}  # each with its utterances that have a lattice
        decoder = self._decoder(self._start)
        shards = trainer.data.training_shards + trainer.data.held_out_shards
        for number, (shard, features) in enumerate(trainer.features(shards)):
            found, path = (
                dict(self._decode(decoder, shard, features)),
                trainer.work / f"lattices-{number}.npy",
            )
            with path.open("wb") as file:
                for array in (array for competitors in found.values() for array in competitors):
                    np.save(file, array)
            self._files[shard] = path, list(found)

    def iterations(self, criterion: Criterion) -> Iterator[tuple[float, Gaussians]]:
        """Without end: the expected accuracy that an iteration began with, and the Gaussians that it made."""
        trainer, gaussians = self._trainer, self._start
        random, floor = np.random.default_rng(trainer.options.seed), trainer.parameters.variance_floor
        deviations = np.sqrt(gaussians.variances.mean(axis=0))
        while True:
            heard = ((shard, _jittered(own, deviations, random)) for shard, own in trainer.features())
            sums = self._summed(gaussians, criterion, heard)
            update = partial(extended_baum_welch, gaussians, sums.gained, sums.lost, self._start, floor)
            # Variances overfit far sooner than means, here as in maximum-likelihood training.
            variances = update(criterion.smoothing + trainer.options.smoothing).variances
            gaussians = replace(update(criterion.smoothing), variances=variances)
            yield sums.accuracy, gaussians

    def rehearse(self, criterion: Criterion) -> int:
        """How many iterations suit the held-out speakers best. The trainer's Gaussians stay as they are.

        That is the highest expected accuracy among those that make no more word errors than the start.
        """
        models, iterations = [self._start], self.iterations(criterion)
        accuracies = [self._held_out_accuracy(self._start)]
        while len(models) <= min(_MOST_ITERATIONS, accuracies.index(max(accuracies)) + _PATIENCE):
            models.append(next(iterations)[1])
            accuracies.append(self._held_out_accuracy(models[-1]))
        allowed = self._held_out_errors(self._start)
        ranked = sorted(range(len(models)), key=lambda count: -accuracies[count])
        return next(count for count in ranked if not count or self._held_out_errors(models[count]) <= allowed)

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

    def _held_out_errors(self, gaussians: Gaussians) -> int:
        decoder, trials = self._decoder(gaussians), dict(enumerate(self._trainer.trials()))
        references = {str(index): text for index, (text, _) in trials.items()}
        texts = {str(index): decoder.decode_features(own).text for index, (_, own) in trials.items()}
        return count_errors(references, texts).total

    def _decoder(self, gaussians: Gaussians) -> Decoder:
        model = self._trainer.mixture_model(gaussians)
        decoder = Decoder(Grammar.parse(WORD_LOOP), model, beam=_BEAM, lattice_beam=_LATTICE_BEAM, reject=0)
        decoder.set_list("words", self._unigram)
        return decoder

    def _decode(self, decoder: Decoder, shard: Shard, features: Array) -> Iterator[tuple[int, Competitors]]:
        data, labels, state_of = self._trainer.data, self._trainer.parameters.labels, self._trainer.state_of()
        outputs = {label: output for output, label in enumerate(labels)}
        phones = np.unique([state_of[label].rpartition("_")[0] for label in labels], return_inverse=True)[1]
        usable = [
            (index, data.graphs[utterance.name], features[span])
            for index, (utterance, span) in enumerate(shard.spans())
            if utterance.name in data.graphs
        ]
        results = decoder.decode_many(
            (frames for *_, frames in usable), executor=data.executor, takes="features", lattice=STATE_LEVEL
        )
        aligner, mixtures = Aligner(), Accumulator(self._start)
        for (index, graph, frames), result in zip(usable, results, strict=True):
            _, said = aligner.align(graph, frames, mixtures, Search(viterbi=True))
            if result.lattice is None or not len(said):
                name = shard.utterances[index].name
                warnings.warn(f"{name} has no lattice to train on", HsearchWarning, stacklevel=2)
                continue
            in_order = said["output"][np.argsort(said["frame"])]
            found = Competitors.of(result.lattice, decoder.model.frame_rate, outputs, phones, in_order)
            yield index, found.without(aligner.score(found.cells, frames, mixtures))

    def _lessons(self, shard: Shard, features: Array) -> list[_Lesson]:
        (path, indexes), spans, graphs = self._files[shard], list(shard.spans()), self._trainer.data.graphs
        with path.open("rb") as file:
            return [
                (
                    Competitors(*(np.load(file) for _ in Competitors._fields)),
                    graphs[utterance.name],
                    features[span],
                )
                for utterance, span in map(spans.__getitem__, indexes)
            ]

    def _summed(
        self, gaussians: Gaussians, criterion: Criterion, heard: Iterator[tuple[Shard, Array]]
    ) -> _Sums:
        task = partial(_sum_lessons, gaussians, criterion)
        lessons = (self._lessons(*pair) for pair in heard)
        total: _Sums = reduce(iadd, self._trainer.data.map(task, lessons), task([]))
        return total


def _jittered(features: Array, deviations: Array, random: np.random.Generator) -> Array:
    """Each stretch is shifted at random: Gaussians make too few errors on the very frames that made them."""
    shifts = random.normal(0, _JITTER * deviations, (len(features) // _JITTER_FRAMES + 1, len(deviations)))
    return np.asarray(features + shifts.astype(np.float32).repeat(_JITTER_FRAMES, axis=0)[: len(features)])


def _sum_lessons(gaussians: Gaussians, criterion: Criterion, lessons: list[_Lesson]) -> _Sums:
    gained, lost = Accumulator(gaussians), Accumulator(gaussians)
    sums = _Sums(gained.sums, lost.sums)
    for competitors, transcript, features in lessons:
        accuracy, occupancies = signed_occupancies(competitors, transcript, features, gained, criterion)
        gained.add(features, occupancies[occupancies["share"] > _LEAST_SHARE])
        occupancies["share"] *= -1
        lost.add(features, occupancies[occupancies["share"] > _LEAST_SHARE])
        sums.right_phones += accuracy
        sums.phone_count += int(competitors.phone_count)
    return sums


def rehearsal_of(criterion: Criterion) -> Stage:
    """It precedes `all_speakers`, since speakers whom the Gaussians have heard cannot tell when to stop."""

    def rehearsal(trainer: Trainer) -> None:
        trainer.parameters.rehearsed = Lattices(trainer).rehearse(criterion)

    return rehearsal


def mmi(trainer: Trainer) -> None:
    _perform(trainer, MMI)


def mpe(trainer: Trainer) -> None:
    _perform(trainer, MPE)


def _perform(trainer: Trainer, criterion: Criterion) -> None:
    if count := trainer.parameters.rehearsed:
        Lattices(trainer).train(criterion, count)
    else:
        message = f"{criterion.name} did not help on held-out speech, so the model is that of the recipe tri"
        warnings.warn(message, HsearchWarning, stacklevel=2)
