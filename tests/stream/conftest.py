from pathlib import Path

import numpy as np
import pytest
import soundfile

import hsearch

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def home():
    return hsearch.Decoder(CHECKOUT / "grammars/home.hsg")


@pytest.fixture(scope="session")
def scene():
    """16-bit audio with a faint hiss, from the names of clips, arrays, and the seconds of pauses."""

    def piece(part):
        if isinstance(part, str):
            return soundfile.read(CHECKOUT / f"examples/audio/{part}.flac", dtype="int16")[0]
        return np.zeros(round(16000 * part)) if np.isscalar(part) else part

    def make(*parts, hiss=3):
        samples = np.concatenate([piece(part) for part in parts])
        return (samples + np.random.default_rng(0).normal(0, hiss, len(samples))).round().astype(np.int16)

    return make
