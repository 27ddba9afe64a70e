"""What the command line tells every task, and the names of decoders and their settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

HSEARCH = "hsearch"
POCKETSPHINX = "pocketsphinx"
KALDI = "kaldi"
DECODERS = [HSEARCH, POCKETSPHINX, KALDI]

Settings = Mapping[str, float | str]
AVX2: Settings = {"simd": "avx2"}


@dataclass(frozen=True)
class Options:
    data: Path
    decoders: list[str]
    every: int
    jobs: int
    plot: Path | None
    kaldi: Path | None  # the folder of its programs, if they are not on the PATH


def describe(settings: Settings) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items()) or "defaults"
