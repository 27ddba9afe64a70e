"""Read speech from `librispeech/dev-clean-160`, with the en-us model and its trigram."""

import os
import tempfile
from pathlib import Path

import hsearch
from benchmarks import markdown, ngram_loading, plot, process
from benchmarks.comparison import Measurement, claims, measure, speed_claim, speedup, tabulate
from benchmarks.contenders import hsearch_contender, pocketsphinx_contender
from benchmarks.corpus import READ_SPEECH, list_recordings, load_clips
from benchmarks.options import AVX2, HSEARCH, POCKETSPHINX, Options, Settings, describe
from benchmarks.transcription import word_error_rate
from hsearch.simd import available_simd

PEER_FAST = {"fwdflat": False, "bestpath": True, "maxhmmpf": 3000, "maxwpf": 10}
WITH_RIVALS = {"lattice": True, "nbest": 10}

# The slowest comes first, so that with two jobs all the rows of a ratio run beside it, under the same load.
RUNS: list[tuple[str, Settings]] = [
    (POCKETSPHINX, {}),
    (HSEARCH, {}),
    (HSEARCH, WITH_RIVALS),
    *[(HSEARCH, AVX2)] * ("avx512" in available_simd()),
    (POCKETSPHINX, PEER_FAST),
    (HSEARCH, {"beam": 120, "max_active": 6000}),
    (HSEARCH, {"beam": 85, "max_active": 1500}),
    (HSEARCH, {"beam": 75, "max_active": 1000}),
    (POCKETSPHINX, {**PEER_FAST, "maxhmmpf": 1500, "topn": 2, "pl_window": 2}),
    (POCKETSPHINX, {**PEER_FAST, "maxhmmpf": 1500, "topn": 2, "pl_window": 2, "ds": 2}),
]
REPEATS = {"once": 1, "three times over": 3}


def run(options: Options) -> str:
    list_recordings(options.data / READ_SPEECH, options.every)  # fails before any process starts
    runs = [(decoder, settings) for decoder, settings in RUNS if decoder in options.decoders]
    repeats = REPEATS if HSEARCH in options.decoders else {}
    if repeats:
        hsearch.Decoder("dictation")  # converts the trigram, which would count as peak memory
    with process.fresh_processes(options.jobs) as pool:
        timings = [pool.submit(_measure, options, *run) for run in runs]
        peaks = {name: pool.submit(_peak_megabytes, options, count) for name, count in repeats.items()}
    rows = sorted((timing.result() for timing in timings), key=lambda row: row.decoder)

    def row_of(decoder: str, settings: Settings) -> Measurement:
        return timings[runs.index((decoder, settings))].result()

    paragraphs = [tabulate(rows, "WER")]
    if HSEARCH in options.decoders and POCKETSPHINX in options.decoders:
        fast = speed_claim(row_of(HSEARCH, {}), row_of(POCKETSPHINX, PEER_FAST), "fast setting")
        paragraphs += [fast, *claims(rows)]
    if HSEARCH in options.decoders:
        extra = speedup(row_of(HSEARCH, {}), row_of(HSEARCH, WITH_RIVALS)) - 1
        costs = [["Extra time for a lattice and 10-best", f"{extra:.0%}"]]
        costs += [
            [f"Peak memory, the audio {name}", f"{peak.result():.0f} MB"] for name, peak in peaks.items()
        ]
        paragraphs += [markdown.table(["hsearch", "Cost"], costs), ngram_loading.report()]
    if options.plot:
        unplotted = describe(WITH_RIVALS), describe(AVX2)
        plot.errors_against_time([row for row in rows if row.setting not in unplotted], options.plot)
    return "\n\n".join(paragraphs)


def _measure(options: Options, decoder: str, settings: Settings) -> Measurement:
    folder = options.data / READ_SPEECH
    if decoder == HSEARCH:
        if settings == AVX2:
            os.environ["HSEARCH_SIMD"] = "avx2"
        own = hsearch.Decoder("dictation", **({} if settings == AVX2 else settings))
        contender = hsearch_contender(own, describe(settings))
    else:
        contender = pocketsphinx_contender(settings)
    return measure(contender, load_clips(folder, options.every), word_error_rate(folder))


def _peak_megabytes(options: Options, repeats: int) -> float:
    paths = list(list_recordings(options.data / READ_SPEECH, options.every).values()) * repeats
    with tempfile.TemporaryDirectory() as folder:
        lines = [f"{number} {path.resolve()}\n" for number, path in enumerate(paths)]
        Path(folder, "wav.scp").write_text("".join(lines), encoding="utf-8")
        return process.decode("dictation", folder, runs=1).megabytes
