from dataclasses import replace

import numpy as np
import pytest

from hsearch.errors import ModelError
from hsearch.frontend.mfcc import FrontEnd
from hsearch.frontend.projections import chained, spliced
from hsearch.frontend.settings import MfccSettings

# With as many cepstra as filters the cosine transform can be undone, which shows the filters' energies.
WHOLE = MfccSettings(
    filter_count=24, cepstrum_count=24, transform="dct", round_filters=False, normalization="none"
)
COSINES = np.cos(np.pi * np.outer(np.arange(24), np.arange(24) + 0.5) / 24)
NOISE = np.convolve(np.random.default_rng(0).normal(0, 0.05, 6000), [1, 0.5, -0.4, 0.8])


def log_energies(settings, samples):
    return FrontEnd(settings).cepstra(samples) @ (COSINES / np.linalg.norm(COSINES, axis=1)[:, None])


@pytest.mark.parametrize("order", [4, 12])
def test_plp_gives_the_cepstra_of_the_all_pole_model(simd, order):
    lowest, highest = np.log1p(np.array([WHOLE.lowest_frequency, WHOLE.highest_frequency]) / 700)
    squares = (2 * np.pi * 700 * np.expm1(np.linspace(lowest, highest, 26)[1:-1])) ** 2
    sensitivity = (squares + 56.8e6) * squares**2 / ((squares + 6.3e6) ** 2 * (squares + 0.38e9))
    loudness = np.cbrt(np.exp(log_energies(WHOLE, NOISE)) * sensitivity)
    found = FrontEnd(replace(WHOLE, cepstrum_count=13, prediction_order=order)).cepstra(NOISE)
    for lags, cepstra in zip(loudness @ COSINES[: order + 1].T / 24, found, strict=True):
        predictors = np.linalg.solve(lags[abs(np.arange(order)[:, None] - np.arange(order))], lags[1:])
        spectrum = (lags[0] - predictors @ lags[1:]) / abs(np.fft.rfft(np.r_[1, -predictors], 4096)) ** 2
        assert cepstra == pytest.approx(np.fft.irfft(np.log(spectrum))[:13], abs=2e-3)


@pytest.mark.parametrize("level", [0, 1])
def test_plp_is_finite_on_silence_and_on_a_pure_tone(level):
    samples = level * np.sin(np.arange(4000))
    assert np.isfinite(FrontEnd(replace(WHOLE, prediction_order=20)).features(samples)).all()
    with pytest.raises(ModelError, match="order of prediction"):
        replace(WHOLE, prediction_order=24)


@pytest.mark.parametrize("warp", [0.85, 1.15])
def test_a_warp_puts_a_shifted_tone_back_in_its_filter(warp):
    def loudest(settings, frequency):
        return log_energies(settings, np.sin(2 * np.pi * frequency / 16000 * np.arange(800)))[0].argmax()

    for frequency in 1000, 3000:
        assert loudest(replace(WHOLE, warp=warp), frequency * warp) == loudest(WHOLE, frequency)
        assert loudest(WHOLE, frequency * warp) != loudest(WHOLE, frequency)


def test_a_chain_of_transforms_is_one_projection():
    first, second = (
        np.random.default_rng(1).normal(size=(5, 72)),
        np.random.default_rng(2).normal(size=(2, 5)),
    )
    cepstra = FrontEnd(WHOLE).cepstra(NOISE)
    expected = np.hstack([cepstra[:-2], cepstra[1:-1], cepstra[2:]]) @ first.T @ second.T
    found = FrontEnd(WHOLE, chained(spliced(24, 1), first, second)).features(NOISE)
    assert found[1:-1] == pytest.approx(expected, abs=0.01)


def test_a_short_utterance_leans_on_the_initial_mean():
    settings = replace(WHOLE, normalization="utterance", initial_mean=(5.0,) * 24)
    cepstra = FrontEnd(settings).cepstra(NOISE)

    def mean_taken(prior_frames):
        return (cepstra - FrontEnd(replace(settings, prior_frames=prior_frames)).features(NOISE)[:, :24])[0]

    share = (mean_taken(30) - 5) / (mean_taken(0) - 5)
    assert (
        share == pytest.approx(share[0], abs=0.01)
        and 0.3 < share[0] <= len(cepstra) / (len(cepstra) + 30) + 1e-3
    )


def test_the_initial_mean_makes_up_for_few_frames_but_not_in_loudness():
    settings = replace(WHOLE, normalization="utterance", initial_mean=(5.0,) * 24)
    cepstra = FrontEnd(settings).cepstra(NOISE)
    plain, enough, few, fewer = (
        (cepstra - FrontEnd(replace(settings, fewest_frames=count)).features(NOISE)[:, :24])[0]
        for count in (0, 10, 100, 200)
    )
    assert enough == pytest.approx(plain)
    assert few[0] == fewer[0] == plain[0]
    assert few[1:] - 5 == pytest.approx(2 * (fewer[1:] - 5), abs=0.001)
