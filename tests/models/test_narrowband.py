"""en-us on audio below its own rate."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import hsearch
from hsearch.frontend.mfcc import FrontEnd
from hsearch.frontend.tables import narrowing
from hsearch.models.folder import read_settings
from hsearch.train import adapt

AUDIO = Path(__file__).parents[2] / "examples/audio"
TEXT = "set a timer for twenty five minutes"
GRAMMAR = hsearch.Grammar.parse("start = set a timer for (twenty | thirty) (five | six | nine) minutes;")


@pytest.fixture(scope="module")
def model():
    return hsearch.load_model("en-us")


@pytest.fixture(scope="module")
def telephone():
    return soxr.resample(*soundfile.read(AUDIO / "timer.flac", dtype="float32"), 8000)


@pytest.mark.parametrize(("rate", "missing"), [(8000, 6), (11025, 3), (14000, 0), (16000, 0), (44100, 0)])
def test_the_filters_beyond_half_the_rate_are_missing(model, rate, missing):
    assert model.for_rate(rate).front_end.settings.missing_filters == missing


def test_the_means_move_as_the_cepstra_do(model):
    wide = replace(model.front_end.settings, remove_noise=False, cepstrum_count=25)
    narrow = replace(wide, missing_filters=6)
    samples, _ = soundfile.read(AUDIO / "timer.flac")
    expected = FrontEnd(wide).cepstra(samples) @ narrowing(narrow)
    assert FrontEnd(narrow).cepstra(samples) == pytest.approx(expected, abs=0.01)


def test_it_fits_better_than_upsampled_audio_does(model, telephone):
    decoder = hsearch.Decoder(GRAMMAR, model, reject=0)
    upsampled = soxr.resample(telephone, 8000, 16000)
    result = decoder.decode(telephone, 8000)
    assert result.text == TEXT
    assert result.score > decoder.decode(upsampled).score + 100
    told = hsearch.Decoder(GRAMMAR, model.for_rate(8000), reject=0)
    assert told.decode(upsampled).score == pytest.approx(result.score, abs=1)


@pytest.mark.parametrize(
    "hear",
    [
        lambda model, audio: [own.score for own in hsearch.Decoder(GRAMMAR, model).split(audio, 8000)],
        lambda model, audio: hsearch.Decoder(GRAMMAR, model).decode(np.pad(audio, 250_000), 8000).score,
        lambda model, audio: list(hsearch.Spotter(["timer"], model).spot(audio, 8000)),
        lambda model, audio: hsearch.Aligner(model).align(audio, TEXT, 8000).to_dict(),
    ],
    ids=["stream", "long", "spot", "align"],
)
def test_every_way_in_takes_the_model_for_the_rate(model, telephone, hear):
    found = hear(model, telephone)
    assert found
    assert found == hear(model.for_rate(8000), telephone)


def test_a_scorer_that_was_put_in_stays():
    model = hsearch.load_model("en-us")
    model.scorer = hsearch.load_model("en-us").scorer
    assert model.for_rate(8000) is model


@pytest.mark.slow
def test_adapting_to_narrowband_speech_starts_from_that_model(tmp_path, model, telephone):
    for name in ("text", "wav.scp"):
        (tmp_path / name).write_bytes((AUDIO / name).read_bytes())
    for path in AUDIO.glob("*.flac"):
        soundfile.write(tmp_path / path.name, soxr.resample(*soundfile.read(path), 8000), 8000)
    adapt(tmp_path, "en-us", tmp_path / "adapted")
    assert read_settings(tmp_path / "adapted")["front_end"]["missing_filters"] == 6
    before, after = (hsearch.Decoder(GRAMMAR, own) for own in (model, tmp_path / "adapted"))
    assert after.decode(telephone, 8000).score > before.decode(telephone, 8000).score
