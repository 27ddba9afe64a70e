"""A made-up language whose phones are pairs of tones, spoken by voices of different pitch."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import hsearch
from hsearch.evaluation import count_errors, read_transcripts
from hsearch.train import Options, Tying, train

RATE = 8000
TONES = {"a": (700, 1200), "i": (300, 2400), "u": (350, 800), "m": (250, 1600), "s": (2000, 3200)}
WORDS = ["ma", "mis", "sum", "usa", "ami", "si"]


def speak(text, pitch, random, noise=0.01):
    """Tones glide from each phone to the next, so that contexts matter."""
    letters = [letter for word in text.split() for letter in word + " " * (random.random() < 0.5)]
    letters = [" ", *letters, " "]
    lengths = random.integers(600, 1000, len(letters))
    targets = np.repeat([(*TONES.get(letter, (1000, 2000)), letter != " ") for letter in letters], lengths, 0)
    low, high, loudness = (np.convolve(column, np.ones(320) / 320, "same") for column in targets.T)
    tones = sum(np.sin(2 * np.pi * np.cumsum(track) * pitch / RATE) for track in (low, high))
    return 0.2 * loudness * tones + random.normal(0, noise, len(tones))


def write_data(folder, pitches, count, seed, noise=0.01):
    folder.mkdir()
    random, rows = np.random.default_rng(seed), []
    for speaker, pitch in enumerate(pitches):
        for number in range(count):
            name, text = f"u{number}-{speaker}", " ".join(random.choice(WORDS, random.integers(2, 5)))
            soundfile.write(folder / f"{name}.wav", speak(text, pitch, random, noise), RATE)
            rows.append((name, f"{name}.wav", text, f"s{speaker}"))
    for column, file in enumerate(["wav.scp", "text", "utt2spk"], 1):
        (folder / file).write_text("".join(f"{row[0]} {row[column]}\n" for row in sorted(rows)))
    return folder


class Language:
    def __init__(self, root):
        self.training = write_data(root / "train", [0.97, 0.99, 1.01, 1.03], 15, 0)
        self.noisy = write_data(root / "noisy", [0.97, 0.99, 1.01, 1.03], 15, 4, noise=0.25)
        self.noisy_test = write_data(root / "noisy_test", [0.98, 1.02], 8, 5, noise=0.25)
        self.test = write_data(root / "test", [0.98, 1.02], 8, 1)
        self.stranger = write_data(root / "stranger", [1.14], 12, 2)
        self.stranger_test = write_data(root / "stranger_test", [1.14], 12, 3)
        self.lexicon, self.grammar = root / "words.dict", root / "loop.hsg"
        self.lexicon.write_text("".join(f"{word} {' '.join(word.upper())}\n" for word in WORDS))
        self.grammar.write_text(f"start = ({' | '.join(WORDS)})+;")
        self.untied_options = Options(lexicon=self.lexicon, gaussians=100)
        self.options = replace(self.untied_options, tying=Tying(100, 100, 30))

    def results(self, model, data=None, **options):
        decoder, data = hsearch.Decoder(self.grammar, model, **options), data or self.test
        return {path.stem: decoder.decode(path) for path in sorted(Path(data).glob("*.wav"))}

    def error_rate(self, model, data=None):
        texts = {name: result.text for name, result in self.results(model, data).items()}
        return count_errors(read_transcripts(data or self.test), texts).wer


@pytest.fixture(scope="session")
def language(tmp_path_factory):
    return Language(tmp_path_factory.mktemp("language"))


@pytest.fixture(scope="session")
def triphones(language, tmp_path_factory):
    """A model folder, not to be changed."""
    output = tmp_path_factory.mktemp("models") / "tri"
    train(language.training, output, "tri", language.options)
    return output
