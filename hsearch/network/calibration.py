"""How a model's scores become confidences. csrc/result/confidence.c measures the cues."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Self

from hsearch.errors import ModelError
from hsearch.grammar.syntax import Level

CUES = (
    "bias",
    "mismatch",
    "frame_mismatch",
    "shortfall",
    "haste",
    "brevity",
    "brief_mismatch",
    "quiet",
    "unexplained",
    "surprise",
    "surprise_around",
    "doubt",
    "doubt_around",
    "utterance",
    "hesitation",
)
"""In the order of `hs_cue`."""

Weights = Mapping[str, float]


@dataclass(frozen=True)
class Weighting:
    """The log odds of being right are a weighted sum of cues. A cue that is not named counts for nothing."""

    utterance: Weights
    word: Weights


@dataclass(frozen=True)
class Calibration:
    """`ngram` serves the words that come through an n-gram. `threshold` is the default of `reject`.

    `silence` has the labels of up to three outputs that stand for silence.
    """

    grammar: Weighting
    ngram: Weighting
    threshold: float
    silence: Sequence[str] = ()

    @classmethod
    def simple(cls, weights: Weights, threshold: float, silence: Sequence[str] = ()) -> Self:
        """The same weights for utterances and words, with any grammar."""
        if unknown := set(weights) - set(CUES):
            raise ModelError(f"there is no cue '{min(unknown)}'; the cues are: {', '.join(CUES)}")
        if not (0 <= threshold <= 1 and all(abs(weight) < 1e6 for weight in weights.values())):
            raise ModelError("the threshold must be from 0 to 1, and the cues' weights below a million")
        if isinstance(silence, str) or not all(isinstance(label, str) for label in silence):
            raise ModelError("the silence must be a list of labels")
        return cls(Weighting(weights, weights), Weighting(weights, weights), threshold, silence)


UNCALIBRATED = Calibration.simple({"bias": 4.0, "mismatch": -1.0}, threshold=0.0)
"""For scores of unknown scale: it ranks results, and rejects none."""


@dataclass(eq=False)
class CalibratedLevel(Level):
    """A model's lowest level, whose symbols are the scorer's outputs."""

    calibration: Calibration = UNCALIBRATED

    @classmethod
    def of(cls, level: Level, calibration: Calibration) -> Self:
        return cls(**{own.name: getattr(level, own.name) for own in fields(Level)}, calibration=calibration)


def in_order(weights: Weights) -> list[float]:
    return [weights.get(cue, 0.0) for cue in CUES]
