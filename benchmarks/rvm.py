"""Time and memory to train classifiers on the phones of `an4/train`, and their errors on `an4/test`."""

import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import hsearch
from benchmarks import markdown, process
from benchmarks.options import Options, Settings, describe
from hsearch.train.corpus import read_speech, read_utterances
from hsearch.train.kernel.hybrid_examples import Examples, align_segments, examples_of

ALL_ROWS = {"max_per_class": None, "max_negatives": None}
RUNS = [("rvm", ALL_ROWS), ("rvm", {}), ("rvm", {"standardize": "fisher", "max_variance": 100}), ("svm", {})]
HEADER = ["Classifier", "Settings", "CPU seconds", "Peak MB", "Vectors a class", "In all", "Wrong phones"]


def run(options: Options) -> str:
    train, test = _segments(options.data / "an4")
    # A fork of a small server, unlike a spawned process, does not inherit this one's peak memory.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver"), max_tasks_per_child=1) as pool:
        rows = [pool.submit(_measure, kind, settings, train, test).result() for kind, settings in RUNS]
    count, width = train.vectors.shape
    size = (
        f"{count:,} segments, silences included, of {width} dimensions and {len(set(train.labels))} classes."
    )
    return f"{size}\n\n{markdown.table(HEADER, rows)}"


def _segments(an4: Path) -> list[Examples]:
    with tempfile.TemporaryDirectory() as work:
        folder = Path(work, "tri")
        process.run_hsearch("train", an4 / "train", "--lexicon", an4 / "etc/an4.dic", "-o", folder)
        model = hsearch.load_model(folder)
        splits = (read_speech(read_utterances(an4 / name)[0], model.front_end) for name in ("train", "test"))
        return [examples_of(align_segments(model, speech)) for speech in splits]


def _measure(kind: str, settings: Settings, train: Examples, test: Examples) -> list[str]:
    from hsearch.classifiers import make_classifier

    start = time.process_time()
    classifier = make_classifier(kind, **settings).fit(*train)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return [
        kind.upper(),
        describe(settings),
        f"{seconds:.1f}",
        f"{peak / 1e6:.0f}",
        f"{classifier.vector_counts_.mean():.0f}",
        f"{len(classifier.machine_.vectors):,}",
        f"{1 - classifier.score(test.vectors, test.labels):.1%}",
    ]
