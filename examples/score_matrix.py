"""Decode a matrix of log scores, such as a neural network gives, with a grammar that needs no model."""

from pathlib import Path

import numpy as np

import hsearch

GRAMMARS = Path(__file__).parent.parent / "grammars"

# Made-up scores: each of these states is the likeliest for three frames.
labels = (GRAMMARS / "elevator.labels").read_text(encoding="utf-8").split()
states = ["quiet", "voicing", "g_burst", "ow1", "ow2", "glide", "ah1", "ah2", "closure"]
likeliest = np.repeat(states, 3)[:, np.newaxis] == labels
scores = np.log(np.where(likeliest, 0.84, 0.01))

decoder = hsearch.Decoder(GRAMMARS / "elevator.hsg", model=f"scores:{GRAMMARS / 'elevator.labels'}")
result = decoder.decode_scores(scores)
print(f"{result.text}: {result.intent} {result.slots}")
for phone in result.segments("phone"):
    print(f"{phone.symbol:3} from frame {phone.start_frame}")
