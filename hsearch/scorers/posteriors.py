"""The scorer of a network's outputs."""

import numpy as np
from numpy.typing import ArrayLike

from hsearch.blob import Array, pack
from hsearch.native import lib
from hsearch.scorers.scorer import Attachment, Scorer, attach_tables


class PosteriorScorer(Scorer):
    """Takes logits or log probabilities as its features, and gives the log posteriors plus the `offsets`."""

    def __init__(self, offsets: ArrayLike) -> None:
        arrays = {"offsets": np.asarray(offsets, np.float32)}
        self.blob = pack(arrays)
        self.feature_count = self.output_count = len(arrays["offsets"])

    def attach(self, exact: bool = False) -> Attachment:
        return attach_tables(lib.hs_posterior_scorer_init, self.blob)


def as_logits(outputs: Array) -> Array:
    """Rows that are probabilities become their logs."""
    if not len(outputs) or outputs[0].min() < 0:
        return outputs
    if outputs.min() >= 0 and np.allclose(outputs.sum(axis=1), 1, atol=0.02):
        return np.log(np.maximum(outputs, np.float32(1e-30)))
    return outputs
