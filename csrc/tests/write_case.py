"""Writes the tables and the inputs that the C tests read, into the working directory."""

import tempfile
from pathlib import Path

import numpy as np
import soundfile

import hsearch
from hsearch.grammar.hotwords import as_hotwords
from hsearch.network.hotwords import hotword_blobs
from tests.fuzz import small_files

GRAMMAR = """
start = move;
level phrase { move = go direction:(up -> 1 | down -> -1); }
level word {
  filler pause /0.5/;
  pause = quiet+;
  go when _ up = g+ w+;
  go = g+;
  up = u+;
  down = d+;
}
level state;
"""
LABELS = ["quiet", "g", "w", "u", "d"]
SPOKEN = ["quiet", "quiet", "g", "g", "g", "w", "u", "u", "u", "u", "quiet"]

decoder = hsearch.Decoder(hsearch.Grammar.parse(GRAMMAR), hsearch.Model(labels=LABELS))
scores = np.where(np.array(SPOKEN)[:, np.newaxis] == LABELS, -1, -20).astype(np.float32)
Path("case.tables").write_bytes(decoder.network.blob.tobytes())
Path("case.scores").write_bytes(scores.tobytes())

CHECKOUT = Path(__file__).parents[2]
hsearch.compile_grammar(CHECKOUT / "grammars/home.hsg", "home.hsc")
soundfile.read(CHECKOUT / "examples/audio/kitchen_light.flac", dtype="int16")[0].tofile("kitchen_light.raw")


def write_small_case(kind, folder):
    """For test_allocations.c. A file that the case has no use for is empty."""
    path, heard = small_files.write_compiled(kind, folder)
    files = dict.fromkeys(["list", "hotwords", "tables", "mixtures"], b"")
    files |= {"hsc": path.read_bytes(), "heard": heard}
    own = hsearch.Decoder(path)
    if own.network.parts:
        assert own.network.parts[0].list_name == "pets"
        own.set_list("pets", {"cat": 2, "cat the": 3})
        files["list"] = own.part_blobs[0]
        files["hotwords"] = hotword_blobs(own.network, as_hotwords(["the cat"]))[0]
    if kind == "gaussians":
        own = hsearch.Decoder(hsearch.Grammar.parse("start = $words; list words;"), folder / kind)
        files |= {"tables": own.network.blob, "mixtures": own.model.gaussians.blob()}
    for suffix, content in files.items():
        Path(f"{kind}.{suffix}").write_bytes(content)


for kind in small_files.COMPILED:
    with tempfile.TemporaryDirectory() as folder:
        write_small_case(kind, Path(folder))
