"""Writes the tables and the inputs that the C tests read, into the working directory."""

from pathlib import Path

import numpy as np
import soundfile

import hsearch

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
