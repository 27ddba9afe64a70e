"""Filling a list with names of two and three dictionary words."""

import random
import statistics
import tempfile
import time
import timeit
from pathlib import Path

import pocketsphinx

import hsearch
from benchmarks import markdown
from benchmarks.options import Options
from benchmarks.process import HOME_GRAMMAR, decode_clip

SIZES = [10_000, 100_000, 1_000_000]


def run(options: Options) -> str:
    header = [
        "Entries",
        "`set_list`, CPU",
        "Written in a grammar, CPU",
        "Whole `decode --list`, wall",
        "Its peak memory",
    ]
    return markdown.table(header, [_measure(random_names(size)) for size in SIZES])


def _measure(names: list[str]) -> list[str]:
    decoder = hsearch.Decoder(HOME_GRAMMAR)
    rounds = 9 if len(names) < 100_000 else 1
    times = timeit.repeat(
        lambda: decoder.set_list("contacts", names), "gc.enable()", time.process_time, rounds, 1
    )
    text = f"start = call $contacts; list contacts = {' | '.join(names)};"
    start = time.process_time()
    hsearch.Decoder(hsearch.Grammar.parse(text), decoder.model)
    declared_seconds = time.process_time() - start
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "names.txt")
        file.write_text("\n".join(names), encoding="utf-8")
        cost = decode_clip("--list", f"contacts={file}", runs=1)
    return [
        f"{len(names):,}",
        f"{1000 * statistics.median(times):,.0f} ms",
        f"{declared_seconds:.2f} s",
        f"{cost.seconds:.2f} s",
        f"{cost.megabytes:.0f} MB",
    ]


def random_names(count: int) -> list[str]:
    dictionary = Path(pocketsphinx.get_model_path("en-us/cmudict-en-us.dict"))
    heads = (entry.split()[0] for entry in dictionary.read_text(encoding="utf-8").splitlines())
    words = [word.title() for word in heads if word.isalpha()]
    chance = random.Random(count)
    return [" ".join(chance.choices(words, k=chance.choice([2, 3]))) for _ in range(count)]
