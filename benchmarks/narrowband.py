"""Word errors of en-us on audio of 8 kHz, with default rejection."""

from collections.abc import Iterator
from pathlib import Path

import soundfile
import soxr

import hsearch
from benchmarks import an4, markdown
from benchmarks.contenders import Answer
from benchmarks.corpus import RATE, READ_SPEECH, list_recordings
from benchmarks.options import Options
from benchmarks.transcription import word_error_rate

NARROW_RATE = 8000
DIGITS = "start = zero | one | two | three | four | five | six | seven | eight | nine;"


def run(options: Options) -> str:
    tasks = {
        "fsdd/test": hsearch.Grammar.parse(DIGITS),
        "an4/test": hsearch.Grammar.parse(an4.word_loop(options, an4.PENALTY)),
        READ_SPEECH: "dictation",
    }
    rows = [
        [name, *_error_rates(hsearch.Decoder(grammar), options.data / name, options.every)]
        for name, grammar in tasks.items()
    ]
    return markdown.table(["Recordings", "At 8 kHz", "The same, upsampled beforehand"], rows)


def _error_rates(decoder: hsearch.Decoder, folder: Path, every: int) -> Iterator[str]:
    clips = {
        name: soxr.resample(*soundfile.read(path, dtype="int16"), NARROW_RATE)
        for name, path in list_recordings(folder, every).items()
    }
    for rate in (NARROW_RATE, RATE):
        answers = {
            name: Answer(decoder.decode(soxr.resample(clip, NARROW_RATE, rate), rate).text)
            for name, clip in clips.items()
        }
        yield f"{word_error_rate(folder)(answers):.1%}"
