"""Compares training recipes, with `an4.lm`, cross-validated over the speakers of `an4/train`."""

import sys
import tempfile
import time
import warnings
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

import hsearch
from benchmarks import markdown
from benchmarks.folds import Fold, paired_gain, speaker_folds
from benchmarks.options import Options
from hsearch import train
from hsearch.evaluation import count_errors
from hsearch.train.corpus import Utterance, read_utterances
from hsearch.train.parameters import Parameters
from hsearch.train.recipes import options_for, stages_of

FOLDS = 5
DESIGN_FOLDS = 2  # the recipes' constants were chosen on the test and held-out speakers of these first ones


@dataclass(frozen=True)
class System:
    recipe: str
    baseline: str | None = None  # the name of the same system without what is measured
    options: Mapping[str, Any] = field(default_factory=dict)


class Outcome(NamedTuple):
    texts: dict[str, str]
    seconds: float  # of CPU time in training
    accuracies: list[float]  # held out, in the last discriminative stage


def compare(systems: Mapping[str, System], options: Options) -> str:
    an4 = options.data / "an4"
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(options.jobs) as executor:
        folds = speaker_folds([an4 / "train"], FOLDS, Path(folder))
        outcomes = list(executor.map(partial(run_fold, systems, an4), folds))
        tested = [read_utterances(fold.test)[0] for fold in folds]
    rows = []
    for name, system in systems.items():
        wer, gain = _measured(name, system, tested, outcomes)
        _, unseen_gain = _measured(name, system, tested[DESIGN_FOLDS:], outcomes[DESIGN_FOLDS:])
        own = [fold[name] for fold in outcomes]
        ends = [(fold.accuracies[0], max(fold.accuracies)) for fold in own if fold.accuracies]
        objective = " to ".join(f"{mean(column):.2%}" for column in zip(*ends, strict=True))
        rises = f"{objective}; rose in {sum(best > first for first, best in ends)} folds" if ends else ""
        seconds = f"{mean(fold.seconds for fold in own):.0f}"
        rows.append([name, wer, system.baseline or "", gain, unseen_gain, rises, seconds])
    heads = ["System", "WER", "Against", "Fewer errors (95% interval)"]
    heads += [f"Without the first {DESIGN_FOLDS} folds", "Expected phone accuracy, held out", "Seconds"]
    return markdown.table(heads, rows)


def run_fold(systems: Mapping[str, System], an4: Path, fold: Fold) -> dict[str, Outcome]:
    """Stages that systems have in common run once, and count in the time of each."""
    warnings.filterwarnings("ignore", ".*the model cannot say")
    tested, work, outcomes = read_utterances(fold.test)[0], fold.train.parent / "work", {}
    checkpoints: dict[object, tuple[Path, float]] = {}
    for name, system in systems.items():
        options = options_for(system.recipe, train.Options(lexicon=an4 / "etc/an4.dic", **system.options))
        trainer, stages, seconds = (
            train.Trainer(fold.train, work, options),
            stages_of(system.recipe, options),
            0.0,
        )
        shared = replace(options, procedure="fixed")  # the procedure only chooses the stages
        keys = [repr((shared, stages[: count + 1])) for count in range(len(stages))]
        done = sum(key in checkpoints for key in keys)
        if done:
            path, seconds = checkpoints[keys[done - 1]]
            trainer.resume(Parameters.load(path, ""))
        for key, stage in zip(keys[done:], stages[done:], strict=True):
            trainer.stage, began = stage.__name__, time.process_time()
            stage(trainer)
            seconds += time.process_time() - began
            checkpoints[key] = work / f"checkpoint-{len(checkpoints)}.npz", seconds
            trainer.parameters.save(checkpoints[key][0], "")
        decoder = hsearch.Decoder(an4 / "etc/an4.lm", trainer.mixture_model())
        inputs, speakers = (
            [(own.name, own.audio) for own in tested],
            {own.name: own.speaker for own in tested},
        )
        texts = {key: result.text for key, result in train.decode_by_speaker(decoder, inputs, speakers)}
        held_out = [own for own in trainer.parameters.history if own.is_held_out]
        accuracies = [own.likelihood for own in held_out if own.stage == held_out[-1].stage]
        outcomes[name] = Outcome(texts, seconds, accuracies)
        errors = count_errors({own.name: own.text for own in tested}, texts).total
        print(
            f"{fold.train.parent.name}, {name}: {errors} errors, {seconds:.0f} s",
            *accuracies,
            file=sys.stderr,
        )
    return outcomes


def _measured(
    name: str, system: System, tested: list[list[Utterance]], outcomes: list[dict[str, Outcome]]
) -> tuple[str, str]:
    def texts_of(name: str) -> dict[str, str]:
        return {key: text for fold in outcomes for key, text in fold[name].texts.items()}

    references = {own.name: own.text for fold in tested for own in fold}
    speakers = {own.name: own.speaker for fold in tested for own in fold}
    gain = (
        system.baseline
        and paired_gain(references, speakers, texts_of(system.baseline), texts_of(name)).relative
    )
    return f"{count_errors(references, texts_of(name)).wer:.1%}", str(gain or "")
