"""What a model may choose about its cepstra."""

import math
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Literal

from hsearch.errors import ModelError

_HIGHEST_ORDER, _MOST_FILTERS, _HIGHEST_RATE, _HIGHEST_FRAME_RATE = 32, 256, 768_000, 2000
_KINDS: dict[object, tuple[type, str]] = {
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    bool: (bool, "true or false"),
}


@dataclass(frozen=True, kw_only=True)
class MfccSettings:
    """Times are in seconds and frequencies in hertz. The defaults are those of Sphinx."""

    rate: int = 16000
    frame_rate: float = 100
    window_length: float = 0.025625
    fft_size: int = 0  # 0 for the least power of two that holds the window
    preemphasis: float = 0.97
    dither: bool = False
    remove_dc: bool = False

    filter_count: int = 40
    lowest_frequency: float = 133.33334
    highest_frequency: float = 6855.4976
    round_filters: bool = True  # move their corners to the nearest bins
    unit_area: bool = True
    double_bandwidth: bool = False
    remove_noise: bool = False
    warp: float = 1.0  # of the filters' frequencies, for the vocal tract's length: above 1 for a short one
    missing_filters: int = 0  # the highest ones, which narrowband audio leaves empty, repeat the one below

    cepstrum_count: int = 13
    transform: Literal["legacy", "dct", "htk"] = "legacy"
    prediction_order: int = 0  # above 0, perceptual linear prediction of this order replaces the transform
    lifter: int = 0
    log_energy: bool = False  # the log energy of the windowed frame replaces coefficient 0

    normalization: Literal["utterance", "running", "none"] = "running"
    normalize_variance: bool = False
    initial_mean: tuple[float, ...] = (40, 3, -1)  # where a running mean starts; the rest are 0
    prior_frames: int = 0  # an utterance's mean leans on the initial one as if on this many frames
    fewest_frames: int = 0  # the initial mean makes up for any that are lacking, but not in loudness

    def __post_init__(self) -> None:
        for field in fields(self):
            kind, wanted = _KINDS.get(field.type, (object, ""))
            _require(isinstance(getattr(self, field.name), kind), f"{field.name} must be {wanted}")
        _require(0 < self.rate <= _HIGHEST_RATE, f"the sample rate must be from 1 to {_HIGHEST_RATE}")
        _require(
            1 <= self.frame_rate <= min(self.rate, _HIGHEST_FRAME_RATE),
            f"the frame rate must lie between 1 and the sample rate, and be at most {_HIGHEST_FRAME_RATE}",
        )
        _require(self.filter_count <= _MOST_FILTERS, f"there may be at most {_MOST_FILTERS} filters")
        _require(0 <= self.lifter <= 1000, "the lifter must be from 0 to 1000")
        _require(0 < self.window_length * self.rate <= 65536, "a window must have at most 65536 samples")
        _require(max(self.hop, 2) <= self.window_size, "a window must be at least as long as the frame step")
        _require(
            self.window_size <= self.padded_size <= 65536 and self.padded_size.bit_count() == 1,
            "the FFT size must be a power of two that holds the window",
        )
        _require(0 <= self.preemphasis <= 1, "the pre-emphasis must lie between 0 and 1")
        _require(
            0 <= self.lowest_frequency < self.highest_frequency <= self.rate / 2 + 1,
            "the filters must lie between 0 Hz and half the sample rate",
        )
        _require(
            0 < self.cepstrum_count <= self.filter_count <= self.padded_size // 2,
            "there must be no more cepstra than filters, and no more filters than bins",
        )
        _require(0 <= self.missing_filters < self.filter_count, "at least one filter must not be missing")
        _require(0.5 <= self.warp <= 2, "the warp must lie between 0.5 and 2")
        _require(
            0 <= self.prediction_order < min(self.filter_count, _HIGHEST_ORDER + 1),
            f"the order of prediction must be below the number of filters, and at most {_HIGHEST_ORDER}",
        )
        _require(not (self.prediction_order and self.log_energy), "linear prediction has no log energy")
        _require(self.transform in ("legacy", "dct", "htk"), f"there is no transform '{self.transform}'")
        _require(
            self.normalization in ("utterance", "running", "none"),
            f"there is no normalization '{self.normalization}'",
        )
        _require(
            self.normalization == "utterance" or not self.normalize_variance,
            "variance normalization needs the whole utterance",
        )
        for name in ("prior_frames", "fewest_frames"):
            _require(0 <= getattr(self, name) < 2**31, f"{name} must be 0 or more")
        _require(all(map(math.isfinite, self.initial_mean)), "the initial mean must be finite")

    @property
    def window_size(self) -> int:
        return int(self.window_length * self.rate + 0.5)

    @property
    def hop(self) -> int:
        return int(self.rate / self.frame_rate + 0.5)

    @property
    def padded_size(self) -> int:
        return self.fft_size or max(16, 1 << (self.window_size - 1).bit_length())


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ModelError(otherwise)
