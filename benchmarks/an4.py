"""A flat loop of the AN4 words on `an4/test`, with the en-us model."""

from collections.abc import Iterator, Mapping

from benchmarks import fsg
from benchmarks.comparison import compare, measure, tabulate
from benchmarks.contenders import Contender, beams, load_hsearch, load_pocketsphinx, with_and_without_avx512
from benchmarks.corpus import load_clips
from benchmarks.options import HSEARCH, POCKETSPHINX, Options
from benchmarks.transcription import word_error_rate

# The word penalties, each in its decoder's own unit, and the candidates that `--tune` tries on an4/train.
PENALTY = -10
PENALTY_CANDIDATES = [0, -5, -10, -15, -20, -25, -30, -40, -50]
PEER_PENALTY = 0.1
PEER_PENALTY_CANDIDATES = [0.65, 0.3, 0.1, 0.03, 0.01, 0.001]

PEER_SETTINGS = [
    beams(1e-80, 1e-60),
    {},
    beams(1e-40, 1e-30),
    beams(1e-30, 1e-20),
    {**beams(1e-40, 1e-30), "topn": 2},
    {**beams(1e-40, 1e-30), "ds": 2},
    {**beams(1e-30, 1e-20), "topn": 2, "ds": 2},
]


def run(options: Options) -> str:
    folder = options.data / "an4/test"
    return compare(_contenders(options), load_clips(folder, options.every), word_error_rate(folder), "WER")


def tune(options: Options) -> str:
    folder = options.data / "an4/train"
    clips, judge = load_clips(folder, options.every), word_error_rate(folder)
    return tabulate((measure(candidate, clips, judge) for candidate in _candidates(options)), "WER")


def _contenders(options: Options) -> Iterator[Contender]:
    if HSEARCH in options.decoders:
        yield from with_and_without_avx512(lambda: _hsearch(options, PENALTY))
    if POCKETSPHINX in options.decoders:
        yield from (_peer(options, {"wip": PEER_PENALTY, **settings}) for settings in PEER_SETTINGS)


def _candidates(options: Options) -> Iterator[Contender]:
    if HSEARCH in options.decoders:
        yield from (_hsearch(options, penalty) for penalty in PENALTY_CANDIDATES)
    if POCKETSPHINX in options.decoders:
        yield from (_peer(options, {"wip": penalty}) for penalty in PEER_PENALTY_CANDIDATES)


def flat_loop(options: Options) -> str:
    return f"start = ({' | '.join(_words(options))})+;"


def word_loop(options: Options, penalty: float) -> str:
    return f"{flat_loop(options)} level word {{ penalty {penalty}; }}"


def _hsearch(options: Options, penalty: float) -> Contender:
    return load_hsearch(word_loop(options, penalty), f"penalty {penalty}")


def _peer(options: Options, settings: Mapping[str, float]) -> Contender:
    return load_pocketsphinx(fsg.word_loop(_words(options)), settings)


def _words(options: Options) -> list[str]:
    entries = (options.data / "an4/etc/an4.dic").read_text(encoding="utf-8").lower().splitlines()
    return sorted({entry.split()[0].partition("(")[0] for entry in entries})
