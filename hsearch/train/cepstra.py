"""The settings of the cepstra that suit a corpus."""

import contextlib
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from hsearch.blob import Array
from hsearch.errors import InputError
from hsearch.frontend.audio import load_audio
from hsearch.frontend.mfcc import FrontEnd
from hsearch.frontend.projections import statics
from hsearch.frontend.settings import MfccSettings
from hsearch.train.corpus import Utterance
from hsearch.train.options import Options

_HIGHEST_RATE = 16000
_RECORDINGS_ASKED = 50


def cepstra_for(utterances: list[Utterance], options: Options) -> MfccSettings:
    """Its initial mean is the average of what normalization takes from a sample of the recordings."""
    sample = [own.audio for own in utterances[:: len(utterances) // _RECORDINGS_ASKED + 1]]
    settings = options.front_end or _default_cepstra(_commonest_rate(sample), options.features == "plp")
    plain = replace(
        settings, normalization="utterance", normalize_variance=False, prior_frames=0, fewest_frames=0
    )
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


def _default_cepstra(rate: int, plp: bool) -> MfccSettings:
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
