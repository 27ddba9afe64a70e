"""`mmi` and `mpe` beside `tri`, with `an4.lm`, cross-validated over the speakers of `an4/train`."""

import sys
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import hsearch
from benchmarks import markdown
from benchmarks.folds import paired_gain, speaker_folds
from benchmarks.options import Options
from hsearch import train
from hsearch.evaluation import count_errors
from hsearch.train.corpus import Utterance, read_utterances
from hsearch.train.discriminative import MMI, MPE, Discrimination
from hsearch.train.recipes import RECIPES
from hsearch.train.segments import read_speech

FOLDS = 5
DESIGN_FOLDS = 1  # the constants were chosen on the test and held-out speakers of these first ones
BASELINE = "tri"

Texts = dict[str, dict[str, str]]  # by recipe and utterance


def run(options: Options) -> str:
    an4 = options.data / "an4"
    texts: Texts = defaultdict(dict)
    tested, rehearsals = [], []
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*the model cannot say")
        for number, fold in enumerate(speaker_folds([an4 / "train"], FOLDS, Path(folder))):
            trainer = train.Trainer(
                fold.train, Path(folder, "work"), train.Options(lexicon=an4 / "etc/an4.dic")
            )
            tested.append(read_utterances(fold.test)[0])
            for recipe, rehearsal in _trained(trainer):
                model = trainer.mixture_model()
                decoder = hsearch.Decoder(an4 / "etc/an4.lm", model)
                for said, features in read_speech(tested[-1], model.front_end):
                    texts[recipe][said.name] = decoder.decode_features(features).text
                errors = count_errors({said.name: said.text for said in tested[-1]}, texts[recipe])
                print(f"fold {number}, {recipe}: {errors.total} errors", *rehearsal, file=sys.stderr)
                if rehearsal:
                    rehearsals.append([str(number), f"`{recipe}`", *rehearsal])
    parts = {
        f"All {FOLDS} folds": tested,
        "The folds that were not tested in the design": tested[DESIGN_FOLDS:],
    }
    tables = [_errors(title, [own for fold in part for own in fold], texts) for title, part in parts.items()]
    heads = ["Fold", "Recipe", "Iterations", "Expected phone accuracy, held out: before", "After"]
    return "\n\n".join([*tables, markdown.table(heads, rehearsals)])


def _trained(trainer: train.Trainer) -> Iterator[tuple[str, list[str]]]:
    """Takes the trainer to each recipe's model in turn, with their common stages and lattices made once."""
    *early, last = RECIPES[BASELINE]
    for stage in early:
        stage(trainer)
    trainer.stage = "rehearsal"
    lattices, history, rehearsed = Discrimination(trainer), trainer.parameters.history, {}
    for criterion in MMI, MPE:
        first, count = len(history), lattices.rehearse(criterion)
        rehearsed[criterion] = count, history[first].likelihood, history[first + count].likelihood
    trainer.stage = last.__name__
    last(trainer)
    yield BASELINE, []
    lattices = Discrimination(trainer)
    for criterion, (count, before, after) in rehearsed.items():
        lattices.train(criterion, count)
        yield criterion.name, [str(count), f"{before:.1%}", f"{after:.1%}"]


def _errors(title: str, utterances: list[Utterance], texts: Texts) -> str:
    references = {own.name: own.text for own in utterances}
    speakers = {own.name: own.speaker for own in utterances}
    rows = []
    for recipe, own in texts.items():
        errors = count_errors(references, own)
        gains = ["", ""] if recipe == BASELINE else paired_gain(references, speakers, texts[BASELINE], own)
        rows.append([f"`{recipe}`", str(errors.total), f"{errors.wer:.1%}", *map(str, gains)])
    table = markdown.table(["Recipe", "Errors", "WER", "Lower by (95% interval)", "Fewer errors"], rows)
    return f"{title}: {len(set(speakers.values()))} speakers, {errors.words} words.\n\n{table}"
