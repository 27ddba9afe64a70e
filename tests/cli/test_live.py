"""`decode --split`, live audio, and `spot`."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pytest
import soundfile
import soxr

CHECKOUT = Path(__file__).parents[2]
HOME = CHECKOUT / "grammars/home.hsg"
LIGHT, TIMER = "turn on the kitchen light", "set a timer for twenty five minutes"


@pytest.fixture(scope="module")
def samples():
    light, timer = (
        soundfile.read(CHECKOUT / f"examples/audio/{name}.flac", dtype="int16")[0]
        for name in ["kitchen_light", "timer"]
    )
    return np.concatenate([light, np.zeros(16000, np.int16), timer])


@pytest.fixture
def microphone(samples, monkeypatch):
    """A sounddevice whose microphone runs at 48 kHz, until Ctrl-C is pressed."""
    pieces = np.array_split(soxr.resample(samples, 16000, 48000), 200)
    stream = MagicMock(samplerate=48000.0)
    stream.__exit__.return_value = False
    stream.read.side_effect = [*((piece.tobytes(), False) for piece in pieces), KeyboardInterrupt]
    module = SimpleNamespace(RawInputStream=MagicMock(return_value=stream), PortAudioError=RuntimeError)
    monkeypatch.setitem(sys.modules, "sounddevice", module)
    return module.RawInputStream


@pytest.mark.parametrize("jobs", [1, 2])
def test_split_gives_a_result_for_each_utterance(hsearch, samples, jobs):
    soundfile.write("both.wav", samples, 16000)
    outcome = hsearch("decode", HOME, "--split", "--jobs", jobs, "missing.wav", "both.wav")
    assert (outcome.status, outcome.out) == (1, f"both-1 {LIGHT}\nboth-2 {TIMER}\n")


def test_raw_audio_is_answered_before_the_pipe_closes(samples):
    command = [sys.executable, "-m", "hsearch", "decode", HOME, "-", "--rate", "16000"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(samples.tobytes())
        process.stdin.flush()
        assert process.stdout.readline().decode() == f"stdin-1 {LIGHT}\n"
        assert process.communicate()[0].decode() == f"stdin-2 {TIMER}\n"
    assert process.returncode == 0


def test_a_microphone_is_heard_until_ctrl_c(hsearch, microphone):
    outcome = hsearch("decode", HOME, "--mic", "--device", "2", "--json")
    assert [(own["id"], own["text"], own["ended_by"]) for own in outcome.objects] == [
        ("mic-1", LIGHT, "complete"),
        ("mic-2", TIMER, "finish"),
    ]
    assert microphone.call_args.kwargs["device"] == 2


def test_a_microphone_that_cannot_be_had_says_why(hsearch, microphone, monkeypatch):
    microphone.side_effect = RuntimeError("no such device")
    assert "cannot open the microphone: no such device" in hsearch("decode", HOME, "--mic").err
    monkeypatch.setitem(sys.modules, "sounddevice", None)
    assert "extra 'mic'" in hsearch("decode", HOME, "--mic").err


@pytest.mark.parametrize(
    "arguments", [[], ["a.wav", "--mic"], ["-", "a.wav", "--rate", 8000], ["a.wav", "--complete", 1]]
)
def test_options_that_do_not_go_together_are_refused(hsearch, arguments):
    assert hsearch("decode", HOME, *arguments).status == 2


def test_spot_gives_times_and_confidence(hsearch, samples, microphone):
    soundfile.write("both.wav", samples, 16000)
    for source in ["both.wav", "--mic"]:
        found = hsearch("spot", "kitchen, twenty five,elephant", source, "--json").objects
        assert [own["keyword"] for own in found] == ["kitchen", "twenty five"]
        assert (found[0]["start"], found[0]["end"]) == pytest.approx((0.84, 1.27), abs=0.06)
        assert 0 < found[0]["confidence"] <= 1
