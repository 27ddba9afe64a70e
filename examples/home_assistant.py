"""Turn spoken commands into intents and slots, with a list that is filled at run time."""

from pathlib import Path

import hsearch

HERE = Path(__file__).parent

decoder = hsearch.Decoder(HERE.parent / "grammars/home.hsg")
decoder.set_list("contacts", {"Ada Lovelace": "555-0101", "Grace Hopper": "555-0102"})

for clip in ["kitchen_light.flac", "timer.flac", "call.flac"]:
    result = decoder.decode(HERE / "audio" / clip)
    print(f"{result.text}: {result.intent} {result.slots}")
