"""Segmental models, with no HMM in the loop: trained on `an4/train`, tested on `an4/test`."""

import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

import hsearch
from benchmarks import an4, markdown, process
from benchmarks.folds import paired_gain
from benchmarks.options import Options
from hsearch.evaluation import count_errors
from hsearch.frontend.audio import load_audio
from hsearch.train.corpus import read_utterances

BASELINE, RECIPES = "tri", ["rvm-segmental", "svm-segmental"]
SEARCHES = ["segmental", "stack"]
LIST_LENGTH = 10
LIST = "start = $best; list best;"
HEADS = [
    "Recipe",
    "Grammar",
    "Search",
    "WER",
    "Deleted, inserted",
    "Times real time",
    "WER saved against `tri`",
]
COST_HEADS = ["Recipe", "CPU seconds to train", "Peak MB"]


def run(options: Options) -> str:
    data, costs = options.data / "an4", []
    with tempfile.TemporaryDirectory() as work:
        for recipe in BASELINE, *RECIPES:
            print(f"training {recipe}", file=sys.stderr)
            files = data / "train", "--lexicon", data / "etc/an4.dic", "-o", Path(work, recipe)
            cost = process.run_hsearch("train", *files, "--recipe", recipe)
            costs.append([f"`{recipe}`", f"{cost.cpu_seconds:.0f}", f"{cost.megabytes:.0f}"])
        bench = Bench(options, Path(work, BASELINE))
        rows = [bench.baseline_row, *(row for recipe in RECIPES for row in bench.rows(Path(work, recipe)))]
    return f"{markdown.table(HEADS, rows)}\n\n{markdown.table(COST_HEADS, costs)}"


class Bench:
    """Each model has the settings that its recipe chose. Timing starts from samples in memory."""

    def __init__(self, options: Options, baseline: Path) -> None:
        test = read_utterances(options.data / "an4/test")[0][:: options.every]
        self._references = {own.name: own.text for own in test}
        self._speakers = {own.name: own.speaker for own in test}
        self._loop = hsearch.Grammar.parse(an4.flat_loop(options))
        decoder = hsearch.Decoder(self._loop, baseline)
        rate = decoder.model.front_end.rate
        self._recordings = {own.name: load_audio(own.audio, None, rate) for own in test}
        self._seconds = sum(map(len, self._recordings.values())) / rate
        self._lists = {
            name: [other.text for other in decoder.decode(samples, nbest=LIST_LENGTH).alternatives]
            for name, samples in self._recordings.items()
        }
        self._baseline, speed = self._decode(decoder)
        self.baseline_row = [
            f"`{baseline.name}`",
            "word loop",
            "viterbi",
            *self._cells(self._baseline, speed),
            "",
        ]

    def rows(self, model: Path) -> Iterator[list[str]]:
        lists = f"{LIST_LENGTH}-best lists", hsearch.Grammar.parse(LIST), self._lists
        for name, grammar, entries in ("word loop", self._loop, None), lists:
            for search in SEARCHES:
                texts, speed = self._decode(hsearch.Decoder(grammar, model, search=search), entries)
                gain = paired_gain(self._references, self._speakers, self._baseline, texts)
                yield [f"`{model.name}`", name, search, *self._cells(texts, speed), str(gain.absolute)]

    def _decode(
        self, decoder: hsearch.Decoder, lists: Mapping[str, list[str]] | None = None
    ) -> tuple[dict[str, str], float]:
        start, texts = time.process_time(), {}
        for name, samples in self._recordings.items():
            if lists:
                decoder.set_list("best", lists[name])
            texts[name] = decoder.decode(samples).text
        return texts, self._seconds / (time.process_time() - start)

    def _cells(self, texts: Mapping[str, str], speed: float) -> list[str]:
        errors = count_errors(self._references, texts)
        return [f"{errors.wer:.1%}", f"{errors.deletions}, {errors.insertions}", f"{speed:.0f}"]
