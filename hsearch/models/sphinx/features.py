"""The front end that a Sphinx model's `feat.params` and `feature_transform` describe."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hsearch.blob import Array
from hsearch.frontend.mfcc import FrontEnd
from hsearch.frontend.projections import chained, four_streams, statics, with_accelerations
from hsearch.frontend.settings import MfccSettings
from hsearch.models.sphinx.parameters import read_feature_transform
from hsearch.models.sphinx.reader import reading, require

_SWITCH = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}.__getitem__
_NORMALIZATIONS = {
    "batch": "utterance",
    "current": "utterance",
    "live": "running",
    "prior": "running",
    "none": "none",
}
_SETTINGS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "-samprate": ("rate", lambda text: round(float(text))),
    "-frate": ("frame_rate", float),
    "-wlen": ("window_length", float),
    "-nfft": ("fft_size", int),
    "-alpha": ("preemphasis", float),
    "-dither": ("dither", _SWITCH),
    "-remove_dc": ("remove_dc", _SWITCH),
    "-nfilt": ("filter_count", int),
    "-lowerf": ("lowest_frequency", float),
    "-upperf": ("highest_frequency", float),
    "-round_filters": ("round_filters", _SWITCH),
    "-unit_area": ("unit_area", _SWITCH),
    "-doublebw": ("double_bandwidth", _SWITCH),
    "-remove_noise": ("remove_noise", _SWITCH),
    "-ncep": ("cepstrum_count", int),
    "-transform": ("transform", str),
    "-lifter": ("lifter", int),
    "-cmn": ("normalization", _NORMALIZATIONS.__getitem__),
    "-varnorm": ("normalize_variance", _SWITCH),
    "-cmninit": ("initial_mean", lambda text: tuple(map(float, text.split(",")))),
}
_MOST_CHOSEN_FEATURES = 1024
# A short word's mean is mostly its own vowel. Sphinx's initial mean is wideband speech's, under `dct`.
_FEWEST_FRAMES = 140
_PAUSE_NATS = 1.6  # 7 dB below the utterance's mean
_PROJECTIONS = {"1s_c_d_dd": with_accelerations, "s2_4x": four_streams, "1s_c": statics}

# Options that would change the features, with the one value of each that hsearch implements.
_FIXED = {"-agc": "none", "-logspec": "no", "-smoothspec": "no", "-warp_params": None}


def read_front_end(folder: Path, missing_filters: int = 0) -> FrontEnd:
    with reading(folder / "feat.params") as file:
        lines = file.content.decode("utf-8-sig").splitlines()
        words = [word for line in lines for word in line.partition("#")[0].split()]
        paired = len(words) % 2 == 0 and all(name.startswith("-") for name in words[::2])
        require(paired, "it must hold pairs of a -name and a value")
        options = dict(zip(words[::2], words[1::2], strict=True))
        settings = replace(_settings(options), missing_filters=missing_filters)
        return FrontEnd(settings, _projection(options, settings.cepstrum_count, folder / "feature_transform"))


def has_plain_features(front_end: FrontEnd) -> bool:
    """Whether they are the cepstra, their deltas and their accelerations, in that order."""
    return np.array_equal(front_end.blob, FrontEnd(front_end.settings).blob)


def pause_depth(front_end: FrontEnd) -> float:
    """How far a pause takes the first feature below 0, or 0 if that feature is not loudness."""
    settings = front_end.settings
    is_loudness = _are_usual(settings) and has_plain_features(front_end)
    return _PAUSE_NATS * math.sqrt(settings.filter_count) if is_loudness else 0


def _settings(options: dict[str, str]) -> MfccSettings:
    fields = {}
    for option, text in options.items():
        require(_FIXED.get(option, text) == text, f"{option} {text} is not supported")
        if option in _SETTINGS:
            name, parse = _SETTINGS[option]
            try:
                fields[name] = parse(text)
            except KeyError, ValueError:
                raise ValueError(f"{option} cannot be '{text}'") from None
    settings = MfccSettings(**fields)
    return replace(settings, fewest_frames=_FEWEST_FRAMES) if _are_usual(settings) else settings


def _are_usual(settings: MfccSettings) -> bool:
    kind = settings.transform, settings.normalization, settings.normalize_variance
    return kind == ("dct", "utterance", False) and settings.rate >= 16000


def _projection(options: dict[str, str], cepstrum_count: int, transform_path: Path) -> Array:
    kind = options.get("-feat", "1s_c_d_dd")
    require(kind in _PROJECTIONS, f"-feat {kind} is not supported, only {', '.join(_PROJECTIONS)}")
    projection = _PROJECTIONS[kind](cepstrum_count)
    if transform_path.exists():
        transform = read_feature_transform(transform_path)[: int(options.get("-ldadim", 0)) or None]
        require(transform.shape[1] == len(projection), f"its features do not fit {transform_path.name}")
        projection = chained(projection, transform)
    if "-svspec" in options:
        spans = [item.split("-") for item in options["-svspec"].replace("/", ",").split(",")]
        inside = all(int(span[0]) <= int(span[-1]) < len(projection) for span in spans)
        require(inside, f"-svspec must choose among {len(projection)} features")
        count = sum(int(span[-1]) + 1 - int(span[0]) for span in spans)
        require(
            count <= _MOST_CHOSEN_FEATURES, f"-svspec may choose at most {_MOST_CHOSEN_FEATURES} features"
        )
        projection = np.concatenate([projection[int(span[0]) : int(span[-1]) + 1] for span in spans])
    return projection
