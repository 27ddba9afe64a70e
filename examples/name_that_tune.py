"""Name a tune and time its motifs, from a pitch track: a use outside speech, with a scorer in Python."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import hsearch

PITCHES = {"C": 60, "D": 62, "E": 64, "F": 65, "G": 67, "A": 69, "silence": 0}  # MIDI note numbers
FRAME_RATE = 50
WOBBLE = 0.7  # semitones: enough that many frames are nearest to a wrong note


def score_pitches(frames: NDArray[np.float32]) -> NDArray[np.floating]:
    """From frames × 1 pitches to frames × labels log scores: a Gaussian around each label's pitch."""
    distances = frames - np.array(list(PITCHES.values()), np.float32)
    return -0.5 * (distances / WOBBLE) ** 2


def hum(notes: str) -> NDArray[np.float64]:
    """What a pitch tracker would make of an unsteady singer, who takes half a second a note."""
    track = [pitch for note in notes.split() for pitch in [PITCHES[note]] * 22 + [PITCHES["silence"]] * 3]
    return np.random.default_rng(0).normal(track, WOBBLE)[:, np.newaxis]


model = hsearch.Model(scorer=score_pitches, labels=list(PITCHES), frame_rate=FRAME_RATE)
decoder = hsearch.Decoder(Path(__file__).parent.parent / "grammars/song.hsg", model=model)
result = decoder.decode_features(hum("E D C E D C G F F E G F F E"))

print(result.text)
for motif in result.segments("motif"):
    print(f"{motif.start:.1f} s  {motif.symbol}")
