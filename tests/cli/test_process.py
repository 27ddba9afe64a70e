"""What only a real process shows: pipes, signals, terminals and locales."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

CHECKOUT = Path(__file__).parents[2]
PIPE = subprocess.PIPE


def start(*arguments, stdin=None, stderr=PIPE, **environment):
    command = [sys.executable, "-m", "hsearch", *map(str, arguments)]
    return subprocess.Popen(command, stdin=stdin, stdout=PIPE, stderr=stderr, env=os.environ | environment)


@pytest.fixture
def long_batch(yes_no, scores):
    """Its output overfills a pipe, so the process cannot finish while nobody reads."""
    np.savez("batch.npz", **{f"{number:0500}": scores("yynn") for number in range(1000)})
    return [*yes_no, "batch.npz"]


def test_audio_on_standard_input():
    process = start("decode", CHECKOUT / "grammars/home.hsg", "-", stdin=PIPE)
    audio = (CHECKOUT / "examples/audio/kitchen_light.flac").read_bytes()
    assert process.communicate(audio) == (b"stdin turn on the kitchen light\n", b"")


def test_output_is_utf8_in_any_locale(yes_no, scores):
    np.save("reply.npy", scores("dd"))
    out, _ = start(*yes_no, "reply.npy", PYTHONIOENCODING="ascii").communicate()
    assert out.decode() == "reply да\n"


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_closed_pipe_ends_quietly(long_batch, jobs):
    with start(*long_batch, "--jobs", jobs) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_ends_quietly(long_batch, jobs):
    # A test run in the background ignores the signal, and its children would inherit that.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = start(*long_batch, "--jobs", jobs)
    signal.signal(signal.SIGINT, previous)
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    _, err = process.communicate()
    assert (err, process.returncode) == (b"", 130)


def test_a_terminal_gets_a_progress_bar(yes_no, scores):
    termios = pytest.importorskip("termios")
    np.savez("pair.npz", a=scores("yy"), b=scores("nn"))
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    process = start(*yes_no, "pair.npz", stderr=terminal)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):  # how Linux says that the other end has closed
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    assert process.communicate()[0] == b"a yes\nb no\n"
    assert b"2/2" in shown


def test_parsing_the_command_line_loads_nothing_heavy():
    _, imports = start("decode", "--help", PYTHONPROFILEIMPORTTIME="1").communicate()
    modules = {line.split()[-1] for line in imports.decode().splitlines()}
    assert "hsearch.cli.options" in modules
    assert not modules & {"numpy", "lark", "networkx", "tqdm", "rapidfuzz"}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")
@pytest.mark.parametrize(
    ("redirection", "expected"),
    [
        (
            ">/dev/full",
            (2, b"", b"hsearch: error: cannot write to standard output: No space left on device\n"),
        ),
        (">&-", (2, b"", b"hsearch: error: cannot write to standard output: it is closed\n")),
        ("absent.npy 2>/dev/full", (1, b"a yes\n", b"")),
        ("absent.npy 2>&-", (1, b"a yes\n", b"")),
    ],
)
def test_a_standard_stream_that_cannot_be_written(yes_no, scores, redirection, expected):
    np.save("a.npy", scores("yy"))
    command = ["sh", "-c", f'"$@" {redirection}', "sh", sys.executable, "-m", "hsearch", *yes_no, "a.npy"]
    done = subprocess.run(command, capture_output=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == expected
