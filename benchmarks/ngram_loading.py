"""The wall time to make a dictation decoder, with and without the trigram in the cache of tables."""

import os
import statistics
import tempfile
import time

from benchmarks import markdown
from benchmarks.process import fresh_processes
from hsearch import Decoder, Grammar

RUNS = 3


def report() -> str:
    with tempfile.TemporaryDirectory() as cache, fresh_processes(1) as pool:

        def median_seconds(with_trigram: bool, runs: int) -> float:
            return statistics.median(pool.map(_seconds, [cache] * runs, [with_trigram] * runs))

        median_seconds(False, 1)  # caches the acoustic model and the dictionary
        one_word = median_seconds(False, RUNS)
        times = {"First time": median_seconds(True, 1), "Cached": median_seconds(True, RUNS)}
    rows = [[name, f"{seconds - one_word:.3f} s", f"{seconds:.3f} s"] for name, seconds in times.items()]
    return markdown.table(["Loading the trigram", "Beyond a one-word grammar", "Whole `Decoder`"], rows)


def _seconds(cache: str, with_trigram: bool) -> float:
    os.environ["HSEARCH_CACHE"] = cache
    grammar = "dictation" if with_trigram else Grammar.parse("start = yes;")  # the trigram needs no parser
    start = time.perf_counter()
    Decoder(grammar)
    return time.perf_counter() - start
