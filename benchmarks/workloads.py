"""The inputs of `interfaces` at each of its sizes, as files and in memory.

The speech to decode is of speakers on whom no default was tuned.
"""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.corpus import RATE, READ_SPEECH
from benchmarks.ctc import speaker_of, tuning_speakers
from benchmarks.folds import write_data_folder
from benchmarks.lists import random_names
from hsearch.train.corpus import Utterance, read_utterances

PAUSE_SECONDS = 0.7


class Speech:
    """Utterances as a data folder, and joined into one recording with its transcript."""

    def __init__(self, folder: Path, utterances: Sequence[Utterance]) -> None:
        utterances = [replace(own, name=f"{own.name}-{number}") for number, own in enumerate(utterances)]
        self.folder = write_data_folder(folder, utterances)
        self.paths, self.texts = [own.audio for own in utterances], [own.text for own in utterances]
        self.clips = [soundfile.read(path, dtype="int16")[0] for path in self.paths]
        pause = np.random.default_rng(0).normal(0, 8, round(PAUSE_SECONDS * RATE)).astype(np.int16)
        self.joined = np.concatenate([part for clip in self.clips for part in (clip, pause)])
        self.recording, self.transcript = folder / "joined.wav", folder / "joined.txt"
        soundfile.write(self.recording, self.joined, RATE)
        self.transcript.write_text("\n".join(self.texts), encoding="utf-8")

    def __str__(self) -> str:
        seconds = sum(map(len, self.clips)) / RATE
        return f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"


class Workload:
    """`tenths` is 0 for the small size, 1 for the large one, and 10."""

    def __init__(self, data: Path, folder: Path, tenths: int) -> None:
        self.data, self.folder, self._tenths = data, folder, tenths
        folder.mkdir()

    @cached_property
    def commands(self) -> Speech:
        said = read_utterances(self.data / "an4/test")[0]
        return Speech(self.folder / "commands", said * self._tenths or said[:1])

    @cached_property
    def reading(self) -> Speech:
        said = read_utterances(self.data / READ_SPEECH)[0]
        untuned = sorted({own.speaker for own in said})[1::2]
        return self._share("reading", [own for own in said if own.speaker in untuned], 1)

    @cached_property
    def training(self) -> Speech:
        return self._share("training", read_utterances(self.data / "an4/train")[0], 10)

    @cached_property
    def logits(self) -> list[np.ndarray]:
        with np.load(self.data / "librispeech/dev-other-349/wav2vec2.npz") as archive:
            tuned = tuning_speakers(archive)
            matrices = [archive[name] for name in archive if speaker_of(name) not in tuned]
        matrices = matrices * self._tenths or matrices[:1]
        np.savez(self.folder / "logits.npz", *matrices)
        return matrices

    @cached_property
    def names(self) -> list[str]:
        return random_names(10_000 * self._tenths or 10)

    @cached_property
    def grammar(self) -> Path:
        """With a rule for each intent, and a slot in each."""
        phrases = self.names[: 1000 * self._tenths or 10]
        rules = [f"i{number} = [please] {phrase} state:(on | off);" for number, phrase in enumerate(phrases)]
        start = " | ".join(f"i{number}" for number in range(len(phrases)))
        return self.written("intents.hsg", [f"start = {start};", "level phrase {", *rules, "}"])

    @cached_property
    def sentences(self) -> list[str]:
        """Read sentences, with their words in new orders."""
        shuffler, said = random.Random(0), read_utterances(self.data / READ_SPEECH)[0]
        chosen = (own.text.split() for own in shuffler.choices(said, k=10_000 * self._tenths or 10))
        return [" ".join(shuffler.sample(words, len(words))) for words in chosen]

    def written(self, name: str, lines: Sequence[str]) -> Path:
        (self.folder / name).write_text("\n".join(lines), encoding="utf-8")
        return self.folder / name

    def _share(self, name: str, said: list[Utterance], fewest: int) -> Speech:
        return Speech(self.folder / name, said[:: 10 // self._tenths] if self._tenths else said[:fewest])
