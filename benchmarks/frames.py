"""Kernel classifiers of frames in place of the Gaussians: trained on `an4/train`, tested on `an4/test`."""

import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import hsearch
from benchmarks import markdown, process
from benchmarks.folds import paired_gain
from benchmarks.options import Options
from hsearch.evaluation import count_errors
from hsearch.frontend.audio import load_audio
from hsearch.scorers.kernel import KernelScorer
from hsearch.train.corpus import Utterance, read_utterances

BASELINES, CLASSIFIERS = ["mono", "tri"], ["svm", "rvm"]


class _Outcome(NamedTuple):
    texts: dict[str, str]
    cells: list[str]  # the size, and the costs


def run(options: Options) -> str:
    an4 = options.data / "an4"
    test = read_utterances(an4 / "test")[0]
    references, speakers = {own.name: own.text for own in test}, {own.name: own.speaker for own in test}
    with tempfile.TemporaryDirectory() as work:
        outcomes = {recipe: _measure(an4, recipe, Path(work), test) for recipe in BASELINES + CLASSIFIERS}
    costs = [
        [f"`{recipe}`", f"{count_errors(references, texts).wer:.1%}", *cells]
        for recipe, (texts, cells) in outcomes.items()
    ]
    gains = [
        [f"`{recipe}`"]
        + [
            str(paired_gain(references, speakers, outcomes[baseline].texts, outcomes[recipe].texts).absolute)
            for baseline in BASELINES
        ]
        for recipe in CLASSIFIERS
    ]
    heads = ["Recipe", "WER", "Vectors", "µs a frame", "Times real time", "CPU seconds to train", "Peak MB"]
    gain_heads = ["Recipe", *(f"WER saved against `{name}`, with its 95% interval" for name in BASELINES)]
    return f"{markdown.table(heads, costs)}\n\n{markdown.table(gain_heads, gains)}"


def _measure(an4: Path, recipe: str, work: Path, test: list[Utterance]) -> _Outcome:
    """Decoding is timed from samples in memory."""
    print(f"training {recipe}", file=sys.stderr)
    cost = process.run_hsearch(
        "train", an4 / "train", "--lexicon", an4 / "etc/an4.dic", "--recipe", recipe, "-o", work / recipe
    )
    decoder = hsearch.Decoder(an4 / "etc/an4.lm", work / recipe)
    scorer, front_end = decoder.model.scorer, decoder.model.front_end
    recordings = {own.name: load_audio(own.audio, None, front_end.rate) for own in test}
    start = time.process_time()
    texts = {name: decoder.decode(samples).text for name, samples in recordings.items()}
    speed = sum(map(len, recordings.values())) / front_end.rate / (time.process_time() - start)
    vectors = f"{len(scorer.machine.vectors):,}" if isinstance(scorer, KernelScorer) else ""
    figures = 1e6 / front_end.frame_rate / speed, speed, cost.cpu_seconds, cost.megabytes
    return _Outcome(texts, [vectors, *(f"{figure:.0f}" for figure in figures)])
