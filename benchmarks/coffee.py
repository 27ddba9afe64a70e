"""Spoken coffee orders from `barista/dev`, with the en-us model. One wrong slot makes an order wrong."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from benchmarks import fsg
from benchmarks.coffee_grammar import CoffeeGrammar
from benchmarks.comparison import Judge, compare
from benchmarks.contenders import (
    Answer,
    Contender,
    beams,
    load_hsearch,
    load_pocketsphinx,
    with_and_without_avx512,
)
from benchmarks.corpus import load_clips
from benchmarks.options import HSEARCH, POCKETSPHINX, Options

PEER_SETTINGS = [
    beams(1e-120, 1e-100),
    beams(1e-80, 1e-60),
    beams(1e-60, 1e-40),
    {},
    {**beams(1e-80, 1e-60), "topn": 2},
    {**beams(1e-80, 1e-60), "ds": 2},
]


def run(options: Options) -> str:
    grammar = CoffeeGrammar(options.data / "barista/coffee_maker.yaml")
    folder = options.data / "barista/dev"
    clips = load_clips(folder, options.every)
    return compare(_contenders(grammar, options), clips, wrong_orders(grammar, folder), "Wrong orders")


def wrong_orders(grammar: CoffeeGrammar, folder: Path) -> Judge:
    labels = map(json.loads, (folder / "labels.jsonl").read_text(encoding="utf-8").splitlines())
    wanted = {label["utt"]: label["slots"] for label in labels}

    def slots(answer: Answer) -> Mapping[str, object]:
        return grammar.slots_of(answer.text) if answer.slots is None else answer.slots

    return lambda answers: (
        sum(slots(answer) != wanted[name] for name, answer in answers.items()) / len(answers)
    )


def _contenders(grammar: CoffeeGrammar, options: Options) -> Iterator[Contender]:
    if HSEARCH in options.decoders:
        yield from with_and_without_avx512(lambda: load_hsearch(grammar.hsg()))
    if POCKETSPHINX in options.decoders:
        arcs = fsg.shared_paths(grammar.templates())
        yield from (load_pocketsphinx(arcs, settings) for settings in PEER_SETTINGS)
