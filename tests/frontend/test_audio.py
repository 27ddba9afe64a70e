import io
import os

import numpy as np
import pytest
import soundfile

from hsearch.errors import InputError
from hsearch.frontend.audio import audio_blocks, load_audio


def tone(rate, seconds=0.5):
    return 0.5 * np.sin(2 * np.pi * 440 * np.arange(int(rate * seconds)) / rate)


def assert_is_the_tone(samples, tolerance=0.001):
    assert samples.dtype == np.float32
    assert samples.shape == (8000,)
    np.testing.assert_allclose(samples[400:-400], tone(16000)[400:-400], atol=tolerance)


def wav_bytes(samples, rate=16000, subtype="PCM_16"):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format="WAV")
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "subtype", "rate", "tolerance"),
    [
        ("a.wav", "PCM_16", 16000, 0.001),
        ("a.wav", "PCM_24", 44100, 0.001),
        ("a.wav", "FLOAT", 48000, 0.001),
        ("a.wav", "PCM_U8", 22050, 0.02),
        ("a.wav", "ULAW", 8000, 0.03),
        ("é.flac", "PCM_16", 8000, 0.001),
        ("a.ogg", "VORBIS", 32000, 0.05),
    ],
)
def test_files_are_mixed_down_and_resampled(tmp_path, name, subtype, rate, tolerance):
    soundfile.write(tmp_path / name, np.outer(tone(rate), [0.5, 1.5]), rate, subtype)
    assert_is_the_tone(load_audio(tmp_path / name, None, 16000), tolerance)


@pytest.mark.parametrize("rate", [None, 8000])
def test_a_raw_file_is_16_bit_little_endian(tmp_path, rate):
    (tone(rate or 16000) * 32768).astype("<i2").tofile(tmp_path / "a.raw")
    assert_is_the_tone(load_audio(str(tmp_path / "a.raw"), rate, 16000))


def test_a_pipe_whose_header_states_no_length():
    content = bytearray(wav_bytes(tone(8000), 8000))
    content[4:8] = content[40:44] = b"\xff" * 4
    reading, writing = os.pipe()
    os.write(writing, content)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        assert_is_the_tone(load_audio(pipe, None, 16000))


def test_a_long_file_is_read_to_its_end():
    samples = np.random.default_rng(0).integers(-32768, 32768, 600_000, np.int16)
    np.testing.assert_array_equal(load_audio(io.BytesIO(wav_bytes(samples)), None, 16000), samples / 32768)


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x,
        lambda x: x.astype(np.float16),
        lambda x: (x * 2**15).astype(np.int16),
        lambda x: (x * 2**15).astype(">i2"),
        lambda x: (x * 2**31).astype(np.int32),
        lambda x: (x * 128 + 128.5).astype(np.uint8),
        lambda x: (x * 2**15).astype(np.float32),
        lambda x: (x * 2**15).astype(int).tolist(),
        lambda x: np.repeat(x, 2)[::2],
        lambda x: x[:, None],
        lambda x: x[None],
        lambda x: (np.c_[x, x] * 2**15).astype(np.int16),
    ],
)
def test_arrays_of_any_type_and_layout(convert):
    assert_is_the_tone(load_audio(convert(tone(16000)), None, 16000), 0.005)
    assert_is_the_tone(load_audio(convert(tone(44100)), 44100, 16000), 0.005)


def test_no_samples_are_no_error():
    assert load_audio(np.zeros(0, np.int16), 8000, 16000).shape == (0,)
    assert load_audio(io.BytesIO(wav_bytes(np.zeros((0, 2)), 8000)), None, 16000).shape == (0,)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, r"clip\.wav: No such file"),
        (b"", r"clip\.wav is empty"),
        (b"turn on the light\n" * 9, r"clip\.wav as audio .* Convert M4A"),
        (b"RIFF$\0\0\0" + wav_bytes(np.zeros(0))[8:] + bytes(32000), "states no samples"),
        (wav_bytes(tone(8000))[:30], r"clip\.wav as audio"),
        (wav_bytes(np.array([0, np.nan]), subtype="FLOAT"), "NaN"),
    ],
    ids=["missing", "empty", "text", "unfinished", "cut", "NaN"],
)
def test_a_bad_file_names_the_cause(tmp_path, content, message):
    if content is not None:
        (tmp_path / "clip.wav").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_audio(tmp_path / "clip.wav", None, 16000)


@pytest.mark.parametrize(
    ("source", "rate", "message"),
    [
        (np.array([0, np.inf]), None, "NaN or infinity"),
        (np.array([0, 1e30]), None, "full scale"),
        (np.zeros((2, 8000)), None, r"\(samples, channels\), not \(2, 8000\)"),
        (np.zeros((9, 2, 2)), None, "shape"),
        (np.zeros(9, complex), None, "integers or floats"),
        (None, None, "integers or floats"),
        (b"RIFF", None, "BytesIO"),
        (bytearray(4), None, "frombuffer"),
        (memoryview(bytes(4)), None, "frombuffer"),
        (io.StringIO("RIFF"), None, "binary mode"),
        ([[0], [0, 1]], None, "not an array"),
        (np.zeros(9), 16, "sample rate"),
        (np.zeros(9), "16000", "sample rate"),
    ],
)
def test_a_bad_source_names_the_cause(source, rate, message):
    with pytest.raises(InputError, match=message):
        load_audio(source, rate, 16000)


@pytest.mark.parametrize("rate", [16000, 44100])
def test_a_long_file_comes_in_blocks_that_equal_the_whole(tmp_path, rate):
    samples = np.random.default_rng(0).integers(-9000, 9000, 700_000, dtype=np.int16)
    soundfile.write(tmp_path / "long.wav", samples, rate)
    blocks = list(audio_blocks(tmp_path / "long.wav", None, 16000))
    assert len(blocks) > 2
    np.testing.assert_allclose(np.concatenate(blocks), load_audio(samples, rate, 16000), atol=1e-6)
