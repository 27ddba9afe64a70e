"""Models trained on `an4/train` and `fsdd/train`, and en-us adapted to each speaker of `an4/test`."""

import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import hsearch
from benchmarks import an4, markdown, process
from benchmarks.comparison import Measurement, fastest_within, speedup, tabulate
from benchmarks.folds import write_data_folder
from benchmarks.kaldi_recipe import Kaldi, find_programs
from benchmarks.options import HSEARCH, KALDI, Options
from hsearch.batch import decode_batch
from hsearch.evaluation import count_errors, read_transcripts
from hsearch.frontend.audio import load_audio
from hsearch.inputs import Inputs
from hsearch.train import adapt, decode_by_speaker
from hsearch.train.corpus import read_utterances

STATE_COUNTS = [150, 700, 1500]
BEAMS = [None, 120, 110, 100, 90, 80]
PEER_WEIGHTS = [13, 17, 21]
PEER_BEAMS = [11, 9, 8, 7, 6]
COPIES = 10
DIGITS = "start = zero | one | two | three | four | five | six | seven | eight | nine;"


def run(options: Options) -> str:
    with tempfile.TemporaryDirectory() as folder:
        bench = _Bench(options, Path(folder))
        return "\n\n".join(
            [*bench.against_kaldi(), bench.tied_states(), bench.digits(), bench.adaptation(), bench.scaling()]
        )


