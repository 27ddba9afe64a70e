"""Audio in, words out, on Sphinx models."""

import re
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import hsearch
from hsearch.evaluation import count_errors, read_transcripts
from hsearch.frontend.projections import four_streams

CHECKOUT = Path(__file__).parents[1]
HOME = CHECKOUT / "grammars/home.hsg"
AUDIO = CHECKOUT / "examples/audio"
TIDIGITS = Path("/usr/share/pocketsphinx/test/data/tidigits")
RATE = 16000
COMMAND = "turn on the kitchen light"
WORD_STARTS = [0.17, 0.59, 0.76, 0.84, 1.27]  # of that command's clip, by PocketSphinx


@pytest.fixture(scope="module")
def home():
    return hsearch.Decoder(HOME)


@pytest.fixture(scope="module")
def samples():
    return soundfile.read(AUDIO / "kitchen_light.flac")[0]


def spoken_words(result):
    return [word for word in result.segments("word") if not word.filler]


def starts(result):
    return [word.start for word in spoken_words(result)]


@pytest.mark.parametrize("exact", [False, True])
def test_one_word_loop_transcribes_all_the_samples(exact):
    transcripts = read_transcripts(AUDIO)
    words = sorted({word for text in transcripts.values() for word in text.split()})
    decoder = hsearch.Decoder(hsearch.Grammar.parse(f"start = ({' | '.join(words)})+;"), exact=exact)
    heard = {name: decoder.decode(AUDIO / f"{name}.flac").text for name in transcripts}
    assert count_errors(transcripts, heard).wer < 0.1, heard


def test_a_command_has_its_intent_slots_and_times(home):
    result = home.decode(AUDIO / "kitchen_light.flac")
    assert (result.status, result.text, result.intent) == ("match", COMMAND, "lights")
    assert result.slots == {"state": "on", "room": "kitchen"}
    assert starts(result) == pytest.approx(WORD_STARTS, abs=0.05)


@pytest.mark.parametrize("noise", [0, 3e-4], ids=["digital silence", "faint noise"])
def test_times_hold_across_a_long_silence(samples, noise):
    pause = np.random.default_rng(0).normal(0, noise, 10 * RATE)
    decoder = hsearch.Decoder(hsearch.Grammar.parse(f"start = ({COMMAND})+;"))
    result = decoder.decode(np.concatenate([samples, pause, samples]), rate=RATE)
    delay = (len(samples) + len(pause)) / RATE
    assert starts(result) == pytest.approx([*WORD_STARTS, *np.add(WORD_STARTS, delay)], abs=0.1)
    assert spoken_words(result)[4].end < len(samples) / RATE


@pytest.mark.parametrize(
    "nothing",
    [np.zeros(0), np.full(1, 0.1), np.sin(np.arange(100)) / 4, np.zeros(2 * RATE)],
    ids=["no samples", "one sample", "less than a frame", "digital silence"],
)
def test_nothing_to_hear_is_no_input(home, samples, nothing):
    result = home.decode(nothing, rate=RATE)
    assert (result.status, result.text) == ("no_input", "")
    assert home.decode(samples, rate=RATE).text == COMMAND


@pytest.mark.parametrize(
    ("rate", "channels", "subtype"),
    [(8000, 1, "PCM_16"), (44100, 2, "PCM_16"), (48000, 1, "PCM_24"), (16000, 2, "FLOAT")],
)
def test_other_audio_formats_are_converted(home, samples, tmp_path, rate, channels, subtype):
    audio = np.column_stack([soxr.resample(samples, RATE, rate)] * channels)
    soundfile.write(tmp_path / "clip.wav", audio, rate, subtype)
    for result in [home.decode(tmp_path / "clip.wav"), home.decode(audio, rate=rate)]:
        assert result.text == COMMAND
        assert starts(result) == pytest.approx(WORD_STARTS, abs=0.1)


def test_an_utterance_leaves_no_trace_on_the_next(home, samples):
    first = home.decode(samples, rate=RATE).to_dict()
    assert home.decode(AUDIO / "timer.flac").intent == "timer"
    assert home.decode(samples, rate=RATE).to_dict() == first
    assert hsearch.Decoder(HOME).decode(samples, rate=RATE).to_dict() == first


@pytest.mark.filterwarnings("ignore::hsearch.errors.HsearchWarning")  # the model lacks some of the phones
def test_a_continuous_model_with_a_lexicon_of_its_own(shared):
    folder = shared / "formats/sphinx-models"
    grammar = hsearch.Grammar.parse(f"""
        start = go (forward | backward) <distance> [meter | meters];
        <distance> = one | two | three | four | five | six | seven | eight | nine | ten;
        level word {{ lexicon "{folder / "audio/turtle.dic"}"; }}
    """)
    decoder = hsearch.Decoder(grammar, folder / "an4_ci_cont")
    assert decoder.decode(folder / "audio/goforward.raw").text == "go forward ten meters"


@pytest.fixture(scope="module")
def tidigits():
    if not TIDIGITS.is_dir():
        pytest.skip("needs the tidigits model of Debian's pocketsphinx-testdata")
    grammar = hsearch.Grammar.parse(f"""
        start = (oh | zero | one | two | three | four | five | six | seven | eight | nine)+;
        level word {{ lexicon "{TIDIGITS / "lm/tidigits.dic"}"; }}
    """)
    return hsearch.Decoder(grammar, TIDIGITS / "hmm")


def test_a_semi_continuous_model_on_audio(tidigits):
    assert tidigits.decode(TIDIGITS / "dhd.2934z.raw").text == "two nine three four zero"


def test_a_semi_continuous_model_errs_no_more_than_pocketsphinx(tidigits):
    said = sphinx_transcripts(TIDIGITS / "tidigits.lsn")
    peer = sphinx_transcripts(TIDIGITS / "test-tidigits-fsg.match")
    heard = {name: tidigits.decode_features(tidigits_features(name)).text for name in said}
    assert len(heard) == 31
    assert count_errors(said, heard).total <= count_errors(said, peer).total, heard


def sphinx_transcripts(path):
    return {name: text for text, name in re.findall(r"(.*) \(([\w.]+)", path.read_text())}


def tidigits_features(name):
    """These utterances come only as cepstra, so the front end's last two steps are done here."""
    cepstra = np.fromfile(TIDIGITS / f"{name}.mfc", ">f4", offset=4).reshape(-1, 13)
    mean = cepstra[cepstra[:, 0] >= 0].mean(axis=0)
    projection = four_streams(13)
    span = projection.shape[1]
    padded = np.pad(cepstra - mean, [(span // 2, span // 2), (0, 0)], "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, span, axis=0)
    return np.einsum("tco,foc->tf", windows, projection)
