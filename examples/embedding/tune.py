"""Names a tune from its pitches, with a scorer of its own, as tune.c does."""

import sys

import numpy as np

import hsearch

PITCHES = {"C": 60, "D": 62, "E": 64, "F": 65, "G": 67, "A": 69, "silence": 0}

model = hsearch.Model(lambda heard: -np.square(heard - list(PITCHES.values())), labels=PITCHES)
result = hsearch.Decoder(sys.argv[1], model).decode_features([[float(pitch)] for pitch in sys.argv[2:]])
print(f"{result.text} {result.score:.2f}")