class _Bench:
    def __init__(self, options: Options, work: Path) -> None:
        self._options, self._work, self._an4 = options, work, options.data / "an4"
        self._ngram, self._test = self._an4 / "etc/an4.lm", self._an4 / "test"
        self._references = read_transcripts(self._test)
        self._costs = {recipe: self._train(recipe, "--recipe", recipe) for recipe in ("mono", "tri", "sat")}

    def against_kaldi(self) -> Iterator[str]:
        rows = [
            [HSEARCH, recipe, f"{self._error_rate(recipe):.1%}", f"{cost.cpu_seconds:.1f}"]
            for recipe, cost in self._costs.items()
        ]
        ours, peers = [self._time_decoding(beam) for beam in BEAMS], []
        if programs := find_programs(self._options.kaldi):
            peer_rows, peers = self._run_kaldi(programs)
            rows += peer_rows
        yield markdown.table(["Trainer", "Recipe", "WER", "CPU seconds from audio"], rows)
        yield tabulate(ours + peers, "WER with `tri`, from features")
        if not peers:
            yield "Kaldi's programs were not found; put them on the PATH, or give --kaldi."
            return
        ratio = float(rows[-1][-1]) / self._costs["tri"].cpu_seconds
        yield f"hsearch trains `tri` in **{ratio:.1f}x** less CPU time."
        for peer in _frontier(peers):
            if own := fastest_within(peer.error_rate, ours):
                ratio = speedup(own, peer)
                yield f"At {peer.error_rate:.1%} or less ({own.setting}), it is **{ratio:.1f}x** as fast."

    def tied_states(self) -> str:
        names = {"tri": "the default thresholds"}
        for count in STATE_COUNTS:
            arguments = f"--states {count} --split 0 --merge 0 --occupancy 20"
            self._train(f"tri-{count}", *arguments.split())
            names[f"tri-{count}"] = f"`{arguments}`"
        rows = sorted((len(hsearch.load_model(self._work / name).labels), name) for name in names)
        return markdown.table(
            ["Tied states", "WER", "From"],
            [[str(count), f"{self._error_rate(name):.1%}", names[name]] for count, name in rows],
        )

    def digits(self) -> str:
        data, model = self._options.data / "fsdd", self._work / "word"
        cost = process.run_hsearch("train", data / "train", "--recipe", "word", "-o", model)
        decoder = hsearch.Decoder(hsearch.Grammar.parse(DIGITS), model)
        texts = {name: result.text for name, result in decode_batch(decoder, Inputs([str(data / "test")]))}
        errors = count_errors(read_transcripts(data / "test"), texts)
        return (
            f"FSDD, whole words: **{errors.wer:.1%}** errors ({errors.total} of {errors.words}), "
            f"after {cost.cpu_seconds:.1f} CPU seconds."
        )

    def adaptation(self) -> str:
        """Each half of a speaker's utterances is decoded after adapting to the other half."""
        grammar = hsearch.Grammar.parse(an4.word_loop(self._options, an4.PENALTY))
        plain, before, after, seconds = hsearch.Decoder(grammar), {}, {}, []
        for _, group in groupby(read_utterances(self._test)[0], lambda utterance: utterance.speaker):
            own = list(group)
            for heard, unheard in (own[::2], own[1::2]), (own[1::2], own[::2]):
                seconds.append(
                    adapt(write_data_folder(self._work / "speaker", heard), "en-us", self._work / "adapted")
                )
                adapted = hsearch.Decoder(grammar, self._work / "adapted")
                for texts, decoder in (before, plain), (after, adapted):
                    texts |= {utterance.name: decoder.decode(utterance.audio).text for utterance in unheard}
        old, new = self._judge(before), self._judge(after)
        return (
            f"en-us, adapted to {sum(seconds) / len(seconds):.0f} seconds, on the speaker's other speech: "
            f"from {old:.1%} to {new:.1%} WER, **{1 - new / old:.0%}** fewer errors."
        )

    def scaling(self) -> str:
        utterances = read_utterances(self._an4 / "train")[0]
        copies = [
            replace(own, name=f"{own.name}-{copy}", speaker=f"{own.speaker}-{copy}")
            for copy in range(COPIES)
            for own in utterances
        ]
        costs = {
            "AN4": self._costs["tri"],
            f"{COPIES} copies": self._train("large", data=write_data_folder(self._work / "copies", copies)),
        }
        rows = [[name, f"{cost.cpu_seconds:.1f}", f"{cost.megabytes:.0f}"] for name, cost in costs.items()]
        return markdown.table(["`tri` on", "CPU seconds", "Peak MB"], rows)

    def _train(self, name: str, *arguments: str, data: Path | None = None) -> process.Cost:
        print(f"training {name}", file=sys.stderr)
        files = [data or self._an4 / "train", "--lexicon", self._an4 / "etc/an4.dic", "-o", self._work / name]
        return process.run_hsearch("train", *files, *arguments)

    def _judge(self, texts: Mapping[str, str]) -> float:
        return count_errors(self._references, texts).wer

    def _error_rate(self, name: str) -> float:
        decoder, inputs = hsearch.Decoder(self._ngram, self._work / name), Inputs([str(self._test)])
        return self._judge(
            {id: result.text for id, result in decode_by_speaker(decoder, inputs, inputs.speakers())}
        )

    def _time_decoding(self, beam: float | None) -> Measurement:
        decoder = hsearch.Decoder(self._ngram, self._work / "tri", beam=beam)
        front_end, utterances = decoder.model.front_end, read_utterances(self._test)[0]
        features = {
            own.name: front_end.features(load_audio(own.audio, None, front_end.rate)) for own in utterances
        }
        self._frame_count = sum(map(len, features.values()))
        start = time.process_time()
        texts = {name: decoder.decode_features(frames).text for name, frames in features.items()}
        return self._measurement(
            HSEARCH, f"beam {beam}" if beam else "defaults", texts, time.process_time() - start
        )

    def _measurement(
        self, decoder: str, setting: str, texts: Mapping[str, str], seconds: float
    ) -> Measurement:
        return Measurement(decoder, setting, self._judge(texts), 1e6 * seconds / self._frame_count)

    def _run_kaldi(self, programs: Path) -> tuple[list[list[str]], list[Measurement]]:
        """Kaldi gets the language weight that is best on the test set."""

        def decode(weight: float, beam: float) -> Measurement:
            return self._measurement(
                KALDI, f"weight {weight}, beam {beam}", *kaldi.decode("test", weight, beam)
            )

        print("training with Kaldi", file=sys.stderr)
        kaldi = Kaldi(programs, self._work / "kaldi", self._an4 / "etc/an4.dic")
        kaldi.extract(self._test, "test")
        rows, spent, widest = [], 0.0, {}
        for recipe, steps in {
            "mono": [lambda: kaldi.extract(self._an4 / "train", "train"), kaldi.train_monophones],
            "tri": [kaldi.train_triphones],
        }.items():
            before = kaldi.seconds
            for step in steps:
                step()
            spent += kaldi.seconds - before
            kaldi.compile(self._ngram)
            widest = {weight: decode(weight, PEER_BEAMS[0]) for weight in PEER_WEIGHTS}
            rows.append(
                [KALDI, recipe, f"{min(own.error_rate for own in widest.values()):.1%}", f"{spent:.1f}"]
            )
        weight = min(widest, key=lambda own: widest[own].error_rate)
        return rows, [widest[weight], *(decode(weight, beam) for beam in PEER_BEAMS[1:])]


def _frontier(peers: list[Measurement]) -> Iterator[Measurement]:
    """The settings that no other beats in both errors and time."""
    fastest = float("inf")
    for peer in sorted(peers, key=lambda own: (own.error_rate, own.microseconds_per_frame)):
        if peer.microseconds_per_frame < fastest:
            fastest = peer.microseconds_per_frame
            yield peer
