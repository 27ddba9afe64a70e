"""Fit the weights in hsearch/models/calibrations.py, on half of the speakers, and print them."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import hsearch
from benchmarks.corpus import READ_SPEECH
from benchmarks.options import HSEARCH, Options
from benchmarks.trials import (
    COMMANDS,
    ONE_WORD,
    ORDERS,
    SILENCE,
    UNKNOWN,
    Trial,
    coffee_grammar,
    judged,
    spoken,
)
from hsearch.evaluation import read_transcripts
from hsearch.network.calibration import CUES, Weighting, Weights, in_order
from hsearch.train.calibration import fitted_weights

# Of middling length, between the one-word commands and the orders.
PHRASES = """start = (open | close) the (door | window) | lights (on | off) | play [some] music
    | volume (up | down) | what time is it | call (home | the office)
    | next track | good morning | cancel | set a timer;"""
LETTERS_AND_DIGITS, HARD_SPEECH = "an4/train", "librispeech/dev-other-349"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calibrate", description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="holds the data sets")
    parser.add_argument(
        "--orders", type=Path, help="a .npz of wav2vec2's outputs for barista/dev, to fit CTC too"
    )
    arguments = parser.parse_args()
    options = Options(arguments.data, [HSEARCH], 1, 1, None, None)
    print(f"_SPHINX_GRAMMAR = {sphinx_grammar(options)}")
    print(f"_SPHINX_NGRAM = {sphinx_ngram(options)}")
    if arguments.orders:
        print(f"_CTC_GRAMMAR = {ctc_grammar(options, arguments.orders)}")
        print(f"_CTC_NGRAM = {ctc_ngram(options)}")


def sphinx_grammar(options: Options) -> Weighting:
    model = hsearch.load_model("en-us")
    grammars = (
        *map(hsearch.Grammar.parse, (COMMANDS, PHRASES, "start = $words+; list words;")),
        coffee_grammar(options),
    )
    commands, phrases, loop, coffee = (hsearch.Decoder(grammar, model, reject=0) for grammar in grammars)
    loop.set_list(
        "words", sorted(set(" ".join(read_transcripts(options.data / LETTERS_AND_DIGITS).values()).split()))
    )
    single_words = spoken(commands, options, ONE_WORD, True)
    orders, strings = (
        spoken(coffee, options, ORDERS, True),
        spoken(loop, options, LETTERS_AND_DIGITS, True, 3),
    )
    outside = [
        trial
        for decoder, folder, every in [
            (commands, UNKNOWN, 1), (commands, SILENCE, 1), (commands, READ_SPEECH, 2),
            (phrases, UNKNOWN, 2), (phrases, SILENCE, 1), (phrases, LETTERS_AND_DIGITS, 6),
            (coffee, READ_SPEECH, 1), (loop, SILENCE, 1),
        ]
        for trial in spoken(decoder, options, folder, False, every)
    ]  # fmt: skip
    cues = "mismatch", "frame_mismatch", "haste", "brevity", "brief_mismatch", "quiet", "unexplained"
    utterance = _utterance_weights(single_words + _inside(orders + strings) + outside, cues)
    words = single_words + [order for order in orders if order.is_right] + strings + outside
    return Weighting(utterance, _word_weights(words, utterance, ("mismatch", "quiet", "utterance")))


def sphinx_ngram(options: Options) -> Weighting:
    decoder = hsearch.Decoder("dictation", reject=0)
    sentences = spoken(decoder, options, READ_SPEECH, True)
    speech = sentences + spoken(decoder, options, ONE_WORD, True, 3)
    utterance = _utterance_weights(
        _inside(speech) + spoken(decoder, options, SILENCE, False) + _noises(decoder), ("quiet",)
    )
    cues = "mismatch", "shortfall", "brevity", "surprise", "surprise_around", "doubt", "doubt_around"
    return Weighting(utterance, _word_weights(sentences, utterance, cues))


def ctc_grammar(options: Options, orders: Path) -> Weighting:
    decoder = hsearch.Decoder(coffee_grammar(options), _wav2vec2(options), reject=0)
    inside = _scored(decoder, orders, options.data / ORDERS)
    outside = _scored(decoder, options.data / READ_SPEECH / "wav2vec2.npz", None)
    # These two are far apart, and shorter commands are not, so a stiff ridge keeps the slope gentle.
    utterance = _utterance_weights(_inside(inside) + outside, ("shortfall",), ridge=3)
    words = [order for order in inside if order.is_right] + outside
    return Weighting(utterance, _word_weights(words, utterance, ("shortfall", "utterance"), ridge=100))


def ctc_ngram(options: Options) -> Weighting:
    """A CTC network hears no tokens in noise, so any utterance that has words is speech."""
    decoder, folder = hsearch.Decoder("en-us", _wav2vec2(options), reject=0), options.data / HARD_SPEECH
    utterance = {"bias": 5.0, "shortfall": -1.0}
    # The cue `doubt` would slow so fast a search.
    cues = "hesitation", "shortfall", "brevity", "surprise", "surprise_around"
    return Weighting(
        utterance, _word_weights(_scored(decoder, folder / "wav2vec2.npz", folder), utterance, cues)
    )


def _wav2vec2(options: Options) -> hsearch.Model:
    return hsearch.CtcModel(options.data / "librispeech/wav2vec2-tokens.txt")


def _scored(decoder: hsearch.Decoder, archive: Path, truth: Path | None) -> list[Trial]:
    with np.load(archive) as matrices:
        return list(judged(decoder, decoder.decode_scores, matrices, truth))


def _noises(decoder: hsearch.Decoder) -> list[Trial]:
    """White noise that swells and fades, which dictation takes for words more often than steady noise."""
    chance, seconds = np.random.default_rng(0), np.arange(32000) / 16000
    swells = {f"noise{number}": 1.2 + np.sin(chance.uniform(2, 20) * seconds) for number in range(40)}
    clips = {name: swell * chance.normal(0, 0.03, len(swell)) for name, swell in swells.items()}
    return list(judged(decoder, decoder.decode, clips, None))


def _inside(trials: list[Trial]) -> list[Trial]:
    """An error in a long utterance is for its words' confidences to show, and no cause to reject it."""
    return [replace(trial, is_right=True) for trial in trials]


def _usable(trials: list[Trial]) -> list[Trial]:
    return [trial for trial in trials if trial.is_for_fitting and trial.result.text]


def _utterance_weights(trials: list[Trial], names: Sequence[str], ridge: float = 0.02) -> Weights:
    trials = _usable(trials)
    cues, is_right = np.array([own.cues[0] for own in trials]), np.array([own.is_right for own in trials])
    return fitted_weights(cues, is_right, names, ridge)


def _word_weights(trials: list[Trial], utterance: Weights, names: Sequence[str], ridge: float = 1) -> Weights:
    trials = _usable(trials)
    for trial in trials:
        trial.cues[1:, CUES.index("utterance")] = trial.cues[0] @ in_order(utterance)
    cues = np.concatenate([trial.cues[1:] for trial in trials])
    return fitted_weights(cues, np.concatenate([trial.right_words for trial in trials]), names, ridge)


if __name__ == "__main__":
    main()
