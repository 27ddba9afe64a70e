"""Read handwritten lines from a CTC network's outputs: `python handwriting.py FOLDER`.

The folder is one of those in the data of Harald Scheidl's CTCWordBeamSearch. `chars.txt` names the columns,
but for the blank, which is the last. Each `mat_N.csv` has a row of logits for each step along a line.
"""

import sys
from pathlib import Path

import numpy as np

import hsearch

folder = Path(sys.argv[1])
characters = list((folder / "chars.txt").read_text(encoding="utf-8").rstrip("\n"))
model = hsearch.CtcModel(characters, blank="last", border=" ")
as_seen, as_english = hsearch.Decoder("dictation", model), hsearch.Decoder("en-us", model)

for path in sorted(folder.glob("mat_*.csv")):
    logits = np.loadtxt(path, delimiter=";", usecols=range(len(model.labels)))
    print(f"{path.stem} as seen:    {as_seen.decode_scores(logits).text}")
    print(f"{path.stem} as English: {as_english.decode_scores(logits).text}")
