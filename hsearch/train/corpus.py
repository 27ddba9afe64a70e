"""The utterances of a data folder, and which of them are held out."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from hsearch.blob import Array
from hsearch.data_folder import read_recordings, read_speakers
from hsearch.errors import InputError
from hsearch.evaluation import read_transcripts
from hsearch.frontend.audio import AudioSource, load_audio
from hsearch.frontend.mfcc import FrontEnd
from hsearch.lm.sentences import bare_word

_SPHINX_MARKS = re.compile(r"^<sil>$|\([0-9]+\)$", re.IGNORECASE)
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 150


@dataclass(frozen=True)
class Utterance:
    name: str
    audio: Path
    speaker: str
    text: str
    perturbation: float = 1.0  # the warp that made this copy


Speech = tuple[Utterance, Array]  # with its features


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


def read_speech(utterances: Iterable[Utterance], front_end: FrontEnd) -> Iterator[Speech]:
    return ((own, front_end.features(load_audio(own.audio, None, front_end.rate))) for own in utterances)
