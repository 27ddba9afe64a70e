"""Recordings paired with grammars that they are inside or outside of, for rejection and its calibration."""

import json
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

import hsearch
from benchmarks.coffee_grammar import CoffeeGrammar
from benchmarks.corpus import load_clips
from benchmarks.options import Options
from hsearch.evaluation import read_transcripts

COMMANDS = "start = yes | no | up | down | left | right | on | off | stop | go;"
ORDERS, ONE_WORD, UNKNOWN, SILENCE = (
    "barista/dev",
    *(f"speech_commands/{name}" for name in ("commands", "unknown", "silence")),
)


@dataclass(frozen=True)
class Trial:
    """One decoding. `is_right` and `right_words` are all False for speech outside the grammar."""

    name: str
    result: hsearch.Result
    cues: NDArray[np.float32]
    is_right: bool
    right_words: NDArray[np.bool_]

    @property
    def is_accepted(self) -> bool:
        return self.result.status == "match"

    @property
    def is_for_fitting(self) -> bool:
        """About half of the speakers are; or of the files, where the name tells no speaker."""
        first, *rest = self.name.split("-")
        speaker = self.name if first == "silence" else rest[0] if len(rest) == 2 and rest[1] == "b" else first
        return zlib.crc32(speaker.encode()) % 2 == 0


def coffee_grammar(options: Options) -> hsearch.Grammar:
    return hsearch.Grammar.parse(CoffeeGrammar(options.data / "barista/coffee_maker.yaml").hsg())


def spoken(
    decoder: hsearch.Decoder, options: Options, folder: str, inside: bool, every: int = 1
) -> list[Trial]:
    clips = load_clips(options.data / folder, options.every * every)
    return list(judged(decoder, decoder.decode, clips, options.data / folder if inside else None))


def judged(
    decoder: hsearch.Decoder,
    decode: Callable[[np.ndarray], hsearch.Result],
    inputs: Mapping[str, np.ndarray],
    truth: Path | None,
) -> Iterator[Trial]:
    """`truth` is a folder with slots in `labels.jsonl`, or else with transcripts."""
    slots, texts = {}, {}
    if truth and (truth / "labels.jsonl").exists():
        lines = (truth / "labels.jsonl").read_text(encoding="utf-8").splitlines()
        slots = {label["utt"]: label["slots"] for label in map(json.loads, lines)}
    elif truth:
        texts = read_transcripts(truth)
    for name, content in inputs.items():
        result = decode(content)
        heard, said = result.text.lower().split(), texts.get(name, "").lower().split()
        is_right = bool(heard) and (result.slots == slots[name] if slots else heard == said)
        right_words = np.full(len(heard), is_right or not slots)
        for edit in Levenshtein.editops(heard, said) if not slots else ():
            if edit.tag != "insert":
                right_words[edit.src_pos] = False
        yield Trial(name, result, decoder.cues(), is_right, right_words)
