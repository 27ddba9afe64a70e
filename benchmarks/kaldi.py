"""Search alone, beside Kaldi's `FasterDecoder`: one bigram, en-us triphones, and the same senone scores."""

import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from tqdm import tqdm

import hsearch
from benchmarks import bigram, hclg
from benchmarks.comparison import Measurement, tabulate
from benchmarks.corpus import RATE, READ_SPEECH, Samples, load_clips
from benchmarks.options import HSEARCH, KALDI, Options
from benchmarks.search_errors import TOLERANCE, at_equal_rates, error_rates
from benchmarks.searches import Scores, Search, hsearch_search, kaldi_search
from hsearch.blob import Array
from hsearch.frontend.audio import load_audio
from hsearch.lm import read_ngram
from hsearch.models.loading import load_model
from hsearch.models.model import Model

WORD_COUNT, PAIR_COUNT = 5000, 30_000

# Kaldi's cap counts states, and hsearch's whole HMMs.
BEAMS_AND_CAPS = [(90, 2000), (100, 3000), (108, 4000), (115, 5000), (125, 7000), (140, 10_000)]
PEER_BEAMS_AND_CAPS = [(80, 3000), (90, 3000), (97, 5000), (105, 3500), (105, 7000), (120, 10_000)]
SETTINGS = [{"beam": beam, "max_active": cap} for beam, cap in BEAMS_AND_CAPS]
PEER_SETTINGS = [{"beam": beam, "max_active": cap, "min_active": 200} for beam, cap in PEER_BEAMS_AND_CAPS]
VARIANTS = {"With acoustic look-ahead, as by default": {}, "Without it": {"lookahead": 0}}
WIDE = {"beam": 150, "max_active": 20_000}
CHECKED_CLIPS = 3


def run(options: Options) -> str:
    clips = list(load_clips(options.data / READ_SPEECH, options.every).values())
    model = load_model("en-us")
    pronunciations = hclg.read_pronunciations(model)
    language = bigram.prune(read_ngram(model.ngram, 2), pronunciations, WORD_COUNT, PAIR_COUNT)
    graph = hclg.build(model, pronunciations, language)
    with tempfile.TemporaryDirectory() as folder:
        arpa = Path(folder, "bigram.arpa")
        arpa.write_text(language.arpa(), encoding="utf-8")

        def ours(settings: dict[str, float]) -> Search:
            return hsearch_search(hsearch.Decoder(arpa, model, **settings), settings)

        gap = _largest_gap([ours(WIDE), kaldi_search(graph, WIDE)], model, clips)
        groups = {}
        if HSEARCH in options.decoders:
            for name, variant in VARIANTS.items():
                groups[name] = [ours(settings | variant) for settings in [{}, *SETTINGS]]
    if KALDI in options.decoders:
        groups[KALDI] = [kaldi_search(graph, settings) for settings in PEER_SETTINGS]
    rows = _measure([search for group in groups.values() for search in group], model, clips)

    paragraphs = [
        f"The graph has {graph.num_states:,} states. With wide beams, the best scores are within {gap:.3f}.",
        tabulate(rows.values(), "Search errors"),
    ]
    if peers := [rows[search] for search in groups.pop(KALDI, [])]:
        for name, group in groups.items():
            paragraphs += [f"{name}:", at_equal_rates([rows[search] for search in group], peers)]
    return "\n\n".join(paragraphs)


def _largest_gap(searches: list[Search], model: Model, clips: list[Samples]) -> float:
    scores, _ = _search_all(searches, model, sorted(clips, key=len)[:CHECKED_CLIPS])
    gap = float(np.ptp(scores, axis=0).max())
    if not gap <= TOLERANCE:
        raise RuntimeError(f"the decoders do not search the same graph: their best scores differ by {gap}")
    return gap


def _measure(searches: list[Search], model: Model, clips: list[Samples]) -> dict[Search, Measurement]:
    if not searches:
        return {}
    scores, microseconds = _search_all(searches, model, clips)
    return {
        search: Measurement(search.decoder, search.setting, *figures)
        for search, *figures in zip(searches, error_rates(scores), microseconds, strict=True)
    }


def _search_all(searches: list[Search], model: Model, clips: Iterable[Samples]) -> tuple[Array, Array]:
    """The best scores as searches × clips, and each search's CPU µs a frame.

    All searches take one clip before the next, since the scores of all clips would fill gigabytes.
    """
    found, seconds, frame_count = [], np.zeros(len(searches)), 0
    for samples in tqdm(clips, leave=False, disable=None):
        matrix = model.scorer(model.front_end.features(load_audio(samples, RATE, RATE)))
        # Small totals keep the rounding in Kaldi's single-precision sums far below the tolerance.
        scores = Scores(matrix - matrix.max(axis=1, keepdims=True))
        frame_count += len(scores.matrix)
        for index, search in enumerate(searches):
            start = time.process_time()
            found.append(search.best_score(scores))
            seconds[index] += time.process_time() - start
    return np.reshape(found, (-1, len(searches))).T, 1e6 * seconds / frame_count
