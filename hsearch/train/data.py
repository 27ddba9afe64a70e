"""The training data as the passes over it need it: shards of features, and each transcript's graph."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from functools import partial, reduce
from itertools import groupby
from operator import iadd
from pathlib import Path
from typing import Any

from hsearch.blob import Array
from hsearch.errors import HsearchWarning, InputError
from hsearch.frontend.settings import MfccSettings
from hsearch.grammar.lexicon import read_lexicon
from hsearch.grammar.words import fold
from hsearch.parallel.parcels import for_worker
from hsearch.parallel.spreading import spread
from hsearch.train.corpus import Utterance, hold_out, read_utterances
from hsearch.train.estimation.expectation import Expectation, Sums
from hsearch.train.estimation.inner_loops import StateGraph
from hsearch.train.estimation.linear import TransformSums
from hsearch.train.options import Options
from hsearch.train.shards import Shard, make_shard
from hsearch.train.transcripts import Transcripts

SpeakerTaker = Callable[[str, TransformSums], None]

# Shards do not depend on the executor, and are summed in order, so neither do the results.
_SHARD_UTTERANCES = 64


class Data:
    """`skipped` has the reason for each utterance that is left out. Each is also a warning."""

    def __init__(self, folder: Path, work: Path, options: Options, executor: Executor | None) -> None:
        self._folder, self._work, self.executor = folder, work, executor
        self.skipped: dict[str, str] = {}
        known = set(map(fold, read_lexicon(options.lexicon).words)) if options.lexicon else set()
        self.utterances, unusable = read_utterances(folder, lambda word: fold(word) in known)
        self.skip(unusable)
        self.training, self.held_out = hold_out(self.utterances, options.seed)
        self.training_shards: list[Shard] = []
        self.held_out_shards: list[Shard] = []
        self.graphs: dict[str, StateGraph] = {}

    def skip(self, reasons: Mapping[str, str]) -> None:
        for name, reason in reasons.items():
            if name not in self.skipped:
                self.skipped[name] = reason
                warnings.warn(f"{name} is skipped: {reason}", HsearchWarning, stacklevel=2)
        self.require(any(utterance.name not in self.skipped for utterance in self.utterances))

    def require(self, something_is_left: bool) -> None:
        if not something_is_left:
            raise InputError(f"no utterance of {self._folder} is left to train on; the warnings say why")

    def map[Outcome](self, task: Callable[..., Outcome], *columns: Iterable[Any]) -> Iterator[Outcome]:
        return spread(task, zip(*columns, strict=True), self.executor)

    def extract(
        self,
        settings: MfccSettings,
        projection: Array,
        warps: Mapping[str, float],
        perturbations: list[float],
    ) -> None:
        """Compute and store the features of all utterances."""
        training, held_out = _sharded(self.training), _sharded(self.held_out)
        groups = training + held_out
        recordings = ([for_worker(own.audio, self.executor) for own in group] for group in groups)
        task, shards = partial(make_shard, settings, projection, warps, perturbations), []
        for number, (shard, failures) in enumerate(self.map(task, groups, recordings)):
            shards.append(shard.stored(self._work / f"features-{number}.npy"))
            self.skip(failures)
        self.training_shards, self.held_out_shards = shards[: len(training)], shards[len(training) :]

    def unfold(self, transcripts: Transcripts) -> None:
        graphs: dict[str, StateGraph] = {}
        self.graphs = {}
        for utterance in self.utterances:
            if utterance.text not in graphs and (unknown := transcripts.unknown_words(utterance.text)):
                self.skip({utterance.name: f"the lexicon lacks {', '.join(unknown)}"})
            elif utterance.name not in self.skipped:
                if utterance.text not in graphs:
                    graphs[utterance.text] = transcripts.graph(utterance.text)
                self.graphs[utterance.name] = graphs[utterance.text]

    def usable(self) -> list[Utterance]:
        return [utterance for utterance in self.utterances if utterance.name in self.graphs]

    @property
    def shards(self) -> list[Shard]:
        return self.training_shards + self.held_out_shards

    @property
    def frame_count(self) -> int:
        """Without the copies."""
        spans = (pair for shard in self.shards for pair in shard.spans())
        return sum(span.stop - span.start for own, span in spans if own.perturbation == 1)

    def summed(
        self, task: Expectation, shards: list[Shard], every: int, take_speaker: SpeakerTaker | None
    ) -> Sums:
        """Over `every` nth utterance. Speakers' sums are large, so they are handed on shard by shard."""

        def graphs_of(shard: Shard) -> list[StateGraph | None]:
            return [
                None if index % every else self.graphs.get(own.name)
                for index, own in enumerate(shard.utterances)
            ]

        def without_speakers(sums: Sums) -> Sums:
            while take_speaker and sums.speakers:
                take_speaker(*sums.speakers.pop())
            return sums

        parts = self.map(task, map(Shard.loaded, shards), map(graphs_of, shards))
        total: Sums = reduce(iadd, map(without_speakers, parts))
        self.skip(dict.fromkeys(total.unaligned, "its transcript does not fit the recording"))
        for name in total.unaligned:
            self.graphs.pop(name, None)
        self.require(total.frame_count > 0)
        return total


def _sharded(utterances: list[Utterance]) -> list[list[Utterance]]:
    """A shard ends with a speaker if it can, so that leaving it out leaves out whole speakers."""
    shards: list[list[Utterance]] = []
    for _, group in groupby(utterances, lambda utterance: utterance.speaker):
        said = list(group)
        if shards and len(shards[-1]) + len(said) <= _SHARD_UTTERANCES:
            shards[-1] += said
        else:
            shards += [
                said[first : first + _SHARD_UTTERANCES] for first in range(0, len(said), _SHARD_UTTERANCES)
            ]
    return shards
