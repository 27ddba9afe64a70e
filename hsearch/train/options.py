"""What a user may choose about training."""

from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from typing import Literal

import numpy as np

from hsearch.errors import HsearchError
from hsearch.frontend.settings import MfccSettings
from hsearch.grammar.limits import MAX_CONTEXT_WIDTH
from hsearch.scorers.kernel_machine import Kernel, Kind

File = str | PathLike[str]

_WIDEST_SPLICE, _MOST_VECTORS, _MOST_REGIONS, _MOST_GAUSSIANS = 15, 10_000, 2000, 10_000_000


def _require_count(name: str, value: int | None, least: int, most: int) -> None:
    if value is not None and not (isinstance(value, Integral) and least <= value <= most):
        raise HsearchError(f"{name} must be a whole number from {least} to {most}, not {value!r}")


@dataclass(frozen=True)
class Tying:
    """Thresholds are in nats, except `occupancy`, which is in frames."""

    split: float = 500.0  # a question must gain this much
    merge: float = 500.0  # two leaves of a tree become one if that loses less
    occupancy: float = 100.0  # each answer must keep this much
    states: int | None = None  # no more splits once there are this many tied states


@dataclass(frozen=True, kw_only=True)
class Regions:
    """The terms that a region-dependent transform adds to the features of LDA and MLLT."""

    count: int = 32
    reach: int = 7  # of the long span, in frames on each side
    shared: bool = True  # one projection of the long span for all regions
    projections: int | None = None  # how many the regions have between them; None for one each
    offsets: int | None = None  # likewise
    long: bool = False  # whether those projections take the long span, or the features of LDA and MLLT

    def __post_init__(self) -> None:
        _require_count("regions", self.count, 1, _MOST_REGIONS)
        _require_count("span", self.reach, 0, _WIDEST_SPLICE)
        _require_count("projections", self.projections, 0, self.count)
        _require_count("offsets", self.offsets, 0, self.count)
        if not self.shared and self.projections == self.offsets == 0:
            raise HsearchError("a transform with no projections and no offsets has nothing to train")


TRANSFORMS = {
    "rdt": Regions(),
    "rdlt": Regions(count=16, long=True),
    "mpe-hlda": Regions(count=1, projections=0, offsets=0),
    "splice": Regions(count=256, shared=False, projections=0),
    "fmpe": Regions(count=64, shared=False),
}
PROCEDURES = "fixed", "alternating", "simplified"


@dataclass(frozen=True, kw_only=True)
class Options:
    lexicon: File | None = None  # with none, letters serve as phones
    topology: File | None = None  # a grammar of one level, with the shapes of the HMMs
    levels: File | None = None  # a grammar with the levels above those
    grammar: File | None = None  # to tune on, in place of the training sentences
    front_end: MfccSettings | None = None  # by default it suits the recordings' rate
    features: Literal["plp", "mfcc"] = "plp"  # of that default
    hlda: bool = False  # refine the LDA of the recipes that have one
    vtln: bool = False  # warp each speaker's frequencies too, in speaker-adaptive training
    context: int = 1  # neighbours on each side: 1 for triphones, 2 for quinphones
    questions: File | None = None  # a grammar with a class for each; without it, units are clustered
    tying: Tying = Tying()
    gaussians: int | None = None  # in all; by default it grows with the data
    smoothing: float = 400.0  # each variance leans on the average one as if on this many frames
    perturb: bool = False  # train on two warped copies of each speaker too
    viterbi: bool = False  # in place of Baum-Welch
    seed: int = 0
    regions: Regions = TRANSFORMS["rdt"]  # for the recipes rdt and sat-rdt
    procedure: str = PROCEDURES[0]  # how sat-rdt combines the transform with those of the speakers
    # For the kernel recipes. None leaves the choice to the recipe.
    kernel: Kind = "rbf"
    gamma: float | None = None  # the kernel's sharpness
    cost: float | None = None  # of a sample inside an SVM's margin
    splice: int | None = None  # frames on each side that a frame classifier sees
    samples: int | None = None  # the most that a class is trained on
    vectors: int | None = None  # the most in a frame classifier: in all for an SVM, for each class in an RVM
    iterations: int | None = None  # rounds of alignment and fitting

    def __post_init__(self) -> None:
        Kernel(self.kernel)
        for name, choices in ("procedure", PROCEDURES), ("features", ("plp", "mfcc")):
            if (value := getattr(self, name)) not in choices:
                raise HsearchError(f"the {name} must be one of {', '.join(choices)}, not '{value}'")
        for name in "gamma", "cost", "samples", "iterations":
            if (value := getattr(self, name)) is not None and not 0 < value < np.inf:
                raise HsearchError(f"{name} must be a number above 0, not {value}")
        _require_count("context", self.context, 1, MAX_CONTEXT_WIDTH)
        _require_count("gaussians", self.gaussians, 1, _MOST_GAUSSIANS)
        _require_count("seed", self.seed, 0, 2**32 - 1)  # scikit-learn takes no more
        _require_count("splice", self.splice, 0, _WIDEST_SPLICE)
        _require_count("vectors", self.vectors, 1, _MOST_VECTORS)
