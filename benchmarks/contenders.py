"""Each decoder behind one call, from samples to words."""

import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pocketsphinx

import hsearch
from benchmarks import fsg
from benchmarks.corpus import RATE, Samples
from benchmarks.options import HSEARCH, POCKETSPHINX


@dataclass(frozen=True)
class Answer:
    text: str
    slots: Mapping[str, object] | None = None  # None from a decoder that knows no slots


@dataclass(frozen=True)
class Contender:
    decoder: str
    setting: str
    recognize: Callable[[Samples], Answer]


def load_hsearch(grammar: str, setting: str = "defaults") -> Contender:
    decoder = hsearch.Decoder(hsearch.Grammar.parse(grammar))

    def recognize(samples: Samples) -> Answer:
        result = decoder.decode(samples, rate=RATE)
        return Answer(result.text, result.slots)

    return Contender(HSEARCH, setting, recognize)


def load_pocketsphinx(arcs: list[fsg.Arc], settings: Mapping[str, float]) -> Contender:
    """The lattice pass is off: on a word loop it takes minutes."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "grammar")
        path.write_text(fsg.write(arcs), encoding="utf-8")
        decoder = pocketsphinx.Decoder(fsg=str(path), **settings, bestpath=False, loglevel="FATAL")

    def recognize(samples: Samples) -> Answer:
        decoder.start_utt()
        decoder.process_raw(samples.tobytes(), full_utt=True)
        decoder.end_utt()
        hypothesis = decoder.hyp()
        return Answer(hypothesis.hypstr if hypothesis else "")

    setting = ", ".join(f"{name}={value:g}" for name, value in settings.items())
    return Contender(POCKETSPHINX, setting or "defaults", recognize)


def beams(states: float, words: float) -> dict[str, float]:
    """PocketSphinx's three beams for grammars."""
    return {"beam": states, "pbeam": states, "wbeam": words}
