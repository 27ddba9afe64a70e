from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from hsearch.blob import pack, unpack
from hsearch.errors import HsearchError, InputError, ModelError
from hsearch.frontend.mfcc import FeatureStream, FrontEnd
from hsearch.frontend.projections import four_streams, statics
from hsearch.frontend.settings import MfccSettings

DENOISED = MfccSettings(
    filter_count=25, transform="dct", lifter=22, remove_noise=True, normalization="utterance"
)
SETTINGS = {
    "defaults": MfccSettings(),
    "denoised": DENOISED,
    "telephone": MfccSettings(
        rate=8000,
        highest_frequency=3500,
        filter_count=16,
        remove_dc=True,
        round_filters=False,
        transform="dct",
    ),
    "htk": MfccSettings(transform="htk", lifter=21, unit_area=False, fft_size=1024, cepstrum_count=20),
    "wide filters": MfccSettings(double_bandwidth=True, lowest_frequency=200, frame_rate=75, preemphasis=0.9),
    "energy": MfccSettings(log_energy=True, filter_count=32, transform="dct"),
}


def bursts(count, seed=0):
    """Noise that swells and fades over a faint background, with an offset."""
    swell = np.maximum(np.sin(np.arange(count) / 700), 0.01)
    return (np.random.default_rng(seed).normal(0, 0.1, count) * swell + 0.002).astype(np.float32)


def reference_frames(settings, samples):
    size, hop = settings.window_size, settings.hop
    scaled = samples.astype(float) * 32768
    emphasized = np.r_[scaled - settings.preemphasis * np.r_[0, scaled[:-1]], np.zeros(size)]
    frame_count = 1 if len(samples) < size else (len(samples) - size) // hop + 2
    frames = np.array([emphasized[frame * hop :][:size] for frame in range(frame_count)])
    return (frames - settings.remove_dc * frames.mean(axis=1, keepdims=True)) * np.hamming(size)


