"""Recordings, read into memory before any clock starts."""

from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from hsearch.data_folder import read_recordings
from hsearch.errors import InputError

RATE = 16000
SAMPLES_PER_FRAME = 160
READ_SPEECH = "librispeech/dev-clean-160"

Samples = NDArray[np.int16]


def list_recordings(folder: Path, every: int) -> dict[str, Path]:
    paths = {}
    for name, audio in read_recordings(folder / "wav.scp")[::every]:
        if isinstance(audio, InputError):
            raise audio
        paths[name] = Path(audio)
    return paths


def load_clips(folder: Path, every: int) -> dict[str, Samples]:
    clips = {}
    for name, audio in list_recordings(folder, every).items():
        clips[name], rate = soundfile.read(audio, dtype="int16")
        if rate != RATE:
            raise InputError(f"{audio} is sampled at {rate} Hz, and the peer needs {RATE}")
    return clips
