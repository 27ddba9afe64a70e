"""Hybrid rescoring beside its own HMM, with `an4.lm`, cross-validated over the speakers of `an4/train`."""

import sys
import tempfile
import time
import warnings
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import hsearch
from benchmarks import markdown
from benchmarks.folds import Fold, paired_gain, speaker_folds
from benchmarks.options import Options
from hsearch import train
from hsearch.evaluation import count_errors
from hsearch.models.hybrid import SEGMENTATIONS, HybridRescorer
from hsearch.train.corpus import Utterance, read_speech, read_utterances
from hsearch.train.kernel.hybrid import HybridTraining, stages
from hsearch.train.transcripts import Transcripts

FOLDS = 5
DESIGN_FOLDS = 2  # the design and its constants were chosen on the test speakers of these first ones
KINDS = "svm", "rvm"
HMM, FEWEST = "HMM (`tri`)", "Oracle: the best of the list"


def run(options: Options) -> str:
    an4 = options.data / "an4"
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*the model cannot say")
        bench = _Bench(an4 / "etc/an4.dic", an4 / "etc/an4.lm", Path(folder))
        folds = [*speaker_folds([an4 / "train"], FOLDS, Path(folder)), Fold(an4 / "train", an4 / "test")]
        tested = list(map(bench.test, folds))
    parts = {
        f"All {FOLDS} folds": tested[:FOLDS],
        "The folds that had no part in the design, with `an4/test`": tested[DESIGN_FOLDS:],
        "`an4/test`, after training on all of `an4/train`": tested[FOLDS:],
    }
    tables = [bench.errors(title, [own for fold in part for own in fold]) for title, part in parts.items()]
    return "\n\n".join([*tables, bench.costs()])


class _Bench:
    def __init__(self, lexicon: Path, ngram: Path, work: Path) -> None:
        self._lexicon, self._ngram, self._work = lexicon, ngram, work
        self._texts: dict[str, dict[str, str]] = defaultdict(dict)
        self._training: dict[str, float] = {}
        self._decoding: dict[str, float] = defaultdict(float)
        self._vectors: dict[str, int] = {}
        self._weights: dict[str, list[float]] = defaultdict(list)
        self._frame_count = 0

    def test(self, fold: Fold) -> list[Utterance]:
        print(f"training on {fold.train}", file=sys.stderr)
        models = self._train(fold.train)
        decoders = {name: hsearch.Decoder(self._ngram, model) for name, model in models.items()}
        transcripts, utterances = Transcripts(models[HMM]), read_utterances(fold.test)[0]
        for said, features in read_speech(utterances, models[HMM].front_end):
            self._frame_count += len(features)
            texts = {}
            for name, decoder in decoders.items():
                start = time.process_time()
                texts[name] = decoder.decode_features(features).text
                self._decoding[name] += time.process_time() - start
            found = decoders[HMM].decode_features(features, nbest=HybridRescorer.nbest).alternatives
            reference = transcripts.segment(said.text, features)
            for name in map(str.upper, KINDS):
                rescorer = models[name].rescorer
                shared = rescorer.changed(segmentation="best")(found, features)
                texts[f"{name}, the best hypothesis's segments"] = shared[0].text
                oracle = rescorer.oracle(found, features, reference)
                texts[f"Oracle: {name}, the reference's segments"] = oracle[0].text
            texts[FEWEST] = min(
                (own.text for own in found), key=lambda text: count_errors({"": said.text}, {"": text}).total
            )
            for name, text in texts.items():
                self._texts[name][said.name] = text
        return utterances

    def errors(self, title: str, utterances: list[Utterance]) -> str:
        references = {own.name: own.text for own in utterances}
        speakers = {own.name: own.speaker for own in utterances}

        def row(name: str, texts: Mapping[str, str]) -> list[str]:
            errors = count_errors(references, texts)
            gains = ["", ""] if name == HMM else paired_gain(references, speakers, self._texts[HMM], texts)
            return [name, str(errors.total), f"{errors.wer:.1%}", *map(str, gains)]

        rows = [row(*own) for own in sorted(self._texts.items(), key=lambda own: own[0].startswith("Oracle"))]
        words = count_errors(references, {}).words
        table = markdown.table(["System", "Errors", "WER", "Lower by (95% interval)", "Fewer errors"], rows)
        return f"{title}: {len(set(speakers.values()))} speakers, {words} words.\n\n{table}"

    def costs(self) -> str:
        rows = [
            [
                name,
                f"{self._training[name]:.1f}" if name in self._training else "",
                f"{1e6 * seconds / self._frame_count:.1f}",
                str(self._vectors.get(name, "")),
                ", ".join(f"{weight:g}" for weight in self._weights[name]),
            ]
            for name, seconds in self._decoding.items()
        ]
        heads = ["System", "CPU seconds to train on `an4/train`", "µs a frame", "Vectors", "Weights, by fold"]
        return markdown.table(heads, rows)

    def _train(self, data: Path) -> dict[str, hsearch.Model]:
        """As the two recipes do, but for taking their common stages once."""
        start = time.process_time()
        trainer = train.Trainer(data, self._work / "training", train.Options(lexicon=self._lexicon))
        for stage in stages(KINDS[0])[:-1]:
            stage(trainer)
        training = HybridTraining(trainer)
        common, models = time.process_time() - start, {HMM: trainer.mixture_model()}
        for kind in KINDS:
            start, name = time.process_time(), kind.upper()
            classifier = training.fit(kind)
            self._training[name] = common + time.process_time() - start
            self._vectors[name] = len(classifier.arrays["vectors"])
            self._weights[name].append(classifier.settings["weights"][SEGMENTATIONS[0]])
            models[name] = classifier.on(trainer.mixture_model())
        return models
