"""A batch of files on two threads against one, by the wall clock, from the files to the results."""

import time
from pathlib import Path

import hsearch
from benchmarks import corpus, markdown
from benchmarks.options import Options
from benchmarks.process import HOME_GRAMMAR
from hsearch.batch import decode_batch

ROUNDS = 3
# The grammar, the data, and how often the batch holds each recording.
BATCHES = {
    "Commands": (HOME_GRAMMAR, "an4/test", 20),
    "Dictation": ("dictation", corpus.READ_SPEECH, 1),
}


def run(options: Options) -> str:
    rows = []
    for title, (grammar, folder, repeats) in BATCHES.items():
        decoder = hsearch.Decoder(grammar)
        inputs = list(corpus.list_recordings(options.data / folder, options.every).items()) * repeats
        rounds = [[_seconds(decoder, inputs, jobs) for jobs in (1, 2)] for _ in range(ROUNDS)]
        one, two = map(min, zip(*rounds, strict=True))
        rows.append([title, f"{len(inputs):,}", f"{one:.2f} s", f"{two:.2f} s", f"{one / two:.2f}x"])
    return markdown.table(["Batch", "Files", f"One thread, best of {ROUNDS}", "Two", "Ratio"], rows)


def _seconds(decoder: hsearch.Decoder, inputs: list[tuple[str, Path]], jobs: int) -> float:
    """On a copy, so that one thread starts with a cold cache, as two do."""
    start = time.perf_counter()
    for name, result in decode_batch(decoder.copy(), inputs, jobs):
        assert result.status != "error", f"{name}: {result.error}"
    return time.perf_counter() - start
