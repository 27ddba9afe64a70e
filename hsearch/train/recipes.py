"""The recipes: stages of training in order, with a checkpoint after each."""

import hashlib
import shutil
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from hsearch.errors import HsearchError, InputError, suggest
from hsearch.files import writing
from hsearch.models.folder import FORMAT
from hsearch.train.design import DESIGNS
from hsearch.train.discriminative.passes import MMI, MPE, mmi, mpe, rehearsal_of
from hsearch.train.folder_writing import check_replaceable
from hsearch.train.options import File, Options
from hsearch.train.parameters import Iteration, Parameters
from hsearch.train.stages import (
    LDA_SYSTEM,
    TRI_SYSTEM,
    Stage,
    adaptive,
    all_speakers,
    flat,
    lda_mllt,
    mixtures,
    tied,
)
from hsearch.train.trainer import Trainer

RECIPES: dict[str, list[Stage]] = {
    "word": [flat, mixtures, all_speakers],
    "mono": [flat, mixtures, all_speakers],
    "tri": [*TRI_SYSTEM, all_speakers],
    "lda": [*LDA_SYSTEM, all_speakers],
    "sat": [*LDA_SYSTEM, all_speakers, adaptive],
    "mmi": [*TRI_SYSTEM, rehearsal_of(MMI), all_speakers, mmi],
    "mpe": [*TRI_SYSTEM, rehearsal_of(MPE), all_speakers, mpe],
}

# Their stages are in hsearch.train.rdt.recipe, which is slow to import.
TRANSFORM_RECIPES = "rdt", "sat-rdt"

# Each ends in a kernel classifier. Its stages are `stages(kind)` of the module hsearch.train.kernel.USE.
KERNEL_RECIPES = {
    kind + ending: (use, kind)
    for use, ending in [("frames", ""), ("hybrid", "-hybrid"), ("segmental", "-segmental")]
    for kind in ("svm", "rvm")
}


def stages_of(recipe: str, options: Options) -> list[Stage]:
    if recipe in RECIPES:
        return RECIPES[recipe]
    if recipe in TRANSFORM_RECIPES:
        return list(import_module("hsearch.train.rdt.recipe").stages(recipe, options.procedure))
    if recipe not in KERNEL_RECIPES:
        names = [*RECIPES, *TRANSFORM_RECIPES, *KERNEL_RECIPES]
        fix = suggest(recipe.lower(), names, f"the recipes are: {', '.join(names)}")
        raise HsearchError(f"there is no recipe '{recipe}'; {fix}")
    import_module("hsearch.classifiers")  # to report a missing scikit-learn now, and not after the Gaussians
    use, kind = KERNEL_RECIPES[recipe]
    return list(import_module(f"hsearch.train.kernel.{use}").stages(kind))


def options_for(recipe: str, options: Options) -> Options:
    """With those that the recipe implies."""
    if recipe == "word":
        return replace(options, topology=options.topology or DESIGNS / "whole_words.hsg")
    return replace(options, perturb=True) if recipe == "rdt" else options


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
    options, output = options_for(recipe, options or Options()), Path(output).resolve()
    stages = stages_of(recipe, options)
    if options.vtln and adaptive not in stages:
        raise HsearchError("speakers are warped in a second pass, so vtln needs the recipe sat or sat-rdt")
    _refuse_idle_options(recipe, stages, options)
    check_replaceable(output)
    work = _claim(output.with_name(f"{output.name}.training"))
    checkpoint = work / "checkpoint.npz"
    try:
        trainer = Trainer(data, work, options, executor, report)
        nameless = [own.name for own in trainer.data.utterances if not own.speaker]
        if adaptive in stages and nameless:
            raise InputError(
                f"the recipe {recipe} needs each utterance's speaker, in {Path(data, 'utt2spk')}; "
                f"{nameless[0]} has none"
            )
        fingerprint = _fingerprint(trainer, recipe)
        if saved := Parameters.load(checkpoint, fingerprint):
            trainer.resume(saved)
        for number, stage in list(enumerate(stages, 1))[saved.stages_done if saved else 0 :]:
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


def _refuse_idle_options(recipe: str, stages: list[Stage], options: Options) -> None:
    use, kind = KERNEL_RECIPES.get(recipe, (None, None))
    idle = ["splice", "vectors", "iterations"] * (use != "frames") + ["cost"] * (kind != "svm")
    idle += ["kernel", "gamma", "samples", "cost"] * (use not in ("frames", "hybrid"))
    idle += ["hlda"] * (lda_mllt not in stages) + ["regions"] * (recipe not in TRANSFORM_RECIPES)
    idle += ["procedure"] * (recipe != "sat-rdt") + ["context", "questions", "tying"] * (tied not in stages)
    if given := [name for name in dict.fromkeys(idle) if getattr(options, name) != getattr(Options, name)]:
        raise HsearchError(f"the recipe {recipe} has no use for {' or '.join(given)}")


def _claim(work: Path) -> Path:
    """The folder is deleted in the end, so it must be one that training made."""
    mark = work / "made-by-hsearch-train"
    if work.exists() and not (mark.exists() or (work.is_dir() and not any(work.iterdir()))):
        raise HsearchError(
            f"{work} is in the way: training keeps its work there; move it or choose another name"
        )
    with writing(work):
        work.mkdir(parents=True, exist_ok=True)
        mark.touch()
    return work


def _fingerprint(trainer: Trainer, recipe: str) -> str:
    """Of all that the model depends on, so that no run resumes from another's checkpoint."""
    options = trainer.options
    files = [options.lexicon, options.topology, options.levels, options.grammar, options.questions]
    files += [utterance.audio for utterance in trainer.data.utterances]
    statuses = (Path(file).stat() for file in files if file)
    stamps = [(status.st_size, status.st_mtime_ns) for status in statuses]
    inputs = FORMAT, list(Parameters.__annotations__), recipe, options, trainer.data.utterances, stamps
    return hashlib.sha256(repr(inputs).encode()).hexdigest()
