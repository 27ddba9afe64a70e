"""A hybrid network on an HMM's levels: its posteriors over the priors take the place of the likelihoods."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from hsearch.blob import Array
from hsearch.errors import ModelError
from hsearch.files import read_text
from hsearch.models.model import Listener, Model
from hsearch.scorers.posteriors import PosteriorScorer, as_logits


@dataclass
class _Network:
    front_end: Listener
    function: Callable[[Array], ArrayLike]

    def __post_init__(self) -> None:
        self.rate, self.frame_rate = self.front_end.rate, self.front_end.frame_rate

    def listen(self, blocks: Iterable[Array]) -> Array:
        features = self.front_end.listen(blocks)
        return as_logits(np.asarray(self.function(features))) if len(features) else features


def with_priors(
    model: Model, priors: ArrayLike | os.PathLike[str], network: Callable[[Array], ArrayLike] | None = None
) -> Model:
    """A model with the same levels that decodes a network's logits, log posteriors or posteriors.

    `priors` are a count or a share for each label, or the `Path` of a file of them. A `network` takes an
    utterance's features from the model's front end, and gives frames × labels; with it, audio can be decoded.
    """
    if model.tokens:
        raise ModelError("priors are for a hybrid network on HMM levels, not for a CTC model")
    try:
        text = read_text(Path(priors), ModelError) if isinstance(priors, os.PathLike) else None
        counts = np.array(
            priors if text is None else text.strip().strip("[]").replace(",", " ").split(), float
        )
    except ValueError as error:
        raise ModelError(f"the priors must be numbers: {error}") from None
    if counts.shape != (len(model.labels),) or not (
        np.isfinite(counts).all() and counts.min() >= 0 and counts.any()
    ):
        raise ModelError(
            f"the priors must be {len(model.labels)} counts or shares, 0 or more; there are {counts.size}"
        )
    if network and not model.listener:
        raise ModelError("a network needs the features of a model with a front end")
    # A state that was never seen would otherwise win every frame.
    offsets = -np.log(np.where(counts > 0, counts / counts.sum(), 1))
    listener = _Network(model.listener, network) if network and model.listener else None
    hybrid = Model(
        PosteriorScorer(offsets),
        model.labels,
        listener=listener,
        frame_rate=model.frame_rate,
        levels=model.levels,
        ngram=model.ngram,
    )
    hybrid.speller = model.speller
    return hybrid
