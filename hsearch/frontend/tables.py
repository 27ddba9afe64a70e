"""The tables that drive the C front end; csrc/frontend/tables.h gives their layout."""

import numpy as np

from hsearch.blob import Array, Blob, pack
from hsearch.frontend.settings import MfccSettings
from hsearch.frontend.transform import Transform
from hsearch.simd import padded_rows

_GAIN_SMOOTHING_REACH = 4
_WARP_KNEE = 0.85


def make_tables(settings: MfccSettings, transform: Transform) -> Blob:
    size = settings.padded_size
    filters = _mel_filters(settings)[_heard_filters(settings)]
    smoothing, cosines = _gain_smoothing(settings), _cosines(settings)
    if settings.prediction_order:
        filters, cosines = filters * _equal_loudness(settings), _autocorrelation(settings)
    if settings.log_energy:  # by Parseval's theorem, one more filter, and a flat one
        filters = np.vstack([filters, np.r_[1, np.full(size // 2 - 1, 2)] / size])
        smoothing, cosines = np.pad(smoothing, (0, 1)), np.pad(cosines, [(0, 1), (0, 0)])
        cosines[:, 0] = 0
        smoothing[-1, -1] = cosines[-1, 0] = 1

    cepstrum_count, feature_count, reach = transform.input_width, transform.width, transform.reach
    sizes = (settings.window_size, settings.hop, size, len(filters), cepstrum_count, feature_count, reach)
    prediction = {"prediction_lifter": _lifter(settings).astype("f4")} if settings.prediction_order else {}
    switches = (settings.dither, settings.remove_dc, settings.remove_noise, settings.normalize_variance)
    counts = (settings.prediction_order, settings.prior_frames, settings.fewest_frames)
    used = filters > 0
    bins = np.column_stack([used.argmax(axis=1), size // 2 - used[:, ::-1].argmax(axis=1)])
    return pack(
        {
            "frontend": np.array([(sizes, switches, counts, settings.preemphasis)], "7i4, 4i4, 3i4, f4"),
            "window": np.pad(np.hamming(settings.window_size), (0, size - settings.window_size)).astype("f4"),
            "twiddles": np.exp(-2j * np.pi * np.arange(size) / size).astype(np.complex64),
            "bit_reversal": np.arange(size // 2, dtype="i4").reshape([2] * (size.bit_length() - 2)).T.ravel(),
            "filters": filters.astype("f4"),
            "filter_bins": bins.astype("i4"),
            "gain_smoothing": padded_rows(smoothing),
            "cosine_transform": padded_rows(cosines),
            "initial_mean": np.array((*settings.initial_mean, *[0] * cepstrum_count)[:cepstrum_count], "f4"),
            **transform.tables(),
            **prediction,
        }
    )


def count_missing_filters(settings: MfccSettings, rate: float) -> int:
    """Those that reach beyond what audio of this sample rate can hold."""
    is_missing = (_corners(settings)[2][1:] > rate / 2) & (rate < settings.rate)
    return int(is_missing.sum())


def narrowing(settings: MfccSettings) -> Array:
    """What the missing filters do to the cepstra of a smooth spectrum, as [cepstrum][narrowed cepstrum]."""
    cosines = _cosines(settings)
    return np.asarray(np.linalg.pinv(cosines)[:, _heard_filters(settings)] @ cosines)


def _heard_filters(settings: MfccSettings) -> Array:
    return np.minimum(np.arange(settings.filter_count), settings.filter_count - settings.missing_filters - 1)


def _corners(settings: MfccSettings) -> list[Array]:
    """The frequencies of each filter's left corner, centre and right corner, as columns."""
    count, half_width = settings.filter_count, 2 if settings.double_bandwidth else 1
    lowest, highest = np.log1p(np.array([settings.lowest_frequency, settings.highest_frequency]) / 700)
    steps = np.arange(1 - half_width, count + 1 + half_width) / (count + 1)
    corners = 700 * np.expm1(lowest + (highest - lowest) * steps)[:, None]
    if settings.warp != 1:  # linear up to a knee, and from there to the same highest frequency
        top = settings.highest_frequency
        knee = _WARP_KNEE * top / max(settings.warp, 1)
        corners = np.interp(corners, [0, knee, top, 2 * top], [0, knee * settings.warp, top, 2 * top])
    bin_width = settings.rate / settings.padded_size
    if settings.round_filters:
        corners = np.floor(corners / bin_width + 0.5) * bin_width
    return [corners[side * half_width :][:count] for side in range(3)]


def _mel_filters(settings: MfccSettings) -> Array:
    """Triangles as [filter][bin]."""
    left, centre, right = _corners(settings)
    bin_width = settings.rate / settings.padded_size
    frequencies = np.arange(settings.padded_size // 2) * bin_width
    tiny = bin_width * 1e-9  # rounding can merge corners; such a side is then a step
    rising = 1 - (centre - frequencies) / np.maximum(centre - left, tiny)
    falling = 1 - (frequencies - centre) / np.maximum(right - centre, tiny)
    heights = 2 / np.maximum(right - left, bin_width) if settings.unit_area else 1
    return np.asarray(np.maximum(np.minimum(rising, falling), 0) * heights)


def _gain_smoothing(settings: MfccSettings) -> Array:
    """Noise removal gives each filter the mean gain of those around it."""
    filters = np.arange(settings.filter_count)
    near = abs(filters[:, None] - filters) <= _GAIN_SMOOTHING_REACH
    return np.asarray(near / near.sum(axis=0))


def _cosines(settings: MfccSettings) -> Array:
    """The cosine transform and the lifter as [filter][cepstrum]."""
    count, orders = settings.filter_count, np.arange(settings.cepstrum_count)
    cosines = np.cos(np.pi * np.outer(np.arange(count) + 0.5, orders) / count)
    cosines *= 1 / count if settings.transform == "legacy" else np.sqrt(2 / count)
    if settings.transform == "legacy":
        cosines[0] /= 2
    if settings.transform == "dct":
        cosines[:, 0] /= np.sqrt(2)
    return np.asarray(cosines * _lifter(settings))


def _lifter(settings: MfccSettings) -> Array:
    orders, lifter = np.arange(settings.cepstrum_count), max(settings.lifter, 1)
    return np.asarray(1 + lifter // 2 * np.sin(np.pi * orders / lifter))


def _equal_loudness(settings: MfccSettings) -> Array:
    """Hermansky's curve of the ear's sensitivity, at each filter's centre."""
    squares = (2 * np.pi * _corners(settings)[1]) ** 2
    return np.asarray((squares + 56.8e6) * squares**2 / ((squares + 6.3e6) ** 2 * (squares + 0.38e9)))


def _autocorrelation(settings: MfccSettings) -> Array:
    """The inverse Fourier transform of the filters as a power spectrum, as [filter][lag]."""
    count = settings.filter_count
    lags = np.arange(settings.prediction_order + 1)
    return np.asarray(np.cos(np.pi * np.outer(np.arange(count) + 0.5, lags) / count) / count)
