"""Fits the weights that turn cues into confidences, and a trained model's threshold."""

import copy
import heapq
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hsearch.blob import Array
from hsearch.decoder import Decoder
from hsearch.grammar.grammar import Grammar
from hsearch.models.model import Model
from hsearch.network.calibration import CUES, UNCALIBRATED, Calibration, Weights, in_order
from hsearch.train.corpus import Utterance, read_speech

_RIDGE = 0.02
_NEWTON_STEPS = 30

_GRAMMAR = "start = $sentences; list sentences;"
_MOST_UTTERANCES, _FEWEST_TRIALS, _IMPOSTORS = 60, 10, 5
_QUIET = -6.0
# The model has heard these speakers, and new ones will fit it less well. So the slope is kept gentle, and the
# threshold low.
_STIFF_RIDGE, _HIGHEST_THRESHOLD = 0.1, 0.2


def fitted_weights(cues: Array, is_right: Array, names: Sequence[str], ridge: float = _RIDGE) -> Weights:
    """Logistic regression on the named cues and the bias. The ridge is in units of each cue's spread."""
    names = ["bias", *names]
    columns = cues[:, [CUES.index(name) for name in names]].astype(float)
    stiffness = np.diag(ridge * columns.var(axis=0) + 1e-6)
    weights = np.zeros(len(names))
    for _ in range(_NEWTON_STEPS):
        chances = probability(columns @ weights)
        curvature = columns.T * (chances * (1 - chances)) @ columns + stiffness
        weights += np.linalg.solve(curvature, columns.T @ (is_right - chances) - stiffness @ weights)
    return {name: round(weight, 3) for name, weight in zip(names, weights.tolist(), strict=True)}


def probability(log_odds: Array) -> Array:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)


def calibrated(model: Model, utterances: Sequence[Utterance]) -> Calibration:
    """Tells recordings heard as their own transcripts from the same ones heard as the best of some others.

    If the data are too few or too alike for that, the model rejects nothing.
    """
    assert model.front_end
    first_pass = copy.copy(model)
    first_pass.rescorer = None
    chosen = utterances[:: len(utterances) // _MOST_UTTERANCES + 1]
    trials = [(own.text, features) for own, features in read_speech(chosen, model.front_end)]
    silence = _silence(first_pass, trials[0][1])
    first_pass.calibration = replace(UNCALIBRATED, silence=silence)
    decoder, texts = Decoder(Grammar.parse(_GRAMMAR), first_pass), sorted({own.text for own in utterances})
    right, wrong = [], []
    for text, features in trials:
        right += _cues(decoder, [text], features)
        wrong += _cues(decoder, _impostors(text, texts), features)
    if min(len(right), len(wrong)) < _FEWEST_TRIALS:
        return UNCALIBRATED

    cues = np.array(right + wrong)
    weights = dict(fitted_weights(cues, np.arange(len(cues)) < len(right), ["mismatch"], _STIFF_RIDGE))
    if weights["mismatch"] >= 0:
        return UNCALIBRATED
    # No trial is silence, so that cue's weight is given, and speech is made up for what it costs.
    weights["quiet"] = _QUIET
    weights["bias"] = round(
        weights["bias"] - _QUIET * float(np.median(cues[: len(right), CUES.index("quiet")])), 3
    )
    lowest = np.quantile(probability(np.array(right) @ in_order(weights)), 0.02)
    return Calibration.simple(weights, round(min(_HIGHEST_THRESHOLD, float(lowest) / 2), 3), silence)


def _impostors(text: str, texts: list[str]) -> list[str]:
    """Transcripts of about the same length that share no word with this one."""
    words = set(text.split())
    others = (other for other in texts if words.isdisjoint(other.split()))
    return heapq.nsmallest(_IMPOSTORS, others, key=lambda other: abs(len(other) - len(text)))


def _cues(decoder: Decoder, sentences: list[str], features: Array) -> list[Array]:
    decoder.set_list("sentences", sentences)
    return [decoder.cues()[0]] if sentences and decoder.decode_features(features).text else []


def _silence(model: Model, features: Array) -> list[str]:
    """The outputs that fillers use most, when they must take a whole recording."""
    nodes = (
        Decoder(Grammar.parse("start = [$none]; list none;"), model, reject=0).decode_features(features).tree
    )
    counts = Counter[str]()
    while nodes:
        counts.update(node.symbol for node in nodes if not node.children)
        nodes = [child for node in nodes for child in node.children]
    return [label for label, _ in counts.most_common(3) if label in model.labels]