def reference_filters(settings):
    count, extra = settings.filter_count, int(settings.double_bandwidth)
    low, high = (
        2595 * np.log10(1 + hz / 700) for hz in (settings.lowest_frequency, settings.highest_frequency)
    )
    spacing, bin_width = (high - low) / (count + 1), settings.rate / settings.padded_size
    frequencies = np.arange(settings.padded_size // 2 + 1) * bin_width
    for index in range(count):
        mels = low + spacing * (index + np.array([-extra, 1, 2 + extra]))
        corners = 700 * (10 ** (mels / 2595) - 1)
        if settings.round_filters:
            corners = np.round(corners / bin_width) * bin_width
        height = 2 / (corners[2] - corners[0]) if settings.unit_area else 1
        yield np.interp(frequencies, corners, [0, height, 0])


def reference_noise_removal(energies):
    def track(envelope, value):
        return np.where(value >= envelope, 0.995 * envelope + 0.005 * value, 0.5 * (envelope + value))

    power, noise, floor, peak = energies[0], energies[0] / 20, energies[0] / 20, 0
    for energy in energies:
        power = 0.7 * power + 0.3 * energy
        noise = track(noise, power)
        signal = np.maximum(power - noise, 1)
        floor = track(floor, signal)
        masked = np.where(signal < 0.85 * 0.85 * peak, 0.2 * 0.85 * peak, signal)
        peak = np.maximum(0.85 * peak, signal)
        gains = np.clip(np.maximum(masked, floor) / power, 1 / 20, 20)
        yield energy * [gains[max(index - 4, 0) : index + 5].mean() for index in range(len(gains))]


def reference_cepstra(settings, samples):
    frames = reference_frames(settings, samples)
    powers = abs(np.fft.rfft(frames, settings.padded_size)) ** 2
    energies = powers @ np.array(list(reference_filters(settings))).T
    logs = np.log(
        np.array(list(reference_noise_removal(energies)) if settings.remove_noise else energies) + 1e-4
    )
    count, orders = settings.filter_count, np.arange(settings.cepstrum_count)
    logs[:, 0] /= 2 if settings.transform == "legacy" else 1
    cepstra = logs @ np.cos(np.pi / count * np.outer(np.arange(count) + 0.5, orders))
    scales = {"legacy": 1 / count, "htk": (2 / count) ** 0.5, "dct": ((2 - (orders == 0)) / count) ** 0.5}
    cepstra *= scales[settings.transform]
    if settings.lifter:
        cepstra *= 1 + settings.lifter // 2 * np.sin(np.pi * orders / settings.lifter)
    if settings.log_energy:
        cepstra[:, 0] = np.log((frames**2).sum(axis=1))
    return cepstra


def frame_weights(cepstra):
    loudness = cepstra[:, 0]
    low, high = loudness.min(), loudness.max()
    for _ in range(5):
        loud = loudness > low + 0.4 * (high - low)
        low, high = loudness[~loud].mean(), loudness[loud].mean()
    return np.where(loud, 1, min(1, loud.sum() / (~loud).sum() / 2))


def shifted(cepstra, offset):
    return cepstra[np.clip(np.arange(len(cepstra)) + offset, 0, len(cepstra) - 1)]


def delta(cepstra, reach, centre=0):
    return shifted(cepstra, centre + reach) - shifted(cepstra, centre - reach)


@pytest.mark.parametrize("name", SETTINGS)
def test_cepstra_match_numpy(simd, name):
    samples, settings = bursts(12345), SETTINGS[name]
    tolerance = 0.04 if settings.log_energy else 0.002  # the energy lacks the Nyquist bin
    cepstra = FrontEnd(settings).cepstra(samples)
    np.testing.assert_allclose(cepstra, reference_cepstra(settings, samples), atol=tolerance)


@pytest.mark.parametrize(
    ("count", "frames"), [(0, 0), (1, 1), (409, 1), (410, 2), (569, 2), (570, 3), (2810, 17)]
)
def test_a_padded_frame_follows_the_whole_ones(count, frames):
    features = FrontEnd(DENOISED).features(bursts(count))
    assert features.shape == (frames, 39)
    assert np.isfinite(features).all()


@pytest.mark.parametrize("count", [500, 9000])
def test_deltas_repeat_the_first_and_last_frames(simd, count):
    cepstra = FrontEnd(DENOISED).cepstra(bursts(count))
    static = cepstra - np.average(cepstra, axis=0, weights=frame_weights(cepstra))
    short, long, second = delta(static, 2), delta(static, 4), delta(static, 2, 1) - delta(static, 2, -1)
    np.testing.assert_allclose(
        FrontEnd(DENOISED).features(bursts(count)), np.c_[static, short, second], atol=1e-3
    )
    streams = np.c_[
        static[:, 1:], short[:, 1:], long[:, 1:], static[:, 0], short[:, 0], second[:, 0], second[:, 1:]
    ]
    np.testing.assert_allclose(
        FrontEnd(DENOISED, four_streams(13)).features(bursts(count)), streams, atol=1e-3
    )


def test_digital_silence_stays_out_of_the_mean_and_variance():
    front_end = FrontEnd(replace(DENOISED, normalize_variance=True), statics(13))
    samples = np.r_[bursts(8000), np.zeros(8000)]
    audible = front_end.cepstra(samples)[:, 0] >= 0
    assert 40 < audible.sum() < 60
    features, weights = (
        front_end.features(samples)[audible],
        frame_weights(front_end.cepstra(samples)[audible]),
    )
    np.testing.assert_allclose(np.average(features, axis=0, weights=weights), 0, atol=1e-4)
    np.testing.assert_allclose(np.average(features**2, axis=0, weights=weights), 1, atol=1e-4)


def test_a_long_silence_does_not_shift_the_mean():
    front_end = FrontEnd(replace(DENOISED, remove_noise=False), statics(13))
    hiss = np.random.default_rng(0).normal(0, 1e-3, 160000)
    sound = np.random.default_rng(1).normal(0, 0.1, 16000)
    short, long = (front_end.features(np.r_[sound, hiss[:count]])[:90, 0] for count in (10000, 160000))
    np.testing.assert_allclose(short, long, atol=0.2)


@pytest.mark.parametrize("level", [0, 1e-30, 1, 65536])
@pytest.mark.parametrize("variance", [False, True])
def test_constant_input_gives_finite_features(simd, level, variance):
    front_end = FrontEnd(replace(DENOISED, normalize_variance=variance))
    assert np.isfinite(front_end.features(np.full(80000, level))).all()


def test_a_running_mean_starts_at_the_initial_mean_and_follows_the_input():
    front_end = FrontEnd(replace(DENOISED, normalization="running", initial_mean=(500,)), statics(13))
    samples = np.tile(bursts(16000), 60)
    features = front_end.features(samples)
    assert features[0, 0] == pytest.approx(front_end.cepstra(samples)[0, 0] - 500, rel=0.02)
    np.testing.assert_allclose(features[-200:-100].mean(axis=0), 0, atol=0.2)


@pytest.mark.parametrize("normalization", ["utterance", "running", "none"])
@pytest.mark.parametrize("chunk", [1, 97, 4000])
def test_chunks_do_not_change_the_features(simd, normalization, chunk):
    front_end = FrontEnd(replace(DENOISED, normalization=normalization, dither=True, remove_dc=True))
    samples, stream = bursts(9000), FeatureStream(front_end, normalization)
    early = np.vstack([stream.feed(samples[first : first + chunk]) for first in range(0, 9000, chunk)])
    late = stream.feed([], last=True)
    np.testing.assert_array_equal(np.vstack([early, late]), front_end.features(samples))
    assert len(late) == (55 if normalization == "utterance" else 4)


def test_nothing_carries_over_between_utterances_or_threads():
    front_end = FrontEnd(replace(DENOISED, normalization="running", dither=True))
    clips = [bursts(5000), bursts(7000, seed=1) * 5] * 4
    stream = FeatureStream(front_end)
    with ThreadPoolExecutor(4) as pool:
        for clip, expected in zip(clips, pool.map(front_end.features, clips), strict=True):
            np.testing.assert_array_equal(stream.feed(clip, last=True), expected)


def test_dither_is_a_quarter_of_the_samples_raised_by_one():
    noise = (np.random.default_rng(0).random(80000) < 0.25) / 32768
    dithered = FrontEnd(MfccSettings(dither=True)).cepstra(np.zeros(80000))
    np.testing.assert_allclose(dithered.mean(0), FrontEnd(MfccSettings()).cepstra(noise).mean(0), atol=0.05)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 1e20])
