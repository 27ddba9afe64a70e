"""libhsearch, installed as a user would install it, and the pairs of examples that are built on it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import hsearch
from benchmarks.embedding import build_example, install_library
from hsearch.frontend.audio import load_audio

pytestmark = pytest.mark.slow
EXAMPLES = Path("examples/embedding").resolve()


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install_library(tmp_path_factory.mktemp("library"))


def both(name, prefix, *arguments, samples=b""):
    commands = [build_example(name, prefix)], [sys.executable, EXAMPLES / f"{name}.py"]
    return [
        subprocess.run([*own, *arguments], input=samples, capture_output=True, check=True).stdout.decode()
        for own in commands
    ]


def test_from_samples_to_words_times_slots_and_confidence(prefix, tmp_path):
    hsearch.compile_grammar("grammars/home.hsg", tmp_path / "home.hsc")
    clips = [
        np.pad(load_audio(f"examples/audio/{name}.flac", None, 16000), (0, 16000))
        for name in ("kitchen_light", "timer")
    ]
    samples = (np.concatenate(clips) * 32767).astype("<i2").tobytes()
    in_c, in_python = both("listen", prefix, tmp_path / "home.hsc", samples=samples)
    assert in_c == in_python
    assert re.fullmatch(
        r"(?s)turn on the kitchen light \(\d\.\d\d\)\n  0\.\d\d s turn.*room = kitchen.* seconds = 1500\n",
        in_c,
    )


def test_a_scorer_of_ones_own(prefix, tmp_path):
    hsearch.compile_grammar("grammars/song.hsg", tmp_path / "song.hsc", "scores:grammars/song.labels")
    pitches = "64.2 62 60 64 61.7 60 67 65 0 65 64 67 65 0 65 64.4"
    in_c, in_python = both("tune", prefix, tmp_path / "song.hsc", *pitches.split())
    assert in_c == in_python
    assert in_c.startswith("three_blind_mice -")


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="it reads ELF files")
def test_it_needs_only_libc_and_libm_and_shows_only_its_header(prefix):
    [library] = prefix.glob("lib*/libhsearch.so")
    needed = re.findall(r"NEEDED.*\[(\w+)", subprocess.check_output(["readelf", "-d", library], text=True))
    assert set(needed) == {"libc", "libm"}
    symbols = subprocess.check_output(["nm", "-D", library], text=True)
    header = (prefix / "include/hsearch.h").read_text()
    assert set(re.findall(r" T (\w+)", symbols)) == set(re.findall(r"\b(hs_\w+)\(", header))
    assert not re.search(r" U (exit|abort|printf|puts|fprintf)\b| [BD] ", symbols)
