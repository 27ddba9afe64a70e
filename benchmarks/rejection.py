"""What en-us accepts and rejects by default, and how well word confidence finds dictation's errors."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

import hsearch
from benchmarks import markdown, plot
from benchmarks.corpus import READ_SPEECH
from benchmarks.options import Options
from benchmarks.trials import COMMANDS, ONE_WORD, ORDERS, SILENCE, UNKNOWN, Trial, coffee_grammar, spoken

BINS = 10

Row = tuple[str, Callable[[list[Trial]], str], list[Trial]]


def run(options: Options) -> str:
    model = hsearch.load_model("en-us")
    coffee, commands, dictation = (
        hsearch.Decoder(grammar, model)
        for grammar in (coffee_grammar(options), hsearch.Grammar.parse(COMMANDS), "dictation")
    )
    orders, sentences = spoken(coffee, options, ORDERS, True), spoken(coffee, options, READ_SPEECH, False)
    words, unknown = spoken(commands, options, ONE_WORD, True), spoken(commands, options, UNKNOWN, False)
    dictated = spoken(dictation, options, READ_SPEECH, True)
    if options.plot:
        curves = {
            "Coffee orders, and read sentences": (orders, sentences),
            "Ten commands, and other words": (words, unknown),
        }
        rated = {
            name: (_confidences(inside), _confidences(outside)) for name, (inside, outside) in curves.items()
        }
        plot.accepts_against_rejects(rated, model.calibration.threshold, options.plot)
    return table(
        [
            *order_rows(orders, sentences),
            ("Commands right", _right, words),
            ("Unknown words accepted", _accepted, unknown),
            ("Silences accepted", _accepted, spoken(commands, options, SILENCE, False)),
            ("Dictation: sentences accepted", _accepted, dictated),
            ("Dictation: silences accepted", _accepted, spoken(dictation, options, SILENCE, False)),
            (
                "Word confidence: area under the ROC curve",
                lambda own: f"{roc_area(*_words(own)):.3f}",
                dictated,
            ),
            (
                "Word confidence: calibration error",
                lambda own: f"{calibration_error(*_words(own)):.3f}",
                dictated,
            ),
        ]
    )


def order_rows(orders: list[Trial], sentences: list[Trial]) -> list[Row]:
    return [
        ("Orders wholly right", _right, orders),
        ("Read sentences accepted as orders", _accepted, sentences),
    ]


def table(rows: Sequence[Row]) -> str:
    cells = []
    for name, measure, trials in rows:
        rest = [trial for trial in trials if not trial.is_for_fitting]
        cells.append([name, measure(trials), measure(rest) if rest else "none"])
    return markdown.table(["Measure", "All", "Not used in fitting"], cells)


def roc_area(confidences: NDArray[np.float64], is_right: NDArray[np.bool_]) -> float:
    """The chance that a right word is rated above a wrong one."""
    return float(np.mean(np.sign(confidences[is_right, None] - confidences[~is_right]) + 1) / 2)


def calibration_error(confidences: NDArray[np.float64], is_right: NDArray[np.bool_]) -> float:
    """The gap between confidence and the share that is right, in bins of equal width, averaged over words."""
    bins = np.minimum(confidences * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidences - is_right)).sum() / len(bins))


def _words(trials: list[Trial]) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    confidences = [word.confidence for own in trials for word in own.result.segments("word", fillers=False)]
    return np.array(confidences), np.concatenate([own.right_words for own in trials])


def _confidences(trials: list[Trial]) -> list[float]:
    return [trial.result.confidence or 0 for trial in trials]


def _share(count: int, total: int) -> str:
    return f"{count / total:.1%} ({count} of {total})"


def _right(trials: list[Trial]) -> str:
    return _share(sum(trial.is_right for trial in trials), len(trials))


def _accepted(trials: list[Trial]) -> str:
    return _share(sum(trial.is_accepted for trial in trials), len(trials))