def test_a_bad_sample_is_refused_and_the_stream_goes_on(simd, bad):
    front_end = FrontEnd(MfccSettings())
    stream = FeatureStream(front_end)
    with pytest.raises(InputError, match="NaN, infinity"):
        stream.feed(np.r_[bursts(3000), bad, bursts(99)])
    np.testing.assert_array_equal(stream.feed(bursts(999), last=True), front_end.features(bursts(999)))


def test_two_channels_are_refused():
    with pytest.raises(InputError, match="one channel"):
        FrontEnd(DENOISED).features(np.zeros((100, 2)))


def test_variance_normalization_cannot_stream():
    with pytest.raises(HsearchError, match="whole utterance"):
        FeatureStream(FrontEnd(replace(DENOISED, normalize_variance=True)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rate": 8000}, "half the sample rate"),
        ({"fft_size": 256}, "FFT size"),
        ({"fft_size": 600}, "FFT size"),
        ({"frame_rate": 0}, "frame rate"),
        ({"frame_rate": 10}, "frame step"),
        ({"cepstrum_count": 41}, "more cepstra than filters"),
        ({"transform": "fft"}, "no transform"),
    ],
)
def test_impossible_settings_are_refused(change, message):
    with pytest.raises(ModelError, match=message):
        MfccSettings(**change)


@pytest.mark.parametrize("name", list(unpack(FrontEnd(DENOISED).blob)))
def test_a_short_table_is_refused(name):
    front_end = FrontEnd(DENOISED)
    arrays = unpack(front_end.blob)
    front_end.blob = pack(arrays | {name: arrays[name][:-1]})
    with pytest.raises(ModelError, match="damaged"):
        front_end.features(bursts(999))
