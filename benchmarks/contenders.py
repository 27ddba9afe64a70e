"""Each decoder behind one call, from samples to words."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

import pocketsphinx

import hsearch
from benchmarks import fsg
from benchmarks.corpus import RATE, Samples
from benchmarks.options import AVX2, HSEARCH, POCKETSPHINX, Settings, describe
from hsearch.simd import available_simd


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
    return hsearch_contender(hsearch.Decoder(hsearch.Grammar.parse(grammar)), setting)


def hsearch_contender(decoder: hsearch.Decoder, setting: str) -> Contender:
    def recognize(samples: Samples) -> Answer:
        result = decoder.decode(samples, rate=RATE)
        if result.lattice is not None:
            result.lattice.posteriors()  # they are found only on request
        return Answer(result.text, result.slots)

    return Contender(HSEARCH, setting, recognize)


def with_and_without_avx512(load: Callable[[], Contender]) -> Iterator[Contender]:
    """Many processors have only AVX2. The second contender must be measured before the next is asked for."""
    yield load()
    if "avx512" in available_simd():
        with mock.patch.dict(os.environ, HSEARCH_SIMD="avx2"):
            yield replace(load(), setting=describe(AVX2))


def load_pocketsphinx(arcs: list[fsg.Arc], settings: Settings) -> Contender:
    """The lattice pass is off: on a word loop it takes minutes."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "grammar")
        path.write_text(fsg.write(arcs), encoding="utf-8")
        return pocketsphinx_contender(settings, fsg=str(path), bestpath=False)


def pocketsphinx_contender(settings: Settings, **unlisted: object) -> Contender:
    """Without a grammar, it takes the en-us trigram."""
    decoder = pocketsphinx.Decoder(**settings, **unlisted, loglevel="FATAL")

    def recognize(samples: Samples) -> Answer:
        decoder.start_utt()
        decoder.process_raw(samples.tobytes(), full_utt=True)
        decoder.end_utt()
        hypothesis = decoder.hyp()
        return Answer(hypothesis.hypstr if hypothesis else "")

    return Contender(POCKETSPHINX, describe(settings), recognize)


def beams(states: float, words: float) -> dict[str, float]:
    """PocketSphinx's three beams for grammars."""
    return {"beam": states, "pbeam": states, "wbeam": words}
