"""Follow spoken commands as they arrive. Two clips with pauses between them stand in for a microphone."""

from pathlib import Path

import numpy as np
import soundfile

import hsearch

HERE = Path(__file__).parent
RATE, CHUNK = 16000, 320

light, timer = (soundfile.read(HERE / f"audio/{name}.flac")[0] for name in ["kitchen_light", "timer"])
microphone = np.concatenate([light, np.zeros(RATE), timer, np.zeros(4 * RATE)])

decoder = hsearch.Decoder(HERE.parent / "grammars/home.hsg")
shown = ""
with decoder.stream(rate=RATE, no_input=3) as stream:
    for first in range(0, len(microphone), CHUNK):
        for result in stream.feed(microphone[first : first + CHUNK]):
            print(f"{result.end:5.2f} s  {result.ended_by}: {result.intent} {result.slots}")
        if (words := stream.partial().text) and words != shown:
            print("...", shown := words)
