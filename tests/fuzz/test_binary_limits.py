"""A header's claim takes no memory, and a lack of memory is a MemoryError."""

import io
import json
import os
import subprocess
import sys
import tracemalloc
import zipfile

import numpy as np
import pytest

import hsearch
from tests.fuzz import small_files


def assert_refused_in_little_memory(folder, message):
    tracemalloc.start()
    try:
        with pytest.raises(hsearch.ModelError, match=message):
            hsearch.load_model(folder)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def test_an_array_that_claims_a_billion_numbers(tmp_path):
    folder, header = small_files.write_trained_model(tmp_path / "model"), io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**9,)})
    with zipfile.ZipFile(folder / "mixtures.npz", "w") as members:
        members.writestr("means.npy", header.getvalue())
    assert_refused_in_little_memory(folder, "mixtures.npz: means.npy is not of the size that it states")


def test_a_compressed_archive_is_read_unless_it_is_a_bomb(tmp_path):
    folder = small_files.write_trained_model(tmp_path / "model")
    np.savez_compressed(folder / "mixtures.npz", **dict(np.load(folder / "mixtures.npz")))
    assert hsearch.load_model(folder).labels == ["a", "b", "sil"]
    np.savez_compressed(folder / "mixtures.npz", means=np.zeros(9_000_000))
    assert_refused_in_little_memory(folder, "more than 100 times its size")


@pytest.mark.parametrize(
    ("section", "changes", "message"),
    [
        ("front_end", {"fft_size": 65536, "filter_count": 32768}, "at most 256 filters"),
        ("front_end", {"rate": 10**9}, "sample rate must be from 1 to 768000"),
        ("front_end", {"cepstrum_count": 2.5}, "cepstrum_count must be a whole number"),
        ("search", {"frames_ahead": 1e30}, "frames_ahead must be from 0 to 100"),
        ("search", {"beem": 1}, "no search setting 'beem'"),
        ("confidence", {"silence": 3}, "damaged"),
    ],
)
def test_wild_settings(section, changes, message, tmp_path):
    path = small_files.write_trained_model(tmp_path / "model") / "model.json"
    settings = json.loads(path.read_text())
    settings[section] |= changes
    path.write_text(json.dumps(settings))
    assert_refused_in_little_memory(path.parent, message)


def test_too_many_phones_or_features_in_a_sphinx_model(tmp_path):
    folder = small_files.write_sphinx_model(tmp_path / "model", is_tied=False)
    header = "0.3\n2000 n_base\n0 n_tri\n6000 n_state_map\n7 n_tied_state\n7 n_tied_ci_state\n3 n_tied_tmat\n"
    rows = "".join(f"{name} - - - n/a 0 0 1 N\n" for name in ["SIL", *range(1999)])
    (folder / "mdef").write_text(header + rows)
    assert_refused_in_little_memory(folder, "mdef: it has 2000 phones")
    (folder / "feat.params").write_text("-ncep 4 -svspec " + ",".join(["0-11"] * 9000))
    assert_refused_in_little_memory(folder, "at most 1024 features")


def test_sphinx_texts_as_windows_saves_them(tmp_path):
    folder = small_files.write_sphinx_model(tmp_path / "model", is_tied=False)

    def result():
        decoder = hsearch.Decoder(hsearch.Grammar.parse("start = the cat;"), folder, reject=0)
        return decoder.decode(small_files.SAMPLES).to_dict()

    clean = result()
    for path in folder / "mdef", folder / "feat.params":
        path.write_text(path.read_text().replace(" ", "\t") + " \n\n", "utf-8-sig", newline="\r\n")
    assert result() == clean and clean["text"] == "the cat"


_STARVED = """
import resource, numpy as np, hsearch
decoder = hsearch.Decoder(hsearch.Grammar.parse("start = (a | b)+;"), hsearch.Model(labels="ab"))
scores = np.tile(np.float32([[0, -9], [-9, 0]]), (1_000_000, 1))
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 30_000_000, -1))
try:
    decoder.decode_scores(scores)
except MemoryError as error:
    print(error, "/", decoder.decode_scores(scores[:3]).text)
"""


@pytest.mark.skipif(sys.platform != "linux" or "asan" in os.getenv("LD_PRELOAD", ""), reason="it caps memory")
def test_a_decoder_goes_on_after_running_out_of_memory():
    assert subprocess.check_output([sys.executable, "-c", _STARVED], text=True) == "out of memory / a b a\n"
