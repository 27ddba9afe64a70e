"""The calibrations of the models that hsearch did not train. `python -m benchmarks.calibrate` fits them."""

from hsearch.network.calibration import Calibration, Weighting

_SPHINX_GRAMMAR = Weighting(
    utterance={
        "bias": 17.064,
        "mismatch": -1.642,
        "frame_mismatch": -0.47,
        "haste": -9.104,
        "brevity": -18.92,
        "brief_mismatch": 2.224,
        "quiet": -8.371,
        "unexplained": -0.377,
    },
    word={"bias": 0.771, "mismatch": -0.226, "quiet": -0.857, "utterance": 0.412},
)
_SPHINX_NGRAM = Weighting(
    utterance={"bias": 4.199, "quiet": -14.073},
    word={
        "bias": 5.671,
        "mismatch": -0.213,
        "shortfall": -0.381,
        "brevity": -2.511,
        "surprise": -1.091,
        "surprise_around": -0.486,
        "doubt": -0.579,
        "doubt_around": -0.134,
    },
)
_CTC_GRAMMAR = Weighting(
    utterance={"bias": 3.474, "shortfall": -2.681},
    word={"bias": 0.639, "shortfall": -0.721, "utterance": 0.591},
)
_CTC_NGRAM = Weighting(
    utterance={"bias": 5.0, "shortfall": -1.0},
    word={
        "bias": 2.433,
        "hesitation": -0.876,
        "shortfall": -3.086,
        "brevity": -2.379,
        "surprise": 0.259,
        "surprise_around": -0.344,
    },
)

SPHINX = Calibration(_SPHINX_GRAMMAR, _SPHINX_NGRAM, threshold=0.45)
CTC = Calibration(_CTC_GRAMMAR, _CTC_NGRAM, threshold=0.4)
GAUSSIANS = Calibration.simple({"bias": 6.0, "mismatch": -0.8}, threshold=0.2)
"""For a trained folder that has no calibration of its own."""
