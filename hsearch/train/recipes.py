"""The recipes: stages of training in order, with a checkpoint after each."""

import hashlib
import shutil
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path

import numpy as np

from hsearch.errors import HsearchError, InputError, suggest
from hsearch.models.folder import FORMAT, check_replaceable
from hsearch.train.aligner import Search
from hsearch.train.design import DESIGNS
from hsearch.train.options import File, Options
from hsearch.train.parameters import Iteration, Parameters
from hsearch.train.trainer import Trainer

Stage = Callable[[Trainer], None]

# From a flat start, sharp occupancies would lock in the first guesses; these scales sharpen them slowly.
_ANNEALING = 0.1, 0.1, 0.1, 0.1, 0.15, 0.15, 0.2, 0.2, 0.3, 0.5
_PERTURBATIONS = [0.93, 1.07]
_FEW_UTTERANCES = 300  # enough for those first iterations, which are the slowest


def flat(trainer: Trainer) -> None:
    trainer.flat_start()
    if trainer.options.perturb:
        trainer.perturb(_PERTURBATIONS)
    every = len(trainer.data.graphs) // max(_FEW_UTTERANCES, 10 * len(trainer.design.topologies)) or 1
    for scale in _ANNEALING:
        trainer.reestimate(Search(acoustic_scale=scale, beam=60), every)
    trainer.reestimate()


def bootstrap(trainer: Trainer) -> None:
    """Just enough mixtures for an alignment to grow trees on."""
    _grow(trainer, 4 * len(trainer.parameters.labels), 4)


def mixtures(trainer: Trainer) -> None:
    _grow(trainer, _budget(trainer), 10)


def tied(trainer: Trainer) -> None:
    trainer.tie(trainer.align(trainer.options.context))
    trainer.reestimate()


def lda_mllt(trainer: Trainer) -> None:
    alignment = trainer.align(trainer.options.context)
    trainer.estimate_lda(alignment)
    trainer.tie(alignment)
    for _ in range(3):
        trainer.estimate_mllt()


def all_speakers(trainer: Trainer) -> None:
    trainer.tune()
    _grow(trainer, _budget(trainer), 3)


def adaptive(trainer: Trainer) -> None:
    if trainer.options.vtln:
        trainer.estimate_warps()
        trainer.reestimate()
    for _ in range(3):
        trainer.estimate_speakers()
        trainer.reestimate()
        trainer.reestimate()


RECIPES: dict[str, list[Stage]] = {
    "word": [flat, mixtures, all_speakers],
    "mono": [flat, mixtures, all_speakers],
    "tri": [flat, bootstrap, tied, mixtures, all_speakers],
    "sat": [flat, bootstrap, tied, lda_mllt, mixtures, all_speakers, adaptive],
}


def _budget(trainer: Trainer) -> int:
    """4,000 Gaussians for 40 minutes of speech, and 16 times as many for 100 times as much."""
    return trainer.options.gaussians or round(4000 * (trainer.data.frame_count / 240_000) ** 0.6)


def _grow(trainer: Trainer, total: int, iterations: int) -> None:
    """The last iteration has no split before it."""
    for size in np.geomspace(len(trainer.parameters.gaussians.weights), total, iterations)[1:]:
        trainer.split(round(size))
        trainer.reestimate()
    trainer.reestimate()


def train(
    data: File,
    output: File,
    recipe: str = "tri",
    options: Options | None = None,
    *,
    executor: Executor | None = None,
    report: Callable[[Iteration], object] | None = None,
) -> Trainer:
    """Train on a data folder, and write the model to `output`.

    The work lies in `OUTPUT.training` until the model is whole. The same call resumes from there.
    """
    if recipe not in RECIPES:
        raise HsearchError(f"there is no recipe '{recipe}'; {suggest(recipe, RECIPES, ', '.join(RECIPES))}")
    options, output = options or Options(), Path(output).resolve()
    if recipe == "word":
        options = replace(options, topology=options.topology or DESIGNS / "whole_words.hsg")
    if options.vtln and adaptive not in RECIPES[recipe]:
        raise HsearchError("speakers are warped in a second pass, so vtln needs the recipe sat")
    check_replaceable(output)
    work = _claim(output.with_name(f"{output.name}.training"))
    checkpoint = work / "checkpoint.npz"
    try:
        trainer = Trainer(data, work, options, executor, report)
        nameless = [own.name for own in trainer.data.utterances if not own.speaker]
        if adaptive in RECIPES[recipe] and nameless:
            raise InputError(
                f"the recipe {recipe} needs each utterance's speaker, in {Path(data, 'utt2spk')}; "
                f"{nameless[0]} has none"
            )
        fingerprint = _fingerprint(trainer, recipe)
        if saved := Parameters.load(checkpoint, fingerprint):
            trainer.resume(saved)
        for number, stage in list(enumerate(RECIPES[recipe], 1))[saved.stages_done if saved else 0 :]:
            trainer.stage = stage.__name__
            stage(trainer)
            trainer.parameters.stages_done = number
            trainer.parameters.save(checkpoint, fingerprint)
        trainer.save(output)
        checkpoint.unlink()
    finally:
        if not checkpoint.exists():
            shutil.rmtree(work)
    return trainer


def _claim(work: Path) -> Path:
    """The folder is deleted in the end, so it must be one that training made."""
    mark = work / "made-by-hsearch-train"
    if work.exists() and not mark.exists():
        raise HsearchError(
            f"{work} is in the way: training keeps its work there; move it or choose another name"
        )
    work.mkdir(parents=True, exist_ok=True)
    mark.touch()
    return work


def _fingerprint(trainer: Trainer, recipe: str) -> str:
    """Of all that the model depends on, so that no run resumes from another's checkpoint."""
    options = trainer.options
    files = [options.lexicon, options.topology, options.levels, options.grammar, options.questions]
    files += [utterance.audio for utterance in trainer.data.utterances]
    stamps = [
        (status.st_size, status.st_mtime_ns) for file in files if file for status in [Path(file).stat()]
    ]
    return hashlib.sha256(
        repr((FORMAT, recipe, options, trainer.data.utterances, stamps)).encode()
    ).hexdigest()
