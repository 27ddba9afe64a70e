"""Kaldi's programs, run with the sizes and schedules of its AN4 recipe, as one job.

Two things favour it: its audio is converted to WAV off the clock, and its features are computed only once.
"""

import os
import shutil
import subprocess
from pathlib import Path

import soundfile

from benchmarks.kaldi_language import SILENCE, write_language
from benchmarks.process import children_cpu_seconds
from hsearch.data_folder import read_lines, split_id
from hsearch.train.corpus import read_utterances

_FEATURES = "ark:train.ark"
_SCALES = "--transition-scale=1.0 --self-loop-scale=0.1"
_MONOPHONE_ALIGNMENTS = {*range(1, 11), 12, 14, 16, 18, 20, 23, 26, 29, 32, 35, 38}
_LEAVES, _GAUSSIANS = 1800, 9000


def find_programs(folder: Path | None) -> Path | None:
    found = shutil.which("gmm-init-mono", path=folder)
    return Path(found).absolute().parent if found else None


class Kaldi:
    """`seconds` is the CPU time of all programs so far."""

    def __init__(self, programs: Path, work: Path, dictionary: Path) -> None:
        self._programs, self._work, self.seconds = programs, work, 0.0
        work.mkdir()
        self._words = write_language(dictionary, work)

    def extract(self, data: Path, name: str) -> None:
        """Cepstra less their speaker's mean, with deltas and accelerations, as `NAME.ark`."""
        utterances = sorted(read_utterances(data)[0], key=lambda utterance: utterance.name)
        by_speaker: dict[str, list[str]] = {}
        for own in utterances:
            soundfile.write(self._work / f"{own.name}.wav", *soundfile.read(own.audio, dtype="int16"))
            by_speaker.setdefault(own.speaker, []).append(own.name)
        self._write("wav.scp", [[own.name, f"{own.name}.wav"] for own in utterances])
        self._write("utt2spk", [[own.name, own.speaker] for own in utterances])
        self._write("spk2utt", [[speaker, *names] for speaker, names in by_speaker.items()])
        self._write(
            f"{name}.int", [[own.name, *map(self._words.get, own.text.split())] for own in utterances]
        )
        self._run(
            "compute-mfcc-feats --use-energy=false scp:wav.scp ark,scp:mfcc.ark,mfcc.scp",
            "compute-cmvn-stats --spk2utt=ark:spk2utt scp:mfcc.scp ark:means.ark",
            "apply-cmvn --utt2spk=ark:utt2spk ark:means.ark scp:mfcc.scp ark:plain.ark",
            f"add-deltas ark:plain.ark ark:{name}.ark",
        )

    def train_monophones(self) -> None:
        self._run(
            *(
                f"fstcompile {name}.txt unsorted.fst; fstarcsort --sort_type=olabel unsorted.fst {name}.fst"
                for name in ("L", "L_marked")
            ),
            f"gmm-init-mono --shared-phones=sets.int --train-feats={_FEATURES} topo 39 model tree",
            "compile-train-graphs tree model L.fst ark:train.int ark:graphs",
            f"align-equal-compiled ark:graphs {_FEATURES} ark:alignments",
        )
        for iteration in range(40):
            if iteration in _MONOPHONE_ALIGNMENTS:
                self._align(6 if iteration == 1 else 10)
            self._reestimate(100 + 30 * min(iteration, 30), least_occupancy=10 if iteration else 3)

    def train_triphones(self) -> None:
        self._align(10)
        self._run(
            f"acc-tree-stats --ci-phones={SILENCE} model {_FEATURES} ark:alignments contexts",
            "cluster-phones contexts sets.int questions.int",
        )
        with (self._work / "questions.int").open("a") as questions:
            questions.write((self._work / "places.int").read_text())
        (self._work / "model").rename(self._work / "monophones")
        self._run(
            "compile-questions topo questions.int questions",
            f"build-tree --max-leaves={_LEAVES} --cluster-thresh=-1 contexts roots.int questions topo tree",
            "gmm-init-model --write-occs=occupancies tree contexts topo model",
            f"gmm-mixup --mix-up={_LEAVES} model occupancies model",
            "convert-ali monophones model tree ark:alignments ark:converted",
            "compile-train-graphs tree model L.fst ark:train.int ark:graphs",
        )
        (self._work / "converted").rename(self._work / "alignments")
        for iteration in range(1, 35):
            if iteration % 10 == 0:
                self._align(10)
            self._reestimate(_LEAVES + (_GAUSSIANS - _LEAVES) * min(iteration - 1, 25) // 25)

    def compile(self, ngram: Path) -> None:
        shutil.copy(ngram, self._work / "ngram")
        self._run(
            "arpa2fst --disambig-symbol=#0 --read-symbol-table=words.txt ngram G.fst",
            f"compile-graph {_SCALES} --read-disambig-syms=marks.int tree model L_marked.fst G.fst HCLG.fst",
        )

    def decode(self, name: str, weight: float, beam: float) -> tuple[dict[str, str], float]:
        """The texts, and the CPU time less that of loading."""
        command = f"gmm-decode-faster --beam={beam} --acoustic-scale={1 / weight} model HCLG.fst"
        self._write("nothing", [])
        loading = self._run(f"{command} ark:nothing ark:unused", check=False)
        seconds = self._run(f"{command} ark:{name}.ark ark,t:results") - loading
        spelled = {str(number): word for word, number in self._words.items()}
        rows = (split_id(line) for _, line in read_lines(self._work / "results"))
        return {
            name: " ".join(spelled[number] for number in numbers.split()) for name, numbers in rows
        }, seconds

    def _align(self, beam: int) -> None:
        options = f"{_SCALES} --acoustic-scale=0.1 --beam={beam} --retry-beam={4 * beam}"
        self._run(f"gmm-align-compiled {options} model ark:graphs {_FEATURES} ark:alignments")

    def _reestimate(self, gaussians: int, least_occupancy: int = 10) -> None:
        options = f"--min-gaussian-occupancy={least_occupancy} --mix-up={gaussians} --power=0.25"
        self._run(
            f"gmm-acc-stats-ali model {_FEATURES} ark:alignments sums",
            f"gmm-est {options} model sums model",
        )

    def _write(self, name: str, rows: list[list[object]]) -> None:
        (self._work / name).write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))

    def _run(self, *commands: str, check: bool = True) -> float:
        environment = os.environ | {
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
            "MKL_NUM_THREADS": "1",
        }
        before = children_cpu_seconds()
        for program, *arguments in map(str.split, ";".join(commands).split(";")):
            ended = subprocess.run(
                [self._programs / program, *arguments],
                cwd=self._work,
                env=environment,
                capture_output=True,
                text=True,
            )
            if check and ended.returncode:
                raise RuntimeError(f"{program} failed:\n{ended.stderr[-2000:]}")
        seconds = children_cpu_seconds() - before
        self.seconds += seconds
        return seconds
