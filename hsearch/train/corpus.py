"""The utterances of a data folder, and their features, which are kept on disk in shards."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from hsearch.blob import Array
from hsearch.data_folder import read_recordings, read_speakers
from hsearch.errors import InputError
from hsearch.evaluation import read_transcripts
from hsearch.files import writing
from hsearch.frontend.audio import AudioSource, load_audio
from hsearch.frontend.mfcc import FrontEnd
from hsearch.frontend.settings import MfccSettings
from hsearch.frontend.transform import Transform
from hsearch.lm.sentences import bare_word
from hsearch.parallel.parcels import Parcel, opened

_SPHINX_MARKS = re.compile(r"^<sil>$|\([0-9]+\)$", re.IGNORECASE)
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 150


@dataclass(frozen=True)
class Utterance:
    name: str
    audio: Path
    speaker: str
    text: str
    perturbation: float = 1.0  # the warp that made this copy


@dataclass(frozen=True, eq=False)
class Example:
    utterance: Utterance
    features: Array
    held_out: bool  # of the speakers to tune on, even after they have joined the training

    @property
    def is_copy(self) -> bool:
        return self.utterance.perturbation != 1

    @property
    def speaker(self) -> str:
        """The same for a copy as for its original."""
        return self.utterance.speaker.partition("\t")[0]


def _spoken(text: str, is_known: Callable[[str], bool]) -> str:
    """Without punctuation, and without Sphinx's <s>, <sil> and (2), but for words that are spelled so."""
    words = (
        token if is_known(token) else bare_word(_SPHINX_MARKS.sub("", token) or "-") for token in text.split()
    )
    return " ".join(filter(None, words))


def read_utterances(
    folder: Path, is_known: Callable[[str], bool] = lambda _: False, transcribed: bool = True
) -> tuple[list[Utterance], dict[str, str]]:
    """Those that can be used, by speaker, and the others' names with the reason why not."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; a data folder has the files wav.scp, text and utt2spk")
    if (folder / "segments").exists():
        raise InputError(f"{folder / 'segments'} is not supported; cut the recordings into utterances")
    recordings = read_recordings(folder / "wav.scp")
    texts = read_transcripts(folder / "text") if transcribed else {name: "" for name, _ in recordings}
    texts = {name: _spoken(text, is_known) for name, text in texts.items()}
    speakers = read_speakers(folder)
    utterances: dict[str, Utterance] = {}
    skipped = dict.fromkeys(sorted(texts.keys() - dict(recordings).keys()), "wav.scp has no recording of it")
    for name, audio in recordings:
        if name in utterances:
            raise InputError(f"{folder / 'wav.scp'} has '{name}' twice; each line must start with its own id")
        if isinstance(audio, InputError):
            skipped[name] = str(audio)
        elif transcribed and not texts.get(name):
            skipped[name] = "it has no transcript"
        else:
            utterances[name] = Utterance(name, audio, speakers.get(name, ""), texts[name])
    return sorted(utterances.values(), key=lambda own: (own.speaker, own.name)), skipped


def load_speech(recording: AudioSource, rate: int) -> Array:
    """A recording with no sound would teach the model that its transcript sounds like nothing."""
    samples = load_audio(recording, None, rate)
    if not np.diff(samples).any():
        raise InputError("it is silent")
    return samples


def hold_out(utterances: list[Utterance], seed: int) -> tuple[list[Utterance], list[Utterance]]:
    """Those to train on, and a tenth to tune on: whole speakers if there are enough, and no unseen word."""
    groups = [list(own) for _, own in groupby(utterances, lambda utterance: utterance.speaker)]
    if len(groups) < 1 / _HELD_OUT_SHARE:
        groups = [[utterance] for utterance in utterances]
    held: set[Utterance] = set()
    for index in np.random.default_rng(seed).permutation(len(groups)):
        if len(held) + len(groups[index]) / 2 < min(_HELD_OUT_SHARE * len(utterances), _MOST_HELD_OUT):
            held.update(groups[index])
    seen = {word for utterance in utterances if utterance not in held for word in utterance.text.split()}
    held = {utterance for utterance in held if seen.issuperset(utterance.text.split())}
    return [own for own in utterances if own not in held], [own for own in utterances if own in held]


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

    def stored(self, path: Path) -> "Shard":
        with writing(path):
            np.save(path, self.features())
        return replace(self, source=path)

    def loaded(self) -> "Shard":
        """For a worker, which may not see the file."""
        return replace(self, source=self.features())

    def spans(self) -> Iterator[tuple[Utterance, slice]]:
        return zip(self.utterances, (slice(*ends) for ends in pairwise(self.starts)), strict=True)

    def part(self, keep: Callable[[Utterance], bool]) -> "Shard":
        """The utterances to keep must be neighbours, as a speaker's are, and all that are no copies."""
        utterances, spans = zip(*(pair for pair in self.spans() if keep(pair[0])), strict=True)
        first, end = spans[0].start, spans[-1].stop
        return Shard(
            self.features()[first:end], list(utterances), [0, *(span.stop - first for span in spans)]
        )

    def of(self, speaker: str) -> "Shard":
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
