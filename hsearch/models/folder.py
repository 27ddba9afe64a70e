"""Reads hsearch's own model folders, which `train` and `adapt` write."""

import json
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from hsearch.blob import Array
from hsearch.cache import cached
from hsearch.errors import ModelError
from hsearch.files import read_text
from hsearch.frontend.mfcc import FrontEnd
from hsearch.frontend.settings import MfccSettings
from hsearch.frontend.transform import Transform
from hsearch.grammar.grammar import Grammar
from hsearch.grammar.syntax import Level, Syntax
from hsearch.models.archives import read_archive
from hsearch.models.calibrations import GAUSSIANS
from hsearch.models.faults import refusing_damage
from hsearch.models.model import Model
from hsearch.models.sphinx.acoustics import en_us_folder, read_mixtures
from hsearch.models.sphinx.levels import load_sphinx_model
from hsearch.network.calibration import Calibration
from hsearch.scorers.gaussians import Gaussians
from hsearch.scorers.gmm import GmmScorer
from hsearch.scorers.gmm_tables import Mixtures, make_tables

FORMAT = 3
SETTINGS, TRANSFORM, LABELS = "model.json", "transform.npz", "labels.txt"
MIXTURES, SPEAKER_MIXTURES, ADAPTED_MIXTURES = "mixtures.npz", "speaker_mixtures.npz", "adapted_mixtures.npz"
LEVELS, UPPER_LEVELS, LEXICON, TREES = "levels.hsg", "upper.hsg", "words.dict", "states.trees"
HISTORY, CLASSIFIER = "training.tsv", "classifier.npz"
TEXTS = (LEVELS, UPPER_LEVELS, LEXICON, TREES, LABELS)
OWN_FILES = (SETTINGS, TRANSFORM, MIXTURES, SPEAKER_MIXTURES, ADAPTED_MIXTURES, HISTORY, CLASSIFIER, *TEXTS)
_USES = "frames", "hybrid", "segmental"
_HIGHEST_SEARCH_SETTINGS = {
    **dict.fromkeys(["beam", "min_active", "max_active"], 1e9),
    **{"empty_share": 1, "lookahead": 100, "frames_ahead": 100},
}


class TrainedModel(Model):
    """`folder` holds the files that its levels name.

    After speaker-adaptive training, `speaker_gaussians` are for features that have been fitted to their
    speaker, by a warp too if `warps_speakers`; `gaussians` serve the first pass.
    """

    def __init__(
        self,
        folder: Path,
        levels: list[Level],
        labels: list[str],
        front_end: FrontEnd,
        gaussians: Gaussians,
        speaker_gaussians: Gaussians | None = None,
        warps_speakers: bool = False,
    ) -> None:
        super().__init__(GmmScorer(gaussians.blob()), labels, front_end=front_end, levels=levels)
        for own in filter(None, (gaussians, speaker_gaussians)):
            if (len(own.sizes), own.means.shape[1]) != (len(labels), front_end.feature_count):
                raise ModelError("the mixtures do not fit the labels and the features")
        self.folder = folder
        self.gaussians, self.speaker_gaussians = gaussians, speaker_gaussians
        self.is_speaker_adaptive = speaker_gaussians is not None
        self.warps_speakers = warps_speakers


@dataclass(frozen=True, eq=False)
class Classifier:
    """What a kernel recipe adds to the Gaussians. `settings` go to model.json and `arrays` to classifier.npz.

    `use` names the module of hsearch.models whose `with_classifier(base, settings, arrays)` makes the model.
    """

    use: str
    settings: dict[str, Any]
    arrays: dict[str, Array]

    def on(self, base: TrainedModel) -> Model:
        if self.use not in _USES:
            raise ModelError(f"a classifier's use is one of {', '.join(_USES)}, unlike '{self.use}'")
        module = import_module(f"hsearch.models.{self.use}")
        model: Model = module.with_classifier(base, self.settings, self.arrays)
        return model


def is_model_folder(folder: Path) -> bool:
    return (folder / SETTINGS).is_file()


