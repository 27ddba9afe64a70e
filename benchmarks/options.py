"""What the command line tells every task."""

from dataclasses import dataclass
from pathlib import Path

HSEARCH = "hsearch"
POCKETSPHINX = "pocketsphinx"
DECODERS = [HSEARCH, POCKETSPHINX]


@dataclass(frozen=True)
class Options:
    data: Path
    decoders: list[str]
    every: int
