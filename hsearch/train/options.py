"""What a user may choose about training, and the front end that follows from it."""

import contextlib
from collections import Counter
from dataclasses import dataclass, replace
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np

from hsearch.blob import Array
from hsearch.errors import HsearchError, InputError
from hsearch.frontend.audio import load_audio
from hsearch.frontend.mfcc import FrontEnd
from hsearch.frontend.projections import statics
from hsearch.frontend.settings import MfccSettings
from hsearch.grammar.limits import MAX_CONTEXT_WIDTH
from hsearch.scorers.kernel_machine import Kernel, Kind
from hsearch.train.corpus import Utterance

File = str | PathLike[str]

_HIGHEST_RATE = 16000
_RECORDINGS_ASKED = 50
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


def front_end_for(utterances: list[Utterance], options: Options) -> MfccSettings:
    """Its initial mean is the average of what normalization takes from a sample of the recordings."""
    sample = [own.audio for own in utterances[:: len(utterances) // _RECORDINGS_ASKED + 1]]
    settings = options.front_end or _default_front_end(_commonest_rate(sample), options.features == "plp")
    plain = replace(settings, normalization="utterance", normalize_variance=False, prior_frames=0)
    front_end = FrontEnd(plain, statics(plain.cepstrum_count))
    taken: list[Array] = []
    for path in sample:
        with contextlib.suppress(InputError):  # it is named when the features are computed
            samples = load_audio(path, None, settings.rate)
            taken.extend(front_end.cepstra(samples)[:1] - front_end.features(samples)[:1])
    mean = np.mean(taken, axis=0, dtype=float).round(2).tolist() if taken else settings.initial_mean
    return replace(settings, initial_mean=tuple(mean))


def _commonest_rate(recordings: list[Path]) -> int:
    """No higher than speech needs."""
    import soundfile

    rates = Counter({_HIGHEST_RATE: 0})
    for path in recordings:
        with contextlib.suppress(soundfile.LibsndfileError):
            rates[min(soundfile.info(path).samplerate, _HIGHEST_RATE)] += 1
    return rates.most_common(1)[0][0]


def _default_front_end(rate: int, plp: bool) -> MfccSettings:
    return MfccSettings(
        rate=rate,
        window_length=0.025,
        dither=True,
        filter_count=24,
        lowest_frequency=60,
        highest_frequency=0.475 * rate,
        round_filters=False,
        unit_area=False,
        transform="dct",
        prediction_order=12 * plp,
        lifter=22,
        normalization="utterance",
        prior_frames=100,
    )
