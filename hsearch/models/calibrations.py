"""The calibrations of the models that hsearch did not train. `python -m benchmarks.calibrate` fits them."""

from hsearch.network.calibration import Calibration, Weighting

_SPHINX_GRAMMAR = Weighting(
    utterance={
        "bias": 19.962,
        "mismatch": -2.514,
        "haste": -7.352,
        "brevity": -29.796,
        "brief_mismatch": 3.834,
        "quiet": -5.246,
        "unexplained": -0.399,
    },
    word={"bias": 0.791, "mismatch": -0.228, "quiet": -1.165, "utterance": 0.353},
)
_SPHINX_NGRAM = Weighting(
    {"bias": 4, "quiet": -6},
    {
        "bias": 4.928,
        "mismatch": -0.202,
        "shortfall": -0.361,
        "brevity": -1.648,
        "surprise": -0.935,
        "surprise_around": -0.515,
        "doubt": -0.599,
        "doubt_around": -0.15,
    },
)
_CTC_GRAMMAR = _CTC_NGRAM = Weighting({"bias": 5, "shortfall": -3}, {"bias": 5, "shortfall": -3})

SPHINX = Calibration(_SPHINX_GRAMMAR, _SPHINX_NGRAM, threshold=0.4)
CTC = Calibration(_CTC_GRAMMAR, _CTC_NGRAM, threshold=0.4)
GAUSSIANS = Calibration.simple({"bias": 5.0, "mismatch": -1.0}, threshold=0.1)
"""For a trained folder that has no calibration of its own."""
