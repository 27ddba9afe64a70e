"""The region-dependent transform beside LDA and MLLT, cross-validated likewise; and what it costs."""

import tempfile
import time
import warnings
from pathlib import Path

import hsearch
from benchmarks import markdown
from benchmarks.options import Options
from benchmarks.recipe_folds import System, compare
from hsearch import train
from hsearch.evaluation import count_errors
from hsearch.frontend.audio import load_audio
from hsearch.train.corpus import read_utterances

SYSTEMS = {
    "lda": System("lda"),
    "lda --hlda": System("lda", "lda", {"hlda": True}),
    "lda --perturb": System("lda", "lda", {"perturb": True}),
    "rdt": System("rdt", "lda --perturb"),  # the recipe implies that option
    "sat": System("sat"),
    **{f"sat-rdt, {own}": System("sat-rdt", "sat", {"procedure": own}) for own in train.options.PROCEDURES},
}
REPEATS = 9


def run(options: Options) -> str:
    return f"{compare(SYSTEMS, options)}\n\n{decoding_costs(options.data / 'an4')}"


def decoding_costs(an4: Path) -> str:
    """Trained on all of `an4/train`, and timed from samples at one beam."""
    tested = read_utterances(an4 / "test")[0]
    clips, decoders, seconds = {own.name: load_audio(own.audio, None, 16000) for own in tested}, {}, {}
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*the model cannot say")
        for recipe in "lda", "rdt":
            began = time.process_time()
            train.train(
                an4 / "train",
                Path(folder, recipe),
                recipe,
                train.Options(lexicon=an4 / "etc/an4.dic", perturb=True),
            )
            seconds[recipe] = time.process_time() - began
            decoders[recipe] = hsearch.Decoder(an4 / "etc/an4.lm", Path(folder, recipe), beam=120)
    times, texts = {recipe: [] for recipe in decoders}, {}
    for recipe, decoder in list(decoders.items()) * REPEATS:
        began = time.process_time()
        texts[recipe] = {name: decoder.decode(clip, rate=16000).text for name, clip in clips.items()}
        times[recipe].append(time.process_time() - began)
    references = {own.name: own.text for own in tested}
    rows = [
        [
            recipe,
            f"{count_errors(references, texts[recipe]).wer:.1%}",
            f"{seconds[recipe]:.0f}",
            f"{min(own):.3f}",
            f"{min(own) / min(times['lda']):.2f}",
        ]
        for recipe, own in times.items()
    ]
    return markdown.table(["Recipe", "WER on `an4/test`", "Seconds to train", "To decode", "Ratio"], rows)