def read_settings(folder: Path) -> dict[str, Any]:
    try:
        settings = json.loads(read_text(folder / SETTINGS, ModelError))
    except (ValueError, RecursionError) as error:
        raise ModelError(f"{folder / SETTINGS} is not JSON: {error}") from None
    if not isinstance(settings, dict) or "hsearch_format" not in settings:
        raise ModelError(f"{folder / SETTINGS} is not of an hsearch model: it has no hsearch_format")
    if settings["hsearch_format"] != FORMAT:
        raise ModelError(
            f"{folder} is in format {settings['hsearch_format']}, but this hsearch reads format "
            f"{FORMAT}; upgrade hsearch, or train the model again"
        )
    return settings


def load_folder(folder: Path) -> Model:
    settings = read_settings(folder)
    with refusing_damage(lambda cause: ModelError(f"the model {folder} is damaged: {cause}")):
        cepstra = MfccSettings(**settings["front_end"])
        front_end = FrontEnd(cepstra, Transform.from_arrays(read_archive(folder / TRANSFORM)))
        if "base" in settings:
            return _load_adapted(folder, sphinx_folder(settings["base"]), front_end)
        levels = model_levels(Grammar.load(folder / LEVELS).syntax, folder / LEVELS)
        levels[-1].settings |= _search_settings(settings["search"])
        labels = read_text(folder / LABELS, ModelError).splitlines()
        names = [MIXTURES, SPEAKER_MIXTURES] if settings["speaker_adaptive"] else [MIXTURES]
        first, *second = (Gaussians(**read_archive(folder / name)) for name in names)
        base = TrainedModel(
            folder, levels, labels, front_end, first, next(iter(second), None), settings["vtln"]
        )
        model: Model = base
        if "classifier" in settings:
            model = Classifier(**settings["classifier"], arrays=read_archive(folder / CLASSIFIER)).on(base)
        if "confidence" in settings:
            model.calibration = Calibration.simple(**settings["confidence"])
        elif model.scorer is base.scorer:
            model.calibration = GAUSSIANS
        return model


def model_levels(syntax: Syntax, source: Path) -> list[Level]:
    """A model is only levels, so each takes in the helpers and classes that stand outside them."""
    outer = syntax.outer
    if syntax.lists or outer.settings or outer.fillers:
        raise ModelError(f"{source} is part of a model, so it can have no list, and settings only in a level")
    return [
        replace(level, helpers=outer.helpers | level.helpers, classes=outer.classes | level.classes)
        for level in syntax.levels
    ]


def _search_settings(stated: dict[str, Any]) -> dict[str, float]:
    for name, value in stated.items():
        if name not in _HIGHEST_SEARCH_SETTINGS:
            raise ModelError(
                f"there is no search setting '{name}', only {', '.join(_HIGHEST_SEARCH_SETTINGS)}"
            )
        if not 0 <= float(value) <= (highest := _HIGHEST_SEARCH_SETTINGS[name]):
            raise ModelError(f"the search setting {name} must be from 0 to {highest:g}, not {value}")
    return {name: float(value) for name, value in stated.items()}


def sphinx_folder(base: str) -> Path:
    return en_us_folder() / "en-us" if base == "en-us" else Path(base)


def adapted_mixtures(folder: Path, base: Path) -> Mixtures:
    """The mixtures of a Sphinx model, with the means and weights that adaptation gave them."""
    mixtures, arrays = read_mixtures(base), read_archive(folder / ADAPTED_MIXTURES)
    means = [arrays[f"means_{stream}"] for stream in range(len(mixtures.means))]
    return replace(mixtures, means=means, weights=arrays["weights"])


def _load_adapted(folder: Path, base: Path, front_end: FrontEnd) -> Model:
    model = load_sphinx_model(base)
    if not (folder / ADAPTED_MIXTURES).is_file():
        raise KeyError(ADAPTED_MIXTURES)
    sources = [folder / ADAPTED_MIXTURES, base / "variances"]
    model.scorer = GmmScorer(
        cached("adapted-gmm-2", sources, lambda: make_tables(adapted_mixtures(folder, base)))
    )
    if model.scorer.feature_count != front_end.feature_count:
        raise ModelError("the mixtures do not fit the features")
    model.front_end = front_end
    return model
